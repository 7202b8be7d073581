// Compares our model of ABAP sources with abaplint's: where each statement starts and ends, and what is written.
// By hand: node dist/compare-model.js FOLDER... prints the figures and every difference.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import * as abaplint from "@abaplint/core";
import { PROGRAM } from "./program.js";

const FILES_AT_ONCE = 50;
/** abaplint lists these among its statements. None is one that ABAP runs or declares. */
const NO_STATEMENTS = ["Comment", "Empty", "NativeSQL"];

/** Bytes of a file. */
type Span = { start: number; end: number };
type Write = { target: string; span: Span; action: string; value: { reads: string[] } };
type Statement = { kind: string | { Open?: string }; span: Span; writes: Write[] };
type Reference = { position: abaplint.Identifier; referenceType: abaplint.ReferenceType };
/** A word of a file, by its first byte. */
type Word = { offset: number; name: string };

/** Each difference is one line: the file, the line number, and the text there. */
export class Comparison {
  lines = 0;
  statements = 0;
  /** The writes that abaplint reports. */
  writes = 0;
  /** Those of them that name the table of a `LOOP AT … ASSIGNING`, where our model has a field symbol point at its row. */
  tablesPointedInto = 0;
  statementsOnlyTheirs: string[] = [];
  statementsOnlyOurs: string[] = [];
  unknownStatements: string[] = [];
  writesOnlyTheirs: string[] = [];
  /** abaplint reports that the variable is read there, and not that it is written. */
  writesThatTheyRead: string[] = [];
  /** abaplint reports nothing of the variable. It leaves out much of an object in which it cannot resolve something. */
  writesOnlyOurs: string[] = [];
}

/** A file, with the way from abaplint's rows and columns to our bytes. */
class Text {
  readonly lines: string[];
  private readonly lineStarts = [0];

  constructor(readonly path: string) {
    this.lines = readFileSync(path, "utf8").split("\n");
    for (const line of this.lines) this.lineStarts.push(this.lineStarts.at(-1)! + Buffer.byteLength(line) + 1);
  }

  offsetOf(position: abaplint.Position): number {
    const row = position.getRow() - 1;
    return this.lineStarts[row] + Buffer.byteLength(this.lines[row].slice(0, position.getCol() - 1));
  }

  describe(offset: number, remark: string): string {
    const row = this.lineStarts.findIndex((start) => start > offset);
    return `${basename(this.path)}:${row}: ${remark}: ${this.lines[row - 1].trim()}`;
  }
}

/** The folder holds files that are named as abapGit names them. */
export function compare(folder: string): Comparison {
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) => /\.(abap|xml)$/.test(name));
  const paths = new Map(names.map((name) => [basename(name), join(folder, name)]));
  const registry = parseWithAbaplint(paths);
  const models = ourModels([...paths.values()].filter((path) => path.endsWith(".abap")));

  const comparison = new Comparison();
  for (const object of registry.getObjects()) {
    if (!(object instanceof abaplint.ABAPObject)) continue;
    const references = referencesIn(new abaplint.SyntaxLogic(registry, object).run().spaghetti.getTop());

    for (const file of object.getABAPFiles()) {
      const text = new Text(paths.get(file.getFilename())!);
      const ours = models.get(text.path)!;
      const inFile = references.filter((reference) => reference.position.getFilename() === file.getFilename());
      const written = wordsOf(text, inFile, abaplint.ReferenceType.DataWriteReference);
      const read = wordsOf(text, inFile, abaplint.ReferenceType.DataReadReference);
      comparison.lines += text.lines.length - 1;
      compareStatements(comparison, text, file, ours);
      compareWrites(comparison, text, written, read, ours);
    }
  }
  return comparison;
}

function parseWithAbaplint(paths: Map<string, string>): abaplint.IRegistry {
  // With this namespace, no name is an error for being unknown, so abaplint reads on.
  const config = { global: { files: "" }, syntax: { version: "v758", errorNamespace: "^$" }, rules: {} };
  const registry = new abaplint.Registry(new abaplint.Config(JSON.stringify(config)));
  for (const [name, path] of paths) registry.addFile(new abaplint.MemoryFile(name, readFileSync(path, "utf8")));
  return registry.parse();
}

