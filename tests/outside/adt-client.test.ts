// The client that most ADT tools use must be able to debug in the sandbox.
import assert from "node:assert/strict";
import { test } from "node:test";
import { ADTClient, isDebuggee, isDebuggerBreakpoint, session_types } from "abap-adt-api";
import { DEMO, eventually, startSandbox } from "./program.js";

test("abap-adt-api sets a breakpoint, listens, attaches, reads and continues", { timeout: 60_000 }, async (t) => {
  const url = await startSandbox(t);
  const [listener, runner, debug] = [0, 1, 2].map(() => new ADTClient(url, "DEVELOPER", "sandbox", "001", "EN"));
  debug.stateful = session_types.stateful;

  const [breakpoint] = await listener.debuggerSetBreakpoints("user", "T", "I", "B", [`${DEMO}#start=30`], "DEVELOPER");
  assert.ok(isDebuggerBreakpoint(breakpoint));
  assert.equal(breakpoint.uri.range.start.line, 30);

  const listening = listener.debuggerListen("user", "T", "I", "DEVELOPER");
  await eventually(t, async () => (await (await fetch(`${url}/sandbox/status`)).json()).listeners || undefined);
  const running = runner.runClass("YCL_DEMO01");
  const debuggee = await listening;
  assert.ok(isDebuggee(debuggee));

  const attached = await debug.debuggerAttach("user", debuggee.DEBUGGEE_ID, "DEVELOPER", true);
  assert.equal(attached.reachedBreakpoints[0].id, breakpoint.id);
  assert.equal((await debug.debuggerStackTrace()).stack[0].uri.range.start.line, 30);
  const { variables } = await debug.debuggerChildVariables(["@LOCALS"]);
  assert.equal(Number(variables.find((variable) => variable.NAME === "LV_TOTAL")?.VALUE), 37.5);
  await debug.debuggerStep("stepOver");
  assert.equal(Number((await debug.debuggerVariables(["LV_COUNT"]))[0].VALUE), 1);

  // SAP reports the end of a run as a failure.
  await assert.rejects(debug.debuggerStep("stepContinue"), (error: { properties: Record<string, string> }) => {
    return error.properties["com.sap.adt.communicationFramework.subType"] === "debuggeeEnded";
  });
  assert.match(await running, /Basket total: 60\.70/);
});
