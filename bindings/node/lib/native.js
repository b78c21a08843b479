"use strict";

/**
 * The native module, which takes and gives JSON text.
 *
 * @typedef {[value: string, notes: string, raw: string]} Reply
 *
 * @typedef {object} Stream
 * @property {(piece: Uint8Array) => void} push
 * @property {() => string | null} takePatches
 * @property {() => Reply | null} nextElement
 * @property {() => Reply} finish
 *
 * @typedef {object} Schema
 * @property {() => string} wire
 * @property {() => string} changes
 * @property {(value: string, hasReceiver: boolean) => string} encode
 * @property {(reply: string) => Reply} decode
 * @property {() => Stream} stream
 *
 * @typedef {object} Target
 * @property {() => Target} namingBranches
 * @property {(schema: string) => string} normalize
 * @property {(schema: string) => Schema} compile
 * @property {(element: string) => Schema} compileArray
 * @property {(tools: string, wire?: string) => [string, Schema[]]} compileTools
 *
 * @typedef {object} Native
 * @property {new (target: string, use: string, model: string | undefined, nulls: string, repairs: boolean) => Target} Target
 * @property {(text: string, targets: string[], use: string, model?: string, input?: string,
 *   wire?: string, strict?: boolean) => string} check
 * @property {(args: string[]) => number} run
 */

/** @type {Native} */
// @ts-expect-error: tsc cannot read an addon.
const native = require("./schemalect.node");

module.exports = native;
