"use strict";

// Standard Schema objects: their JSON Schema, and their own validation.

/** @import { StandardResult, StandardSchema } from "./types.js" */

const { DecodeError, SchemaError } = require("./errors.js");
const { pointerOf, stringify } = require("./json.js");

/**
 * Valibot refuses to describe a schema with a refinement unless told to. Refinements run on decoding.
 * @type {Record<string, Record<string, unknown>>}
 */
const LIBRARY_OPTIONS = { valibot: { errorMode: "ignore" } };

/** @param {any} schema @returns {StandardSchema["~standard"] | undefined} */
function standardOf(schema) {
  return schema?.["~standard"];
}

/** @param {unknown} schema */
function jsonSchemaOf(schema) {
  const standard = standardOf(schema);
  if (!standard) return undefined;
  if (!standard.jsonSchema) {
    const advice = "use `toStandardJsonSchema` for Valibot, or `Schema.toStandardJSONSchemaV1` for Effect";
    throw new SchemaError(`this ${standard.vendor} schema gives no JSON Schema; ${advice}`, []);
  }
  const libraryOptions = LIBRARY_OPTIONS[standard.vendor];
  return standard.jsonSchema.input({ target: "draft-2020-12", libraryOptions });
}

/** The text of a schema, or of a document with schemas in it. @param {unknown} document */
function textOf(document) {
  return stringify(document, jsonSchemaOf);
}

/**
 * The library's output for a value that meets the JSON Schema.
 * @param {unknown} schema @param {unknown} value @param {string} raw @param {number[]} at
 */
function refine(schema, value, raw, at = []) {
  const result = standardOf(schema)?.validate?.(value) ?? { value };
  if (result instanceof Promise) {
    result.catch(() => {});
    throw new TypeError("this schema validates asynchronously; use `decodeAsync`");
  }
  return outputOf(result, raw, at);
}

/** @param {unknown} schema @param {unknown} value @param {string} raw @param {number[]} at */
async function refineAsync(schema, value, raw, at = []) {
  return outputOf((await standardOf(schema)?.validate?.(value)) ?? { value }, raw, at);
}

/** @param {StandardResult} result @param {string} raw @param {number[]} at */
function outputOf(result, raw, at) {
  if (!result.issues) return result.value;
  const errors = Array.from(result.issues, ({ path = [], message }) => ({
    path: pointerOf([...at, ...Array.from(path, (step) => (typeof step === "object" ? step.key : step))]),
    message,
  }));
  const faults = errors.map(({ path, message }) => (path ? `${path}: ${message}` : message)).join("; ");
  throw new DecodeError(`the value breaks one of the caller's rules: ${faults}`, errors, "business-rule", raw);
}

module.exports = { standardOf, textOf, refine, refineAsync };
