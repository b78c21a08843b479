// usage: aimock.mjs REPLY [FIXTURES]
// Serves aimock on a free loopback port, answering every request with REPLY, after so many fixtures
// that do not match. Prints the URL.
import { LLMock } from "@copilotkit/aimock";

const mock = new LLMock({ host: "127.0.0.1", port: 0, logLevel: "silent", journalMaxEntries: 1000 });
for (let number = 0; number < Number(process.argv[3] ?? 0); number++) {
  mock.addFixture({ match: { userMessage: `topic ${number}` }, response: { content: "No." } });
}
mock.addFixture({ match: {}, response: { content: process.argv[2] } });
console.log(await mock.start());
