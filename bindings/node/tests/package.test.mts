// Uses the installed package, with the official OpenAI SDK against the package's own mock.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { test } from "node:test";

import { toStandardJsonSchema } from "@valibot/to-json-schema";
import { type } from "arktype";
import { Schema } from "effect";
import OpenAI from "openai";
import { check, compile, compileList, compileTools, DecodeError, normalize } from "schemalect";
import type { Compiled, StandardSchema } from "schemalect";
import * as v from "valibot";
import { z } from "zod";

async function startMock() {
  const mock = spawn("node_modules/.bin/schemalect", ["mock", "--target", "openai"]);
  const [url] = await once(createInterface(mock.stdout), "line");
  return { mock, baseURL: url.replace(/(\/v1)?$/, "/v1") };
}

const { mock, baseURL } = await startMock();
process.on("exit", () => mock.kill());
mock.unref();
mock.stdout.destroy();
mock.stderr.destroy();

const { completions } = new OpenAI({ baseURL, apiKey: "unused" }).chat;
const prompt = { model: "gpt-5", messages: [{ role: "user" as const, content: "Plan a launch." }] };

type Event = { readonly title: string; readonly seats: Readonly<Record<string, number>> };
const isNamed = (title: string) => title !== "TBD";

/** The type of `compiled` is inferred at each call, so tsc proves that it is an `Event`'s. */
function exercise(library: string, schema: StandardSchema, compiled: Compiled<Event>) {
  const json_schema = { name: "event", strict: true, schema: compiled.wireSchema };
  const request = { ...prompt, response_format: { type: "json_schema" as const, json_schema } };

  test(`${library}: a reply maps back`, async () => {
    assert.ok(check(schema, "openai").some((finding) => finding.severity === "error"));
    const { value } = compiled.decode((await completions.create(request)).choices[0].message.content ?? "");
    assert.equal(typeof value.title, "string");
    assert.ok(!Array.isArray(value.seats));
  });

  test(`${library}: a stream builds the value`, async () => {
    const stream = compiled.stream();
    for await (const chunk of await completions.create({ ...request, stream: true })) {
      stream.push(chunk.choices[0]?.delta.content ?? "");
    }
    const { value } = stream.finish();
    const { title, seats } = stream.partial as Event;
    assert.deepEqual([value.title, value.seats], [title, seats]);
  });

  test(`${library}: a tool call maps back`, async () => {
    const tools = [{ name: "events.plan", parameters: schema }];
    const toolset = compileTools(tools, "openai", { wire: "openai-chat" });
    const reply = await completions.create({ ...prompt, tools: toolset.wireTools, tool_choice: "required" });
    const call = reply.choices[0].message.tool_calls?.[0];
    assert.ok(call?.type === "function");
    const tool = toolset.byWireName(call.function.name);
    assert.equal(tool.name, "events.plan");
    tool.schema.decode(call.function.arguments);
    assert.throws(() => tool.schema.decode({ title: "TBD", seats: [] }), { layer: "business-rule" });
  });

  test(`${library}: refinements run`, () => {
    assert.throws(
      () => compiled.decode(compiled.encode({ title: "TBD", seats: { hall: 80 } }) as object),
      (error) =>
        error instanceof DecodeError && error.layer === "business-rule" && error.errors[0].path === "/title",
    );
  });
}

const zod = z.object({ title: z.string().refine(isNamed), seats: z.record(z.string(), z.number()) });
exercise("Zod", zod, compile(zod, "openai"));

const valibot = toStandardJsonSchema(
  v.object({ title: v.pipe(v.string(), v.check(isNamed)), seats: v.record(v.string(), v.number()) }),
);
exercise("Valibot", valibot, compile(valibot, "openai"));

const arktype = type({ title: type("string").narrow(isNamed), seats: { "[string]": "number" } });
exercise("ArkType", arktype, compile(arktype, "openai"));

const struct = Schema.Struct({
  title: Schema.String.check(Schema.makeFilter(isNamed)),
  seats: Schema.Record(Schema.String, Schema.Finite),
});
const effect = Schema.toStandardJSONSchemaV1(Schema.toStandardSchemaV1(struct));
exercise("Effect", effect, compile(effect, "openai"));

test("the README's example runs", () => {
  const input = /```js\n(.*?)```/s.exec(readFileSync("node_modules/schemalect/README.md", "utf8"))![1];
  const env = { ...process.env, OPENAI_BASE_URL: baseURL, OPENAI_API_KEY: "unused" };
  execFileSync(process.execPath, ["--input-type=module"], { input, env });
});

test("the output type follows transforms", async () => {
  const compiled = compile(z.object({ title: z.string().transform(async (own) => own.length) }), "openai");
  const { value } = await compiled.decodeAsync('{"title": "four"}');
  // @ts-expect-error: it is a number.
  const title: string = value.title;
  assert.equal(title, 4);
  assert.throws(() => compiled.decode('{"title": "four"}'), /decodeAsync/);
});

test("large integers are exact", () => {
  const id = { type: "integer", maximum: 2n ** 80n };
  const schema = { type: "object", properties: { id, note: { type: "string" } } };
  const compiled = compile(schema, "openai");
  assert.deepEqual(normalize(schema, "openai"), JSON.parse(JSON.stringify(compiled.wireSchema)));
  const value = { id: 2n ** 53n + 1n, note: '"12345678901234567890' };
  assert.deepEqual(compiled.decode(compiled.encode(value) as object).value, value);
  assert.deepEqual(compiled.decode('{"id": 9007199254740991, "note": null}').value, { id: 2 ** 53 - 1 });
  assert.throws(() => compiled.encode({ id: 2n ** 80n + 1n }), { name: "EncodeError" });
});

test("elements come as they close", () => {
  const stream = compileList(zod, "gemini").stream();
  const first = '{"title": "🎉", "seats": {"a/b": 1, "__proto__": 2}}';
  for (const unit of `[${first},`.split("")) stream.push(unit);
  assert.deepEqual(Array.from(stream.elements(), (event) => event.title), ["🎉"]);
  assert.deepEqual(stream.partial, [JSON.parse(first)]);
  stream.push(Buffer.from('{"title": "TBD", "seats": {}}]'));
  assert.throws(() => [...stream.elements()], /\/1\/title/);
});

test("errors have their own classes", () => {
  assert.throws(() => compile({}, "nobody"), { name: "SchemalectError", message: /unknown target/ });
  assert.throws(() => compile({ $ref: "#/nowhere" }, "openai"), { name: "SchemaError" });
  // @ts-expect-error: it needs `toStandardJsonSchema`.
  assert.throws(() => compile(v.string(), "openai"), { name: "SchemaError" });
  assert.throws(() => compile(zod, "openai").decode("no"), { layer: "extract", raw: "no" });
});

test("Ctrl-C ends the command", async () => {
  const own = (await startMock()).mock;
  own.kill("SIGINT");
  assert.deepEqual(await once(own, "exit"), [null, "SIGINT"]);
});
