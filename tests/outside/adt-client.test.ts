// The client that most ADT tools use must be able to debug, navigate, query and edit in the sandbox.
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

const STOCK = "/sap/bc/adt/oo/classes/zcl_stock";

test("abap-adt-api finds a definition, describes it and lists its usages", { timeout: 60_000 }, async (t) => {
  const client = new ADTClient(await startSandbox(t), "DEVELOPER", "sandbox", "001", "EN");
  const uri = `${STOCK}/source/main`;
  const source = await client.getObjectSource(uri);
  const lines = source.split("\r\n");
  const line = lines.findIndex((text) => text.includes("io_rule->reserve(")) + 1;
  const column = lines[line - 1].indexOf("reserve(");

  const definition = await client.findDefinition(uri, source, line, column, column + 7);
  assert.deepEqual(definition, { url: "/sap/bc/adt/oo/interfaces/zif_stock_rule/source/main", line: 4, column: 10 });
  await assert.rejects(client.findDefinition(uri, source, line, column, column + 7, true), /several/);

  const info = await client.codeCompletionElement(uri, source, line, column);
  assert.ok(typeof info !== "string");
  assert.deepEqual([info.name, info.type, info.doc], ["RESERVE", "INTF/IO", "The quantity that may not be issued"]);
  assert.deepEqual(info.components?.map((part) => part["adtcore:name"]), ["IV_STOCK", "RV_RESERVE"]);

  const users = await client.usageReferences(definition.url, definition.line, definition.column);
  const snippets = (await client.usageReferenceSnippets(users)).flatMap((user) => user.snippets);
  assert.deepEqual(snippets.map(({ uri }) => `${uri.uri.split("/")[6]} ${uri.name} ${uri.start?.line}`).sort(), [
    "zcl_stock ISSUE 4",
    "zcl_stock_fixed ZIF_STOCK_RULE~RESERVE 1",
    "zcl_stock_share ZIF_STOCK_RULE~RESERVE 1",
  ]);
});

test("abap-adt-api queries the database and reads the dictionary", { timeout: 60_000 }, async (t) => {
  const client = new ADTClient(await startSandbox(t), "DEVELOPER", "sandbox", "001", "EN");
  const { values } = await client.runQuery("SELECT mblnr, shkzg, dmbtr FROM zstock_moves ORDER BY mblnr", 3);
  assert.deepEqual(values[2], { MBLNR: "4900000003", SHKZG: "H", DMBTR: 3.03 });
  assert.equal(values.length, 3);
  await assert.rejects(client.runQuery("SELECT none FROM t000"), /Unknown column name "NONE"/);

  const domain = await client.getDomainProperties("/sap/bc/adt/ddic/domains/shkzg");
  const fixed = domain.properties.valueInformation?.fixValues?.map(({ low, text }) => `${low} ${text}`);
  assert.deepEqual(fixed, ["S Debit", "H Credit"]);
  const element = await client.getDataElementProperties("/sap/bc/adt/ddic/dataelements/menge_d");
  assert.equal(element.properties.fieldLabels.mediumFieldLabel, "Quantity");
});

test("abap-adt-api checks, locks, writes and activates", { timeout: 60_000 }, async (t) => {
  const url = await startSandbox(t);
  const client = new ADTClient(url, "DEVELOPER", "sandbox", "001", "EN");
  client.stateful = session_types.stateful;
  const uri = `${STOCK}/source/main`;
  const source = await client.getObjectSource(uri);

  const [error] = await client.syntaxCheck(uri, uri, source.replace("= lv_sum.", "= lv_smu."));
  assert.deepEqual([error.line, error.severity, error.text], [37, "E", 'Field "LV_SMU" is unknown.']);

  const { TRANSPORTS } = await client.transportInfo(uri);
  const { LOCK_HANDLE } = await client.lock(STOCK);
  await client.setObjectSource(uri, source.replace("In stock:", "Left:"), LOCK_HANDLE, TRANSPORTS[1].TRKORR);
  await assert.rejects(client.activate("ZCL_STOCK", STOCK), /currently editing/);
  await client.unLock(STOCK, LOCK_HANDLE);
  assert.equal((await client.transportInfo(uri)).LOCKS?.HEADER.TRKORR, TRANSPORTS[1].TRKORR);
  assert.deepEqual((await client.inactiveObjects()).map(({ object }) => object?.["adtcore:name"]), ["ZCL_STOCK"]);
  assert.match(await client.runClass("ZCL_STOCK"), /In stock: 55/);

  assert.ok((await client.activate("ZCL_STOCK", STOCK)).success);
  assert.deepEqual(await client.inactiveObjects(), []);
  assert.match(await client.runClass("ZCL_STOCK"), /Left: 55/);
  assert.deepEqual((await (await fetch(`${url}/sandbox/status`)).json()).locks, []);
});

test("abap-adt-api asks for a profile, reads its views and deletes it", { timeout: 60_000 }, async (t) => {
  const client = new ADTClient(await startSandbox(t), "DEVELOPER", "sandbox", "001", "EN");
  const parametersId = await client.tracesSetParameters({
    allMiscAbapStatements: false,
    allProceduralUnits: true,
    allInternalTableEvents: true,
    allDynproEvents: false,
    description: "outside",
    aggregate: false,
    explicitOnOff: false,
    withRfcTracing: false,
    allSystemKernelEvents: false,
    sqlTrace: false,
    allDbEvents: true,
    maxSizeForTraceFile: 30720,
    maxTimeForTracing: 600,
  });
  await client.tracesCreateConfiguration({
    description: "outside",
    traceUser: "DEVELOPER",
    traceClient: "001",
    processType: "HTTP",
    objectType: "URL",
    expires: new Date(Date.now() + 600_000),
    maximalExecutions: 1,
    parametersId,
  });
  assert.equal((await client.tracesListRequests()).requests.length, 1);
  await client.httpClient.request("/sap/bc/adt/oo/classrun/ZCL_STOCK_LARGE", {
    method: "POST",
    qs: { profilerId: parametersId },
  });

  const [{ id }] = (await client.tracesList()).runs;
  const query = (await client.tracesHitList(id)).entries.find((entry) => entry.description.includes("ZSTOCK_MOVES"));
  assert.equal(query?.hitCount, 300);
  assert.equal((await client.tracesDbAccess(id)).dbaccesses[0].tableName, "ZSTOCK_MOVES");
  assert.ok((await client.tracesStatements(id)).statements.some((row) => row.description.includes("IS_LARGE")));

  await client.tracesDelete(id);
  assert.deepEqual((await client.tracesList()).runs, []);
});
