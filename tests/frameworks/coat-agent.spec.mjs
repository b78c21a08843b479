import { startMock } from "schemalect";
import { test } from "vitest";

import { ask, tools } from "./coat-agent.mjs";

const script = {
  tools,
  rules: [
    { when: { result: "rain" }, text: "Take a coat." },
    { when: { says: "Oslo" }, calls: [{ name: "weather", arguments: { city: "Oslo" } }] },
  ],
};

test.concurrent.for(["openai", "anthropic", "gemini"])("a coat on %s", async (target, { expect, onTestFinished }) => {
  const mock = startMock(target, script);
  onTestFinished(() => mock.close());
  expect(await ask("What shall I wear in Oslo?", target, mock.baseURL)).toBe("Take a coat.");
  expect(mock.requests.at(-1).messages.at(-1)).toEqual({ role: "tool", tool: "weather", text: "Oslo: rain" });
  mock.assertDone();
});
