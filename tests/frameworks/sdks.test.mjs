import assert from "node:assert/strict";
import { test } from "node:test";

import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import OpenAI from "openai";
import { createFetch } from "schemalect";
import { z } from "zod";

import { PLANS, Plan, askingFor, dictating, mockOf } from "./support.mjs";

const [openai, anthropic, gemini] = await Promise.all(["openai", "anthropic", "gemini"].map(mockOf));
const schema = z.toJSONSchema(Plan);
const apiKey = "any";

test("OpenAI's stream helper, with calls in parallel", async () => {
  const client = new OpenAI({ apiKey, baseURL: `${openai}/v1`, fetch: createFetch("openai") });
  const strictTool = (name, parameters) => ({ type: "function", function: { name, parameters, strict: true } });
  const tools = [strictTool("plan", schema), strictTool("the clock", { type: "object", properties: {} })];
  const content = `Call \`the_clock\`, \`plan\` and \`the_clock\`. ${dictating(PLANS[0], "openai", "tool")}`;
  const stream = client.chat.completions.stream({ model: "gpt-4.1", tools, messages: [{ role: "user", content }] });
  const calls = (await stream.finalMessage()).tool_calls.map((call) => [call.function.name, call.function.parsed_arguments]);
  assert.deepEqual(calls, [["the clock", {}], ["plan", PLANS[0]], ["the clock", {}]]);
});

test("Anthropic's stream helper", async () => {
  const client = new Anthropic({ apiKey, baseURL: anthropic, fetch: createFetch("anthropic") });
  const stream = client.messages.stream({
    model: "claude-sonnet-4-6",
    max_tokens: 2000,
    tools: [{ name: "plan", input_schema: schema, strict: true }],
    messages: [{ role: "user", content: askingFor(PLANS[1], "anthropic") }],
  });
  assert.deepEqual((await stream.finalMessage()).content[0].input, PLANS[1]);
});

test("Google's SDK", async () => {
  const client = new GoogleGenAI({ apiKey, httpOptions: { baseUrl: gemini, fetch: createFetch("gemini") } });
  const stream = await client.models.generateContentStream({
    model: "gemini-2.5-flash",
    contents: dictating(PLANS[1], "gemini", "output"),
    config: { responseMimeType: "application/json", responseJsonSchema: schema },
  });
  let text = "";
  for await (const chunk of stream) text += chunk.text ?? "";
  assert.deepEqual(JSON.parse(text), PLANS[1]);
});
