// `createFetch`, and a compiled schema as a Standard Schema. The responses here are synthetic.

import assert from "node:assert/strict";
import { test } from "node:test";

import { compile, createFetch } from "schemalect";
import type { Note } from "schemalect";
import { z } from "zod";

const URL = "http://127.0.0.1/v1/chat/completions";
const schema = { type: "object", properties: { seats: { type: "object", additionalProperties: { type: "integer" } } } };
const asking = (own: object) => ({
  method: "POST",
  body: JSON.stringify({ response_format: { type: "json_schema", json_schema: { name: "a", strict: true, schema: own } } }),
});

test("a whole reply comes back with its notes, also for a Request", async () => {
  const notes: Note[] = [];
  const content = '{"seats": [{"key": "hall", "value": "80"}]}';
  let sent = "";
  const fetch = createFetch("openai", {
    fetch: async (input, init) => {
      sent = await new Request(input, init).text();
      return Response.json({ choices: [{ message: { content } }] });
    },
    onNote: (note) => notes.push(note),
  });
  const response = await fetch(new Request(URL, asking(schema)));
  assert.match(sent, /"key"/);
  assert.deepEqual(await response.json(), { choices: [{ message: { content: '{"seats":{"hall":80}}' } }] });
  assert.deepEqual(notes.map((note) => note.text), ["repair at /seats/hall: unquoted"]);
  assert.match(response.headers.get("x-schemalect-notes") ?? "", /unquoted/);
});

test("any other request is not touched, and an unreadable schema is not sent", async () => {
  const [init, response] = [asking(schema), new Response("")];
  const fetch = createFetch("openai", { fetch: async (_, given) => (assert.equal(given, init), response) });
  assert.equal(await fetch("http://127.0.0.1/v1/embeddings", init), response);
  const refused = await fetch(URL, asking({ $ref: "#/gone" }));
  assert.equal(refused.status, 400);
  assert.match(await refused.text(), /leads nowhere/);
});

test("a reader that leaves cancels the stream", async () => {
  let isCancelled = false;
  const source = new ReadableStream({
    pull: (controller) => controller.enqueue(Buffer.from(": more\n\n")),
    cancel: () => void (isCancelled = true),
  });
  const headers = { "content-type": "text/event-stream" };
  const fetch = createFetch("openai", { fetch: async () => new Response(source, { headers }) });
  await (await fetch(URL, asking(schema))).body?.cancel();
  assert.ok(isCancelled);
});

test("a compiled schema is a Standard Schema whose validation decodes", async () => {
  const Event = z.object({ seats: z.record(z.string(), z.int()) });
  const wire = { seats: [{ key: "hall", value: 80 }] };
  const compiled = compile(Event, "openai");
  assert.deepEqual(compiled["~standard"].jsonSchema.input({ target: "draft-07" }), compiled.wireSchema);
  assert.deepEqual(compiled["~standard"].validate(wire), { value: { seats: { hall: 80 } } });
  const refused = await compile(Event.refine(async () => false, "full"), "openai")["~standard"].validate(wire);
  assert.deepEqual(refused.issues, [{ path: [], message: "full" }]);
});

test("an open string grows in partial, and its operation comes when it closes", () => {
  const stream = compile(z.object({ lines: z.array(z.string()) }), "openai").stream();
  stream.push('{"lines": ["He');
  assert.deepEqual(stream.partial, { lines: ["He"] });
  assert.deepEqual(stream.push("l"), []);
  assert.deepEqual(stream.partial, { lines: ["Hel"] });
  assert.deepEqual(stream.push('lo", "W'), [{ op: "add", path: "/lines/0", value: "Hello" }]);
  assert.deepEqual(stream.partial, { lines: ["Hello", "W"] });
});
