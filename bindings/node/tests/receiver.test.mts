// A schema's library has the last word on a reply. Replies are synthetic.

import assert from "node:assert/strict";
import { test } from "node:test";

import { compile, compileList, DecodeError, SchemaError } from "schemalect";
import { z } from "zod";

test("a defaulted tag is required", () => {
  const branch = (kind: string) => z.object({ kind: z.literal(kind).default(kind), why: z.string() });
  const compiled = compile(z.object({ d: z.union([branch("approve"), branch("reject")]) }), "openai");
  assert.doesNotMatch(compiled.wireText, /null/);
  assert.equal(compiled.decode({ d: { kind: "reject", why: "no" } }).value.d.kind, "reject");
});

const Meeting = z.object({
  code: z.string().regex(/^[a-z]+$/i),
  link: z.url(),
  seats: z.number().catch(0),
  tags: z.preprocess((text) => String(text).split(","), z.array(z.string())),
  size: z.number(),
});
const meeting = { code: "ABC", link: "https://example.com/ö", seats: "none", tags: "a,b", size: 1 };

test("what Zod takes is not refused", async () => {
  const compiled = compile(Meeting, "openai");
  const decoded = compiled.decode(meeting);
  assert.deepEqual(decoded.value, { ...meeting, seats: 0, tags: ["a", "b"] });
  assert.ok(decoded.overruled.some(({ path, keyword }) => path === "/code" && keyword === "pattern"));
  assert.deepEqual(await compiled.decodeAsync(meeting), decoded);

  const stream = compileList(Meeting, "gemini").stream();
  stream.push(JSON.stringify([meeting]));
  assert.deepEqual([...stream.elements()], [decoded.value]);
  assert.deepEqual(stream.finish().value, [decoded.value]);
});

test("only what Zod refuses is reported", () => {
  const error = { path: "/size", message: '"big" is not of type "number"' };
  assert.throws(() => compile(Meeting, "openai").decode({ ...meeting, size: "big" }), {
    layer: "validate",
    errors: [{ ...error, keyword: "type", schemaPath: "/properties/size/type" }],
  });
});

test("z.number() gets a number, and rounding is listed", () => {
  const compiled = compile(z.object({ n: z.number(), id: z.unknown() }), "gemini");
  const { value, repairs } = compiled.decode('{"n": 9007199254740993, "id": 9007199254740993}');
  assert.deepEqual(value, { n: 2 ** 53, id: 9007199254740993n });
  assert.deepEqual(repairs, [{ path: "/n", kind: "rounded", from: "9007199254740993", to: 2 ** 53 }]);
});

test("z.int() tells the model no bounds", () => {
  assert.doesNotMatch(compile(z.object({ n: z.int() }), "anthropic").wireText, /9007199254740991/);
});

test("options merge nulls and turn repairs off", () => {
  const Update = z.object({ assignee: z.string().nullable().default(null) });
  assert.match(compile(Update, "openai", { use: "tool" }).wireText, /anyOf/);
  assert.doesNotMatch(compile(Update, "openai", { use: "tool", nulls: "merge" }).wireText, /anyOf/);
  assert.equal(compile(Update, "openai").decode("{assignee: null}").repairs[0]?.kind, "bare-key");
  assert.throws(() => compile(Update, "openai", { repairs: false }).decode("{assignee: null}"), DecodeError);
});

test("what is no schema is refused", () => {
  for (const lookalike of [{ a: z.string() }, { items: z.string() }, { jsonSchema: { type: "object" } }]) {
    assert.throws(() => compile(lookalike, "openai"), SchemaError);
  }
});

test("an earlier branch does not strip the model's keys", () => {
  const branches = [z.object({ x: z.string().optional() }), z.object({ y: z.string().optional() })] as const;
  const compiled = compile(z.object({ a: z.union(branches) }), "anthropic");
  assert.deepEqual(compiled.decode({ a: { x: "k" } }).value, { a: { x: "k" } });
  assert.throws(() => compiled.decode({ a: { y: "k" } }), /\/a\/y: an earlier branch/);
});

test("a missing tag is not guessed", () => {
  const branch = (kind: string) => z.object({ kind: z.literal(kind).default(kind), why: z.string() });
  const compiled = compile(z.object({ d: z.union([branch("approve"), branch("reject")]) }), "openai");
  assert.throws(() => compiled.decode({ d: { kind: null, why: "no" } }), /does not say which/);
});

test("what JSON would write as an empty object is no schema", () => {
  assert.throws(() => compile(Promise.resolve({ type: "string" }), "openai"), SchemaError);
  assert.throws(() => compile({ type: "string", pattern: /^a$/ }, "openai"), /RegExp/);
});

test("a refinement runs once for a reply, whatever it says", async () => {
  let runs = 0;
  const isEven = (n: number) => ++runs > 0 && n % 2 === 0;
  const compiled = compile(z.object({ n: z.number().refine(isEven) }), "openai");
  assert.equal(compiled.decode('{"n": 2}').value.n, 2);
  assert.throws(() => compiled.decode('{"n": 3}'), { layer: "business-rule" });
  await assert.rejects(compiled.decodeAsync('{"n": 3}'), { layer: "business-rule" });
  assert.equal(runs, 3);
});

test("the value is the one that was validated", () => {
  const schema = { type: "object", properties: { a: { const: "\ufffd" } }, required: ["a"] };
  assert.deepEqual(compile(schema, "openai").decode('{"a": "\ud800"}').value, { a: "\ufffd" });
});

test("what JSON would change is refused", () => {
  const compiled = compile({ type: "object", properties: { a: {} } }, "gemini");
  assert.throws(() => compiled.encode({ a: new Map([["x", 1]]) }), /a Map under `a` is not JSON/);
  assert.throws(() => compiled.encode({ a: NaN }), /NaN under `a`/);
  assert.throws(() => compiled.decode(Buffer.from("{}")), /not bytes/);
  assert.throws(() => compile({ enum: [1, Infinity] }, "openai"), /Infinity/);
  assert.throws(() => compile({ type: Number }, "openai"), /the function Number under `type`/);
  assert.throws(() => compile({}, "openai", { for: "tool" } as object), /`for` is no option/);
});
