import assert from "node:assert/strict";
import { test } from "node:test";

import { createAnthropic } from "@ai-sdk/anthropic";
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { createOpenAI } from "@ai-sdk/openai";
import { Output, jsonSchema, stepCountIs, streamText, tool } from "ai";
import { compile, compileTools, createFetch } from "schemalect";

import { PLANS, Plan, askingFor, assertHistoryEncoded, assertLongFieldStreamed, dictating, mockOf, serve } from "./support.mjs";

const [openai, anthropic, gemini] = await Promise.all(["openai", "anthropic", "gemini-openapi"].map(mockOf));
const gateway = await serve("gateway", "--target", "openai", "--upstream", openai);
const apiKey = "any";

async function converse(model, target, inputSchema) {
  const [plans, pieces, messages] = [[], [], []];
  const tools = { plan: tool({ inputSchema, strict: true, execute: (plan) => (plans.push(plan), "Done.") }) };
  for (const plan of PLANS) {
    messages.push({ role: "user", content: askingFor(plan, target) });
    const result = streamText({ model, tools, messages, stopWhen: stepCountIs(2), maxRetries: 0, onError() {} });
    for await (const part of result.fullStream) {
      if (part.type === "error") throw part.error;
      if (part.type === "tool-input-delta") pieces.push(part.delta);
    }
    messages.push(...(await result.response).messages);
  }
  assert.deepEqual(plans, PLANS);
  return pieces;
}

const MODELS = {
  "OpenAI Responses": ["openai", openai, (fetch) => createOpenAI({ apiKey, baseURL: `${openai}/v1`, fetch })("gpt-5.4-mini")],
  "OpenAI Chat": ["openai", openai, (fetch) => createOpenAI({ apiKey, baseURL: `${openai}/v1`, fetch }).chat("gpt-5.4-mini")],
  Anthropic: ["anthropic", anthropic, (fetch) => createAnthropic({ apiKey, baseURL: `${anthropic}/v1`, fetch })("claude-sonnet-4-6")],
};

for (const [name, [target, url, modelWith]] of Object.entries(MODELS)) {
  test(`${name}: tools`, async () => {
    await assert.rejects(converse(modelWith(undefined), target, Plan), { statusCode: 400 });
    assertLongFieldStreamed(await converse(modelWith(createFetch(target)), target, Plan));
    await assertHistoryEncoded(url, target);
  });

  test(`${name}: structured output`, async () => {
    const model = modelWith(createFetch(target));
    // For Anthropic, the SDK closes the maps of an output before it sends them.
    const schema = target === "anthropic" ? compile(Plan, target) : Plan;
    const result = streamText({ model, output: Output.object({ schema }), prompt: dictating(PLANS[1], target, "output") });
    const pieces = [];
    for await (const piece of result.textStream) pieces.push(piece);
    assert.deepEqual(await result.output, PLANS[1]);
    assertLongFieldStreamed(pieces);
  });
}

test("through the gateway", async () => {
  assertLongFieldStreamed(await converse(createOpenAI({ apiKey, baseURL: `${gateway}/v1` })("gpt-5.4-mini"), "openai", Plan));
  await assertHistoryEncoded(openai, "openai");
});

test("Gemini, whose schemas the SDK cuts before it sends them", async () => {
  const model = createGoogleGenerativeAI({ apiKey, baseURL: `${gemini}/v1beta` })("gemini-2.5-flash");
  await assert.rejects(converse(model, "gemini-openapi", Plan));
  await converse(model, "gemini-openapi", compile(Plan, "gemini-openapi", { use: "tool" }));
});

test("compileTools takes the SDK's tools", () => {
  const raw = jsonSchema({ type: "object", properties: { site: { type: "string" } } });
  const toolset = compileTools({ plan: tool({ inputSchema: Plan }), "web search": tool({ inputSchema: raw }) }, "openai");
  assert.deepEqual(toolset.byWireName("web_search").schema.decode('{"site": null}').value, {});
  const { schema } = toolset.byWireName("plan");
  assert.deepEqual(schema.decode(schema.encode(PLANS[0])).value, PLANS[0]);
});
