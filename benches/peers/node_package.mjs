// Times the Node package, and OpenAI's helper, on a file with a schema a line.
// Run it from a folder in which `schemalect` and `openai` are installed.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";

const require = createRequire(resolve("package.json"));
const { compile, compileList, normalize, SchemaError } = require("schemalect");
const { toStrictJsonSchema } = require("openai/lib/transform");

const row = {
  type: "object",
  properties: {
    name: { type: "string" },
    note: { type: "string" },
    seats: { type: "object", additionalProperties: { type: "integer" } },
  },
  required: ["name", "seats"],
};
const rows = compileList(row, "openai");
const value = Array.from({ length: 100 }, (_, n) => ({ name: `row ${n}`, seats: { hall: n } }));
const reply = JSON.stringify(rows.encode(value));
const pieces = reply.match(/.{1,16}/g);

function stream() {
  const decoder = rows.stream();
  for (const piece of pieces) decoder.push(piece);
  decoder.finish();
}

/** Errors of the class `Refusal` are counted, since giving up saves time. */
function report(label, work, inputs, Refusal = SchemaError) {
  const refused = new Set();
  const seconds = () => {
    const start = performance.now();
    for (const [index, own] of inputs.entries()) {
      try {
        work(own);
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        refused.add(index);
      }
    }
    return (performance.now() - start) / 1000;
  };
  const best = Math.min(seconds(), seconds(), seconds());
  const each = ((best / inputs.length) * 1e6).toFixed(1);
  console.log(`${label.padEnd(36)}${best.toFixed(3)} s${each.padStart(10)} µs each, ${refused.size} refused`);
}

const lines = readFileSync(process.argv[2], "utf8").trimEnd().split("\n");
const schemas = lines.map((line) => JSON.parse(line));
report("OpenAI's helper, which copies", toStrictJsonSchema, schemas, Error);
report("normalize", (schema) => normalize(schema, "openai"), schemas);
report("compile", (schema) => compile(schema, "openai"), schemas);
report(`decode ${reply.length} bytes`, (own) => rows.decode(own), Array(200).fill(reply));
report(`stream them in ${pieces.length} pieces`, stream, Array(200).fill(pieces));
