// Times the Node package beside its peers in one run, and prints a Markdown table of ratios.
// Usage: node_package.mjs SCHEMAS, a file with a schema a line, in a folder that has `schemalect`, `openai` and `zod`.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";

const require = createRequire(resolve("package.json"));
const { compile, normalize } = require("schemalect");
const { toStrictJsonSchema } = require("openai/lib/transform");
const { z } = require("zod");

const Row = z.object({
  name: z.string(),
  rank: z.int(),
  state: z.enum(["open", "done"]),
  tags: z.array(z.string()),
  note: z.string().nullable(),
});
const Table = z.object({ rows: z.array(Row) });
const table = compile(Table, "openai");

/** The mean of as many calls as fit into a fifth of a second, in microseconds. */
function time(work) {
  const start = performance.now();
  let calls = 0;
  for (let batch = 1; performance.now() - start < 200; calls += batch, batch *= 2) {
    for (let call = 0; call < batch; call++) work();
  }
  return ((performance.now() - start) * 1000) / calls;
}

/** The two take turns, so that a busy moment of the machine hits both. */
function compare(work, ours, peer, theirs, each = 1) {
  const turns = Array.from({ length: 5 }, () => [time(ours), time(theirs)]);
  const [own, other] = [0, 1].map((side) => Math.min(...turns.map((turn) => turn[side])) / each);
  console.log(`| ${work} | ${own.toFixed(1)} µs | ${peer}: ${other.toFixed(1)} µs | ${(other / own).toFixed(2)}x |`);
}

function isTakenByBoth(schema) {
  try {
    toStrictJsonSchema(schema);
    normalize(schema, "openai");
    return true;
  } catch {
    return false;
  }
}

console.log("| Node | Schemalect | Peer | Ratio |\n|---|--:|--:|--:|");
const lines = readFileSync(process.argv[2], "utf8").trimEnd().split("\n");
const schemas = lines.map((line) => JSON.parse(line)).filter(isTakenByBoth);
compare(
  `\`normalize\` for \`openai\`, mean of the ${schemas.length} that both take`,
  () => schemas.forEach((schema) => normalize(schema, "openai")),
  "OpenAI's helper, which copies",
  () => schemas.forEach((schema) => toStrictJsonSchema(schema)),
  schemas.length,
);

for (const length of [1, 100, 5000]) {
  const rowOf = (n) => ({ name: `Row ${n}`, rank: n, state: "open", tags: ["one", "two"], note: n % 2 ? "Soon" : null });
  const reply = JSON.stringify({ rows: Array.from({ length }, (_, index) => rowOf(index + 1)) });
  const theirs = () => Table.parse(JSON.parse(reply));
  assert.deepEqual(table.decode(reply).value, theirs());
  compare(`\`decode\` to a Zod value, rows: ${length}`, () => table.decode(reply), "`JSON.parse` and Zod", theirs);
}
