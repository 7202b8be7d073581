// The official MCP client must be able to debug over both transports.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import { PROGRAM, environment, eventually } from "./program.js";

async function connected(transport: Transport): Promise<Client> {
  const client = new Client({ name: "outside-check", version: "1" });
  await client.connect(transport);
  for (const tool of (await client.listTools()).tools) {
    const validate = new AjvJsonSchemaValidator().getValidator(tool.inputSchema);
    assert.equal(validate({}).valid, !tool.inputSchema.required, tool.name);
  }
  return client;
}

async function debug(transport: Transport): Promise<void> {
  const client = await connected(transport);
  const call = async (name: string, args: Record<string, unknown>): Promise<any> =>
    (await client.callTool({ name, arguments: args })).structuredContent;
  try {
    const set = await call("set_breakpoints", { breakpoints: [{ object: "ycl_demo01", line: 29 }] });
    assert.equal(set.breakpoints[0].state, "armed");
    const stop = await call("run", { class: "YCL_DEMO01" });
    assert.equal(stop.location.line, 29);
    const next = await call("step", { action: "over", stop_id: stop.stop_id });
    assert.deepEqual(next.changed, [{ name: "LV_TOTAL", old: "0.00", value: "37.50" }]);
    assert.equal((await call("step", { action: "over", stop_id: stop.stop_id })).error, "stale_stop");
    assert.match((await call("step", { action: "continue", stop_id: next.stop_id })).output, /60\.70/);
  } finally {
    await client.close();
  }
}

test("on stdio", { timeout: 60_000 }, async (t) => {
  await debug(new StdioClientTransport({ command: PROGRAM, args: ["mcp"], env: environment(t) }));
});

test("the adt-api set on stdio", { timeout: 60_000 }, async (t) => {
  const args = ["mcp", "--tools", "adt-api"];
  const client = await connected(new StdioClientTransport({ command: PROGRAM, args, env: environment(t) }));
  const result = await client.callTool({ name: "runClass", arguments: { className: "YCL_DEMO01" } });
  await client.close();
  assert.match(JSON.stringify(result.content), /Basket total: 60\.70/);
});

test("on the bridge of an open debugger", { timeout: 60_000 }, async (t) => {
  const env = environment(t);
  // `script` lends the debugger a terminal.
  const command = `stty cols 100 rows 30; exec '${PROGRAM}' --mcp-listen 127.0.0.1:0`;
  const screen = spawn("script", ["-qec", command, "/dev/null"], { env, stdio: ["pipe", "ignore", "inherit"] });
  t.after(() => screen.kill());
  const read = (file: string): Promise<string | undefined> => readFile(`${env.HOME}/abapdbg/${file}`, "utf8").catch(() => undefined);
  const { address } = JSON.parse(await eventually(t, () => read("sandbox.bridge.json")));
  const headers = { Authorization: `Bearer ${await read("mcp.token")}` };
  await debug(new StreamableHTTPClientTransport(new URL(`http://${address}/mcp`), { requestInit: { headers } }));
  screen.stdin.write("q");
  assert.deepEqual(await once(screen, "exit"), [0, null]);
});
