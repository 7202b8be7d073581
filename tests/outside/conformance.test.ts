// The scenarios of the MCP conformance suite that apply to the bridge. docs/contributing.md says why the others do not.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { test } from "node:test";
import { promisify } from "node:util";
import { startBridge } from "./program.js";

const SUITE = "node_modules/@modelcontextprotocol/conformance/dist/index.js";
const SCENARIOS = [
  "server-initialize",
  "ping",
  "tools-list",
  "tools-call-error",
  "prompts-list",
  "server-sse-multiple-streams",
  "dns-rebinding-protection",
];

test("the conformance suite", { timeout: 240_000 }, async (t) => {
  const { address, authorization } = await startBridge(t);
  // The suite cannot send a token. This adds it and changes nothing else, so the bridge sees the suite's Host and Origin.
  const proxy = createServer((incoming, outgoing) => {
    const options = { method: incoming.method, headers: { ...incoming.headers, authorization } };
    const passed = request(`http://${address}/mcp`, options, (answer) => {
      outgoing.writeHead(answer.statusCode!, answer.headers).flushHeaders();
      answer.pipe(outgoing);
    });
    passed.on("error", () => outgoing.destroy());
    outgoing.on("close", () => passed.destroy());
    incoming.pipe(passed);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  t.after(() => proxy.close().closeAllConnections());
  const url = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}/mcp`;
  for (const scenario of SCENARIOS) {
    await t.test(scenario, async () => {
      const { stdout } = await promisify(execFile)(process.execPath, [SUITE, "server", "--url", url, "--scenario", scenario]);
      assert.match(stdout, /Passed: ([1-9]\d*)\/\1, 0 failed, 0 warnings/);
    });
  }
});
