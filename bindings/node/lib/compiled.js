"use strict";

/** @import * as native from "./native.js" */
/** @import { Patch } from "./types.js" */

const { DecodeError, attempt } = require("./errors.js");
const { descend, parse, stepsOf, stringify } = require("./json.js");
const { Receiver } = require("./receive.js");

class Stream {
  #native;
  #receiver;
  /** The first half of a surrogate pair whose second is to come. */
  #held = "";
  #taken = 0;
  /** @type {unknown} */
  #partial;

  /** @param {native.Stream} stream @param {InstanceType<typeof Receiver>} receiver */
  constructor(stream, receiver) {
    this.#native = stream;
    this.#receiver = receiver;
  }

  /** An open string is brought up to date only for a caller who looks. */
  get partial() {
    const growth = this.#native.takeGrowth();
    if (growth) this.#put(growth[0], (/** @type {unknown} */ earlier) => (typeof earlier === "string" ? earlier : "") + growth[1]);
    return this.#partial;
  }

  /** @param {string | Uint8Array} piece */
  push(piece) {
    attempt(() => this.#native.push(typeof piece === "string" ? this.#bytesOf(piece) : piece));
    return this.#catchUp();
  }

  *elements() {
    for (;;) {
      const element = attempt(() => this.#native.nextElement());
      if (element === null) break;
      yield this.#receiver.readElement(element, this.#taken++); // An element that fails is taken too.
    }
  }

  finish() {
    const reply = attempt(() => this.#native.finish());
    this.#catchUp();
    return this.#receiver.read(reply);
  }

  /** @param {string} piece */
  #bytesOf(piece) {
    const text = this.#held + piece;
    this.#held = /[\ud800-\udbff]/.test(text.slice(-1)) ? text.slice(-1) : "";
    return Buffer.from(this.#held ? text.slice(0, -1) : text);
  }

  #catchUp() {
    const text = this.#native.takePatches();
    /** @type {Patch[]} */
    const patches = text ? parse(text) : [];
    // Later operations fill a container, which must not show in this one.
    for (const patch of patches) this.#put(patch.path, () => copyOf(patch.value));
    return patches;
  }

  /** @param {string} path @param {(earlier: unknown) => unknown} valueAfter */
  #put(path, valueAfter) {
    const steps = stepsOf(path);
    const key = steps.pop();
    if (key === undefined) {
      this.#partial = valueAfter(this.#partial);
      return;
    }
    const parent = descend(this.#partial, steps);
    const value = valueAfter(Object.hasOwn(parent, key) ? parent[key] : undefined);
    if (Array.isArray(parent)) parent[Number(key)] = value;
    // Assigning to `__proto__` would change the prototype.
    else Object.defineProperty(parent, key, { value, writable: true, enumerable: true, configurable: true });
  }
}

/** @param {unknown} value */
function copyOf(value) {
  if (Array.isArray(value)) return [...value];
  return typeof value === "object" && value !== null ? { ...value } : value;
}

/** @param {unknown} error */
function issuesOf(error) {
  if (!(error instanceof DecodeError)) throw error;
  return { issues: error.errors.map(({ path, message }) => ({ path: stepsOf(path), message })) };
}

class Compiled {
  #native;
  #receiver;

  /** @param {native.Schema} compiled @param {unknown} schema @param {boolean} isElement */
  constructor(compiled, schema, isElement = false) {
    this.#native = compiled;
    this.#receiver = new Receiver(schema, isElement);
    this.wireText = compiled.wire();
    this.wireSchema = JSON.parse(this.wireText);
    // Frameworks edit the schemas that they are given, so each gets a copy.
    const wire = () => JSON.parse(this.wireText);
    this["~standard"] = {
      version: 1,
      vendor: "schemalect",
      jsonSchema: { input: wire, output: wire },
      validate: (/** @type {unknown} */ value) => this.#validate(value),
    };
  }

  get changes() {
    return JSON.parse(this.#native.changes());
  }

  /** @param {unknown} value */
  encode(value) {
    return parse(attempt(() => this.#native.encode(stringify(value), this.#receiver.hasLibrary)));
  }

  /** @param {string | object} reply */
  decode(reply) {
    return this.#receiver.read(this.#decode(reply));
  }

  /** @param {string | object} reply */
  async decodeAsync(reply) {
    return this.#receiver.readAsync(this.#decode(reply));
  }

  stream() {
    return new Stream(this.#native.stream(), this.#receiver);
  }

  /** Decodes as Standard Schema has it: a fault is a result, and no exception. @param {unknown} wireValue */
  #validate(wireValue) {
    /** @param {{ value: unknown }} decoded */
    const taken = ({ value }) => ({ value });
    try {
      const decoded = this.#receiver.readEitherWay(this.#decode(stringify(wireValue ?? null)));
      return decoded instanceof Promise ? decoded.then(taken, issuesOf) : taken(decoded);
    } catch (error) {
      return issuesOf(error);
    }
  }

  /** @param {string | object} reply @returns {native.Reply} */
  #decode(reply) {
    if (reply instanceof Uint8Array) throw new TypeError("a reply is a string or a parsed value, not bytes");
    const text = typeof reply === "string" ? reply : stringify(reply);
    // What was validated has U+FFFD for half a surrogate pair.
    const read = attempt(() => this.#native.decode(text)) ?? text.toWellFormed();
    return typeof read === "string" ? [read, "", text] : read;
  }
}

module.exports = { Compiled };
