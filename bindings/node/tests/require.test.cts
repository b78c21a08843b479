import assert = require("node:assert/strict");
import test = require("node:test");
import schemalect = require("schemalect");

test("require gives the same package as import", async () => {
  assert.equal(schemalect.compile, (await import("schemalect")).compile);
});
