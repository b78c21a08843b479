// usage: aimock.mjs REPLY
// Serves aimock on a free loopback port, answering every request with REPLY. Prints the URL.
import { LLMock } from "@copilotkit/aimock";

const mock = new LLMock({ host: "127.0.0.1", port: 0, logLevel: "silent", journalMaxEntries: 1000 });
mock.addFixture({ match: {}, response: { content: process.argv[2] } });
console.log(await mock.start());
