// The AI SDK's default agent ends against a mock that has no script.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Output, ToolLoopAgent, tool } from "ai";
import { startMock } from "schemalect";
import { z } from "zod";

import { modelAt } from "./coat-agent.mjs";

const OUTPUTS = { words: Output.text(), object: Output.object({ schema: z.object({ city: z.string() }) }) };

for (const target of ["openai", "anthropic", "gemini"]) {
  for (const [kind, output] of Object.entries(OUTPUTS)) {
    test(`${kind} on ${target}`, async (context) => {
      const mock = startMock(target);
      context.after(() => mock.close());
      const called = [];
      const noting = (name) => tool({ inputSchema: z.object({ city: z.string() }), execute: () => called.push(name) });
      const tools = { weather: noting("weather"), clock: noting("clock") };
      const result = await new ToolLoopAgent({ model: modelAt(target, mock.baseURL), tools, output }).generate({ prompt: "Go" });
      assert.equal(typeof (result.output.city ?? result.output), "string");
      assert.deepEqual(called, ["weather", "clock"]);
    });
  }
}
