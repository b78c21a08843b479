#!/usr/bin/env node
"use strict";

const native = require("./native.js");

// Removing the last listener gives a signal its default action, so the command meets no handler of Node's.
for (const signal of ["SIGINT", "SIGTERM"]) {
  process.on(signal, () => {}).removeAllListeners(signal);
}
process.exitCode = native.run(process.argv.slice(2));
