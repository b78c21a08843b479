"use strict";

const { AssertionError } = require("node:assert");
const { fileURLToPath } = require("node:url");

const { attempt } = require("./errors.js");
const native = require("./native.js");
const { textOf } = require("./standard.js");

/** @param {string | null} report @param {Function} caller */
function failOn(report, caller) {
  if (report) throw new AssertionError({ message: report, stackStartFn: caller });
}

/** @param {unknown} before @param {unknown} after @param {string | readonly string[]} targets */
function assertCompatible(before, after, targets = []) {
  failOn(attempt(() => native.breaks(textOf(before), textOf(after), [targets].flat())), assertCompatible);
}

/** @param {string | URL} file @param {unknown} document @param {string | readonly string[]} targets */
function assertSnapshot(file, document, targets) {
  const path = typeof file === "string" ? file : fileURLToPath(file);
  failOn(attempt(() => native.snapshotMismatch(path, textOf(document), [targets].flat())), assertSnapshot);
}

module.exports = { assertCompatible, assertSnapshot };
