// Starts the program under test, with a home folder of its own.
import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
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
