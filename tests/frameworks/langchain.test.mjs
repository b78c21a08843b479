import assert from "node:assert/strict";
import { test } from "node:test";

import { ChatAnthropic } from "@langchain/anthropic";
import { HumanMessage } from "@langchain/core/messages";
import { tool } from "@langchain/core/tools";
import { ChatGoogleGenerativeAI } from "@langchain/google-genai";
import { ChatOpenAI } from "@langchain/openai";
import { compile, compileTools, createFetch } from "schemalect";

import { PLANS, Plan, askingFor, assertHistoryEncoded, assertLongFieldStreamed, mockOf } from "./support.mjs";

const [openai, anthropic, gemini] = await Promise.all(["openai", "anthropic", "gemini-openapi"].map(mockOf));
const common = { apiKey: "any", maxRetries: 0 };

async function converse(model, target, { schema = Plan, decode = (plan) => plan } = {}) {
  const [plans, pieces, messages] = [[], [], []];
  const planner = tool((plan) => (plans.push(decode(plan)), "Done."), { name: "plan", description: "Plans.", schema });
  const bound = model.bindTools([planner], { strict: true });
  async function reply() {
    let whole;
    for await (const chunk of await bound.stream(messages)) {
      pieces.push(...chunk.tool_call_chunks.map((call) => call.args ?? ""));
      whole = whole?.concat(chunk) ?? chunk;
    }
    messages.push(whole);
    return whole;
  }
  for (const plan of PLANS) {
    messages.push(new HumanMessage(askingFor(plan, target)));
    for (const call of (await reply()).tool_calls) messages.push(await planner.invoke(call));
    await reply();
  }
  assert.deepEqual(plans, PLANS);
  return pieces;
}

const MODELS = {
  OpenAI: ["openai", openai, (fetch) => new ChatOpenAI({ ...common, model: "gpt-4.1", configuration: { baseURL: `${openai}/v1`, fetch } })],
  Anthropic: [
    "anthropic",
    anthropic,
    (fetch) => new ChatAnthropic({ ...common, model: "claude-sonnet-4-6", anthropicApiUrl: anthropic, clientOptions: { fetch } }),
  ],
};
for (const [name, [target, url, modelWith]] of Object.entries(MODELS)) {
  test(name, async () => {
    await assert.rejects(converse(modelWith(undefined), target), /400/);
    assertLongFieldStreamed(await converse(modelWith(createFetch(target)), target));
    await assertHistoryEncoded(url, target);
  });
}

test("Gemini, whose schemas LangChain cuts before it sends them", async () => {
  const model = new ChatGoogleGenerativeAI({ ...common, model: "gemini-2.5-flash", baseUrl: gemini });
  await assert.rejects(converse(model, "gemini-openapi"));
  const compiled = compile(Plan, "gemini-openapi", { use: "tool" });
  await converse(model, "gemini-openapi", { schema: compiled.wireSchema, decode: (plan) => compiled.decode(plan).value });
});

test("compileTools takes LangChain's tools", () => {
  const { schema } = compileTools([tool(() => "", { name: "plan", schema: Plan })], "openai").byWireName("plan");
  assert.deepEqual(schema.decode(schema.encode(PLANS[0])).value, PLANS[0]);
});
