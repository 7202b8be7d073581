// Starts the program under test, with a home folder of its own.
import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import type { TestContext } from "node:test";
import { setTimeout } from "node:timers/promises";

export const PROGRAM: string = resolve(process.env.ABAPDBG ?? "../../target/debug/abapdbg");
export const DEMO = "/sap/bc/adt/oo/classes/ycl_demo01/source/main";

export function environment(test: TestContext): Record<string, string> {
  const home = mkdtempSync(join(tmpdir(), "abapdbg-"));
  test.after(() => rmSync(home, { recursive: true, force: true, maxRetries: 3 }));
  return { HOME: home, XDG_STATE_HOME: home, PATH: process.env.PATH ?? "", TERM: "xterm" };
}

export async function startSandbox(test: TestContext): Promise<string> {
  const sandbox: ChildProcess = spawn(PROGRAM, ["sandbox"], { stdio: ["ignore", "pipe", "ignore"] });
  test.after(() => sandbox.kill());
  const [url] = await once(createInterface(sandbox.stdout!), "line");
  return url;
}

/** Asks until there is an answer. The test's own time limit ends a wait in vain. */
export async function eventually<T>(test: TestContext, ask: () => Promise<T | undefined>): Promise<T> {
  for (;;) {
    const answer = await ask();
    if (answer !== undefined) return answer;
    await setTimeout(10, undefined, { signal: test.signal });
  }
}

/** Opens a debugger on its built-in sandbox, with its bridge on a free port of loopback. */
export async function startBridge(test: TestContext): Promise<{ screen: ChildProcess; address: string; authorization: string }> {
  const env = environment(test);
  // `script` lends the debugger a terminal.
  const command = `stty cols 100 rows 30; exec '${PROGRAM}' --mcp-listen 127.0.0.1:0`;
  const screen = spawn("script", ["-qec", command, "/dev/null"], { env, stdio: ["pipe", "ignore", "inherit"] });
  test.after(() => screen.kill());
  const read = (file: string): Promise<string | undefined> => readFile(`${env.HOME}/abapdbg/${file}`, "utf8").catch(() => undefined);
  const { address } = JSON.parse(await eventually(test, () => read("sandbox.bridge.json")));
  return { screen, address, authorization: `Bearer ${await read("mcp.token")}` };
}
