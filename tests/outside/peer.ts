// The benchmark's peer: abap-adt-api doing the same work on the same sandbox. Prints its figures as JSON.
// Usage: peer.js steps|rows URL CLASS LINE COUNT, peer.js sql URL QUERY COUNT, peer.js profile URL, or peer.js serve
// for the least that a Node MCP server on it must load.
import { ADTClient, isDebuggee, session_types } from "abap-adt-api";
import { setTimeout } from "node:timers/promises";

const IDS_PER_CALL = 500;
const [work, url, name, line, count] = process.argv.slice(2);

async function stopped(): Promise<ADTClient> {
  const [listener, runner, debug] = [0, 1, 2].map(() => new ADTClient(url, "DEVELOPER", "sandbox", "001", "EN"));
  debug.stateful = session_types.stateful;
  const uri = `/sap/bc/adt/oo/classes/${name}/source/main#start=${line}`;
  await listener.debuggerSetBreakpoints("user", "T", "I", "B", [uri], "DEVELOPER");
  const listening = listener.debuggerListen("user", "T", "I", "DEVELOPER");
  while (!(await (await fetch(`${url}/sandbox/status`)).json()).listeners) await setTimeout(5);
  void runner.runClass(name.toUpperCase());
  const debuggee = await listening;
  if (!isDebuggee(debuggee)) throw new Error("the run did not stop");
  await debug.debuggerAttach("user", debuggee.DEBUGGEE_ID, "DEVELOPER", true);
  return debug;
}

async function steps(debug: ADTClient): Promise<void> {
  for (let step = 0; step < Number(count); step++) {
    await debug.debuggerStep("stepOver");
    await debug.debuggerStackTrace();
    await debug.debuggerChildVariables(["@PARAMETERS", "@LOCALS"]);
  }
}

async function rows(debug: ADTClient): Promise<void> {
  let cells = 0;
  for (let first = 1; first <= Number(count); first += IDS_PER_CALL) {
    const ids = Array.from({ length: IDS_PER_CALL }, (_, index) => `LT_ROWS[${first + index}]`);
    cells += (await debug.debuggerChildVariables(ids)).variables.length;
  }
  if (cells !== 4 * Number(count)) throw new Error(`${cells} cells were read`);
}

async function measure(job: () => Promise<void>): Promise<void> {
  const start = performance.now();
  await job();
  console.log(JSON.stringify({ ms: performance.now() - start, mib: process.resourceUsage().maxRSS / 1024 }));
  process.exit(0);
}

if (work === "serve") {
  const { McpServer } = await import("@modelcontextprotocol/sdk/server/mcp.js");
  const { StdioServerTransport } = await import("@modelcontextprotocol/sdk/server/stdio.js");
  await new McpServer({ name: "peer", version: "1" }).connect(new StdioServerTransport());
} else if (work === "sql") {
  const [query, wanted] = process.argv.slice(4);
  const client = new ADTClient(url, "DEVELOPER", "sandbox", "001", "EN");
  await client.login();
  await measure(async () => {
    const { values } = await client.runQuery(query, Number(wanted));
    if (values.length !== Number(wanted)) throw new Error(`${values.length} rows were read`);
  });
} else if (work === "profile") {
  const client = new ADTClient(url, "DEVELOPER", "sandbox", "001", "EN");
  const [{ id }] = (await client.tracesList()).runs;
  await measure(async () => {
    const views = [client.tracesHitList(id), client.tracesStatements(id), client.tracesDbAccess(id)] as const;
    const [hits, tree] = await Promise.all(views);
    if (tree.statements.length < hits.entries.length) throw new Error("the call tree is not whole");
  });
} else {
  const debug = await stopped();
  await measure(() => (work === "steps" ? steps : rows)(debug));
}
