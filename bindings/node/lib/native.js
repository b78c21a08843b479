"use strict";

/**
 * The native module, which takes and gives JSON text.
 *
 * @typedef {[value: string, notes: string, raw: string]} Reply
 *
 * @typedef {object} Stream
 * @property {(piece: Uint8Array) => void} push
 * @property {() => string | null} takePatches
 * @property {() => [path: string, piece: string] | null} takeGrowth
 * @property {() => Reply | null} nextElement
 * @property {() => Reply} finish
 *
 * @typedef {object} Schema
 * @property {() => string} wire
 * @property {() => string} changes
 * @property {(value: string, hasReceiver: boolean) => string} encode
 * @property {(reply: string) => Reply | string | null} decode With no notes, only the value; `null` if that is the reply.
 * @property {() => Stream} stream
 *
 * @typedef {object} Target
 * @property {() => Target} namingBranches
 * @property {(schema: string) => string} normalize
 * @property {(schema: string) => Schema} compile
 * @property {(element: string) => Schema} compileArray
 * @property {(tools: string, wire?: string) => [string, Schema[]]} compileTools
 *
 * @typedef {object} ReplyMapper
 * @property {() => boolean} isStream
 * @property {(bytes: Uint8Array) => Uint8Array} push
 * @property {() => [bytes: Uint8Array<ArrayBuffer>, notes: string, headers: [string, string][]]} finish
 *
 * @typedef {{ reply(contentType: string): ReplyMapper }} WayBack
 *
 * @typedef {object} Interceptor
 * @property {(method: string, path: string) => boolean} concerns
 * @property {(path: string, body: Uint8Array, authorization: string) =>
 *   [refusal: [number, string] | null, body: string | null, notes: string, wayBack: WayBack | null]} request
 *
 * @typedef {object} Mock
 * @property {() => string} baseUrl
 * @property {(method: string, subject: string, body: string) => string} control
 * @property {() => void} close
 *
 * @typedef {object} Native
 * @property {new (target: string, seed: number) => Mock} Mock
 * @property {new (target: string, model: string | undefined, strict: boolean, nulls: string, repairs: boolean) => Interceptor} Interceptor
 * @property {new (target: string, use: string, model: string | undefined, nulls: string, repairs: boolean) => Target} Target
 * @property {(text: string, targets: string[], use: string, model?: string, input?: string,
 *   wire?: string, strict?: boolean) => string} check
 * @property {(old: string, current: string, targets: string[]) => string | null} breaks
 * @property {(file: string, document: string, targets: string[]) => string | null} snapshotMismatch
 * @property {(args: string[]) => number} run
 */

/** @returns {Native} */
function load() {
  const platform = `${process.platform}-${process.arch}`;
  try {
    return require(`./schemalect.${platform}.node`);
  } catch (cause) {
    const advice = "make one with `npm pack` in a checkout";
    throw new Error(`this package of Schemalect has no build that loads on this ${platform}; ${advice}`, { cause });
  }
}

module.exports = load();