function ourModels(paths: string[]): Map<string, Statement[]> {
  const models = new Map<string, Statement[]>();
  for (let first = 0; first < paths.length; first += FILES_AT_ONCE) {
    const some = paths.slice(first, first + FILES_AT_ONCE);
    const lines = execFileSync(PROGRAM, ["model", ...some], { encoding: "utf8", maxBuffer: 1 << 28 }).split("\n");
    for (const [index, path] of some.entries()) models.set(path, JSON.parse(lines[index]).statements);
  }
  return models;
}

function referencesIn(scope: abaplint.ISpaghettiScopeNode): Reference[] {
  return [...scope.getData().references, ...scope.getChildren().flatMap(referencesIn)];
}

/** abaplint expands macros. What comes from one has a virtual position, and is in no file. */
function isInFile(position: abaplint.Position): boolean {
  return !(position instanceof abaplint.VirtualPosition);
}

function wordsOf(text: Text, references: Reference[], type: abaplint.ReferenceType): Word[] {
  const identifiers = references.filter((reference) => reference.referenceType === type).map(({ position }) => position);
  const words = new Map<number, Word>();
  for (const identifier of identifiers.filter((one) => isInFile(one.getStart()))) {
    const offset = text.offsetOf(identifier.getStart());
    words.set(offset, { offset, name: identifier.getName().toUpperCase().replace(/^[!@]/, "") });
  }
  return [...words.values()];
}

function compareStatements(comparison: Comparison, text: Text, file: abaplint.ABAPFile, ours: Statement[]): void {
  const unmatched = new Map(ours.map(({ span }) => [`${span.start}-${span.end}`, span]));
  for (const statement of file.getStatements()) {
    if (NO_STATEMENTS.includes(statement.get().constructor.name) || !isInFile(statement.getStart())) continue;

    const [start, end] = [text.offsetOf(statement.getStart()), text.offsetOf(statement.getLastToken().getEnd())];
    comparison.statements += 1;
    if (!unmatched.delete(`${start}-${end}`)) comparison.statementsOnlyTheirs.push(text.describe(start, `to byte ${end}`));
  }

  for (const { start, end } of unmatched.values()) comparison.statementsOnlyOurs.push(text.describe(start, `to byte ${end}`));
  for (const { kind, span } of ours) {
    if (kind === "Unknown") comparison.unknownStatements.push(text.describe(span.start, "unknown"));
  }
}

/** A word of abaplint's agrees with a write of ours if it stands in our target, and is one of the names in its path. */
function compareWrites(comparison: Comparison, text: Text, theirs: Word[], read: Word[], ours: Statement[]): void {
  const writes = ours.flatMap((statement) => statement.writes);
  const confirmed = new Set<Write>();
  for (const { offset, name } of theirs) {
    const agreeing = writes.filter(({ span, target }) => span.start <= offset && offset < span.end && hasName(target, name));
    comparison.writes += 1;
    for (const write of agreeing) confirmed.add(write);

    if (agreeing.length > 0) continue;
    if (pointsInto(ours, { offset, name })) comparison.tablesPointedInto += 1;
    else comparison.writesOnlyTheirs.push(text.describe(offset, name));
  }

  for (const write of writes.filter((one) => !confirmed.has(one))) {
    const isRead = read.some(({ offset }) => offset === write.span.start);
    const differences = isRead ? comparison.writesThatTheyRead : comparison.writesOnlyOurs;
    differences.push(text.describe(write.span.start, `${write.action} ${write.target}`));
  }
}

/** abaplint counts a table as written where a loop lets a field symbol point into it, also if nothing is written there. */
function pointsInto(ours: Statement[], { offset, name }: Word): boolean {
  const statement = ours.find(({ span }) => span.start <= offset && offset < span.end);
  if (typeof statement?.kind !== "object" || statement.kind.Open !== "Loop") return false;
  return statement.writes.some(({ action, value }) => action === "Assign" && hasName(value.reads[0] ?? "", name));
}

function hasName(path: string, name: string): boolean {
  return path.replace(/\[.*?\]+/g, "").split(/->|=>|-/).includes(name);
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  for (const folder of process.argv.slice(2)) {
    for (const [name, value] of Object.entries(compare(folder))) {
      console.log(`${folder}: ${name}: ${Array.isArray(value) ? value.length : value}`);
      for (const difference of Array.isArray(value) ? value : []) console.log(`  ${name} ${difference}`);
    }
  }
}
