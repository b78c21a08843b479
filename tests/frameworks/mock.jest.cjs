const { SchemalectError, startMock } = require("schemalect");

test("the mock serves under jest, and its errors have their class", async () => {
  const mock = startMock("openai", { rules: [{ when: { says: "rain" }, text: "Take a coat." }] });
  const body = JSON.stringify({ model: "any", input: "Will it rain?" });
  await fetch(`${mock.baseURL}/responses`, { method: "POST", headers: { authorization: "Bearer any" }, body });
  expect(mock.requests[0].reply.text).toBe("Take a coat.");
  expect(() => mock.play({ rules: [{ wen: {} }] })).toThrow(SchemalectError);
  mock.close();
});
