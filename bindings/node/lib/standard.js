"use strict";

// Standard Schema objects, and their JSON Schema.

/** @import { StandardSchema } from "./types.js" */

const { SchemaError } = require("./errors.js");
const { opaqueClassOf, stringify } = require("./json.js");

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
  // As a schema, `{}` would allow any value.
  const opaque = opaqueClassOf(schema);
  if (opaque) throw new SchemaError(`a ${opaque} is no JSON, and cannot stand in a schema`, []);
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

/** The text of one schema. `{ name: z.string() }` is a slip for `z.object(...)`. @param {unknown} schema */
function schemaTextOf(schema) {
  const members = standardOf(schema) || typeof schema !== "object" ? [] : Object.values(schema ?? {});
  if (members.length > 0 && members.every(standardOf)) {
    const message = "this is no schema; it seems to be a table of properties, without the object schema around it";
    throw new SchemaError(message, [{ path: "", message }]);
  }
  return textOf(schema);
}

module.exports = { standardOf, textOf, schemaTextOf };
