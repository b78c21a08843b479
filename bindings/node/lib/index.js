"use strict";

// The interface is described in types.d.ts.

/** @import { CheckOptions, Options, Tool, ToolOptions } from "./types.js" */

const { Compiled } = require("./compiled.js");
const { SchemalectError, SchemaError, EncodeError, DecodeError, attempt, requireTarget } = require("./errors.js");
const { createFetch } = require("./fetch.js");
const { descend, stepsOf } = require("./json.js");
const { startMock } = require("./mock.js");
const native = require("./native.js");
const { schemaTextOf, standardOf, textOf } = require("./standard.js");
const { assertCompatible, assertSnapshot } = require("./testing.js");
const { toolList } = require("./tools.js");

/** @param {string} target @param {Options} options */
function targetOf(target, { use = "output", model, nulls = "auto", repairs = true, ...others }) {
  requireTarget(target);
  for (const name in others) throw new TypeError(`\`${name}\` is no option; there are use, model, nulls and repairs`);
  return new native.Target(target, use, model, nulls, repairs);
}

/**
 * A library has to be held to the branch that the model chose.
 * @param {unknown} schema @param {string} target @param {Options} options
 */
function targetFor(schema, target, options) {
  return standardOf(schema) ? targetOf(target, options).namingBranches() : targetOf(target, options);
}

/** @param {unknown} schema @param {string} target @param {Options} options */
function normalize(schema, target, options = {}) {
  return JSON.parse(attempt(() => targetOf(target, options).normalize(schemaTextOf(schema))));
}

/** @param {unknown} schema @param {string} target @param {Options} options */
function compile(schema, target, options = {}) {
  return attempt(() => new Compiled(targetFor(schema, target, options).compile(schemaTextOf(schema)), schema));
}

/** @param {unknown} element @param {string} target @param {Options} options */
function compileList(element, target, options = {}) {
  const compiled = attempt(() => targetFor(element, target, options).compileArray(schemaTextOf(element)));
  return new Compiled(compiled, element, true);
}

/** @param {object} given @param {string} target @param {ToolOptions} options */
function compileTools(given, target, { strict = true, wire, ...options } = {}) {
  const specs = toolList(given);
  const use = strict ? "tool" : "plain-tool";
  const [text, schemas] = attempt(() =>
    targetOf(target, { ...options, use }).namingBranches().compileTools(textOf(specs), wire),
  );
  const summary = JSON.parse(text);
  /** @type {Tool[]} */
  const tools = schemas.map((compiled, index) => {
    const { wire_name: wireName, pointer, ...rest } = summary.tools[index];
    return { ...rest, wireName, schema: new Compiled(compiled, descend(specs, stepsOf(pointer))) };
  });

  /** @param {string} wireName */
  function byWireName(wireName) {
    const tool = tools.find((own) => own.wireName === wireName);
    if (tool) return tool;
    const message = `there is no tool \`${wireName}\``;
    throw new DecodeError(message, [{ path: "", message }], "validate", "");
  }

  return { wireTools: summary.wire_tools, tools, byWireName };
}

/** @param {unknown} document @param {string | readonly string[]} targets @param {CheckOptions} options */
function check(document, targets, { use = "output", model, input, wire, strict } = {}) {
  const kind = standardOf(document) ? "schema" : input;
  const names = [targets].flat();
  return JSON.parse(attempt(() => native.check(textOf(document), names, use, model, kind, wire, strict)));
}

// Node finds the names for `import` in this literal, so it must stay a plain list of names.
module.exports = {
  normalize,
  compile,
  compileList,
  compileTools,
  check,
  createFetch,
  startMock,
  assertCompatible,
  assertSnapshot,
  SchemalectError,
  SchemaError,
  EncodeError,
  DecodeError,
};
