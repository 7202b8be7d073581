// Our model of the project's own ABAP, against abaplint's.
import assert from "node:assert/strict";
import { test } from "node:test";
import { compare } from "./compare-model.js";

for (const folder of ["../../assets/abap", "../abap", "../bugs"]) {
  test(`the model agrees with abaplint on ${folder}`, () => {
    const comparison = compare(folder);
    assert.ok(comparison.statements > 100 && comparison.writes > 50, "too little was compared");
    assert.deepEqual(comparison.statementsOnlyTheirs, []);
    assert.deepEqual(comparison.statementsOnlyOurs, []);
    assert.deepEqual(comparison.writesOnlyTheirs, []);
  });
}
