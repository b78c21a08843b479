// The app that coat-agent.spec.mjs tests.

import { createAnthropic } from "@ai-sdk/anthropic";
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { createOpenAI } from "@ai-sdk/openai";
import { ToolLoopAgent, tool } from "ai";
import { createFetch } from "schemalect";
import { z } from "zod";

const MODELS = {
  openai: [createOpenAI, "gpt-4.1"],
  anthropic: [createAnthropic, "claude-sonnet-4-6"],
  gemini: [createGoogleGenerativeAI, "gemini-3.5-flash-lite"],
};

export const tools = {
  weather: tool({
    inputSchema: z.object({ city: z.string(), days: z.int().optional() }),
    strict: true,
    execute: ({ city }) => `${city}: rain`,
  }),
};

export function modelAt(target, baseURL, fetch) {
  const [create, name] = MODELS[target];
  return create({ apiKey: "any", baseURL, fetch })(name);
}

export async function ask(prompt, target, baseURL) {
  const model = modelAt(target, baseURL, createFetch(target));
  return (await new ToolLoopAgent({ model, tools }).generate({ prompt })).text;
}
