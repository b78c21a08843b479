import assert from "node:assert/strict";
import { test } from "node:test";

import { createFetch } from "schemalect";
import { generateObject, rawTool, streamObject, streamText, tool } from "xsai";
import { z } from "zod";

import { PLANS, Plan, askingFor, assertHistoryEncoded, assertLongFieldStreamed, dictating, mockOf } from "./support.mjs";

const url = await mockOf("openai");
const plain = { apiKey: "any", baseURL: `${url}/v1/`, model: "gpt-5.4-mini" };
// xsAI's own strict mode closes maps before they are sent, so it is left to Schemalect.
const fixed = { ...plain, fetch: createFetch("openai", { strict: true }) };

async function converse(options, toolWith) {
  const [plans, pieces] = [[], []];
  const tools = [await toolWith({ name: "plan", execute: (plan) => (plans.push(plan), "Done.") })];
  let messages = [];
  for (const plan of PLANS) {
    messages.push({ role: "user", content: askingFor(plan, "openai") });
    const result = streamText({ ...options, tools, messages, maxSteps: 2 });
    for (const outcome of [result.steps, result.messages, result.usage, result.totalUsage]) outcome.catch(() => {});
    for await (const event of result.fullStream) {
      if (event.type === "tool-call-delta") pieces.push(event.argsTextDelta);
    }
    messages = await result.messages;
  }
  assert.deepEqual(plans, PLANS);
  return pieces;
}

const TOOLS = {
  tool: (options) => tool({ ...options, parameters: Plan }),
  rawTool: (options) => rawTool({ ...options, parameters: z.toJSONSchema(Plan) }),
};
for (const [name, toolWith] of Object.entries(TOOLS)) {
  test(name, async () => {
    await assert.rejects(converse(plain, toolWith), /400/);
    assertLongFieldStreamed(await converse(fixed, (options) => toolWith({ ...options, strict: false })));
    await assertHistoryEncoded(url, "openai");
  });
}

const asked = { schema: Plan, messages: [{ role: "user", content: dictating(PLANS[1], "openai", "output") }] };

test("generateObject", async () => {
  await assert.rejects(generateObject({ ...plain, ...asked }), /400/);
  assert.deepEqual((await generateObject({ ...fixed, ...asked, strict: false })).object, PLANS[1]);
});

test("streamObject", async () => {
  async function partials(options) {
    const result = await streamObject({ ...options, ...asked });
    for (const outcome of [result.steps, result.messages, result.usage, result.totalUsage]) outcome.catch(() => {});
    const seen = [];
    for await (const partial of result.partialObjectStream) seen.push(partial);
    return seen;
  }
  await assert.rejects(partials(plain), /400/);
  const seen = await partials({ ...fixed, strict: false });
  assert.deepEqual(seen.at(-1), PLANS[1]);
  assertLongFieldStreamed([...new Set(seen.map((partial) => partial.shape?.text ?? ""))]);
});
