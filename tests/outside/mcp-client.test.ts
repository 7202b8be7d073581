// The official MCP client must be able to debug over both transports.
import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import { PROGRAM, environment, startBridge } from "./program.js";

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

// The crates of `cargo test` switch on all of Unicode's tables, so only an installed binary shows that its own are enough.
test("with the patterns of a binary that is built as users build it", { timeout: 60_000 }, async (t) => {
  const args = ["mcp", "--sandbox", "--source", "../abap/language"];
  const client = await connected(new StdioClientTransport({ command: PROGRAM, args, env: environment(t) }));
  try {
    for (const program of ["zstrings", "zspellings"]) {
      const { tests }: any = (await client.callTool({ name: "run", arguments: { tests: program } })).structuredContent;
      assert.deepEqual(new Set(tests.map((method: any) => method.message ?? method.state)), new Set(["passed"]));
    }
  } finally {
    await client.close();
  }
});

test("with a question to the person, and results and failures that fit their schemas", { timeout: 60_000 }, async (t) => {
  const client = new Client({ name: "outside-check", version: "1" }, { capabilities: { elicitation: {} } });
  client.setRequestHandler(ElicitRequestSchema, async () => ({ action: "accept", content: { allow: true } }));
  await client.connect(new StdioClientTransport({ command: PROGRAM, args: ["mcp"], env: environment(t) }));
  const call = async (name: string, args: Record<string, unknown>): Promise<any> =>
    (await client.callTool({ name, arguments: args })).structuredContent;
  try {
    // From this listing on, the client validates every result.
    for (const { name } of (await client.listTools()).tools) {
      assert.equal((await call(name, { no_such: 1 })).error, "invalid_arguments");
    }
    await call("set_breakpoints", { breakpoints: [{ object: "ycl_demo01", method: "run" }] });
    const { stop_id } = await call("run", { class: "ycl_demo01" });
    assert.equal((await call("set_variable", { name: "lv_count", value: "7", stop_id })).value, "7");
    assert.equal((await call("set_variable", { name: "lv_count", value: "8", stop_id: stop_id + 1 })).error, "stale_stop");
    for (const name of ["status", "stack", "variables", "history", "traffic", "dumps", "release"]) {
      assert.equal((await call(name, {})).error, undefined);
    }
    assert.equal((await client.getPrompt({ name: "dump" })).messages.length, 1);
  } finally {
    await client.close();
  }
});

test("the adt-api set on stdio", { timeout: 60_000 }, async (t) => {
  const args = ["mcp", "--tools", "adt-api"];
  const client = await connected(new StdioClientTransport({ command: PROGRAM, args, env: environment(t) }));
  const result = await client.callTool({ name: "runClass", arguments: { className: "YCL_DEMO01" } });
  await client.close();
  assert.match(JSON.stringify(result.content), /Basket total: 60\.70/);
});

test("on the bridge of an open debugger", { timeout: 60_000 }, async (t) => {
  const { screen, address, authorization } = await startBridge(t);
  const headers = { Authorization: authorization };
  await debug(new StreamableHTTPClientTransport(new URL(`http://${address}/mcp`), { requestInit: { headers } }));
  screen.stdin!.write("q");
  assert.deepEqual(await once(screen, "exit"), [0, null]);
});
