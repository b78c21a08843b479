"use strict";

/** @import { FieldError, Layer } from "./types.js" */

class SchemalectError extends Error {
  /** @param {string} message @param {FieldError[]} errors */
  constructor(message, errors) {
    super(message);
    this.name = new.target.name;
    this.errors = errors;
  }
}

class SchemaError extends SchemalectError {}

class EncodeError extends SchemalectError {}

class DecodeError extends SchemalectError {
  /** @param {string} message @param {FieldError[]} errors @param {Layer} layer @param {string} raw */
  constructor(message, errors, layer, raw) {
    super(message, errors);
    this.layer = layer;
    this.raw = raw;
  }
}

/** @param {FieldError & { schema_path?: string }} error @returns {FieldError} */
function fieldErrorOf({ schema_path: schemaPath, ...error }) {
  return schemaPath === undefined ? error : { ...error, schemaPath };
}

/**
 * Runs native calls, and throws their failures as the package's own errors.
 * @template T @param {() => T} calls
 */
function attempt(calls) {
  try {
    return calls();
  } catch (error) {
    // Under jest, a native error is no instance of the sandbox's `Error`.
    const text = String(/** @type {Error | undefined} */ (error)?.message);
    if (!text.startsWith('{"kind"')) throw error;
    const { kind, message, errors: faults, layer, raw } = JSON.parse(text);
    const errors = faults.map(fieldErrorOf);
    if (kind === "decode") throw new DecodeError(message, errors, layer, raw);
    if (kind === "encode") throw new EncodeError(message, errors);
    if (kind === "schema") throw new SchemaError(message, errors);
    throw new SchemalectError(message, errors);
  }
}

/** @param {unknown} target */
function requireTarget(target) {
  if (typeof target !== "string") throw new TypeError('name a target, such as "openai"');
}

module.exports = { SchemalectError, SchemaError, EncodeError, DecodeError, attempt, fieldErrorOf, requireTarget };
