"use strict";

/** @import * as native from "./native.js" */
/** @import { Patch } from "./types.js" */

const { attempt } = require("./errors.js");
const { descend, parse, stepsOf, stringify } = require("./json.js");
const { Receiver } = require("./receive.js");

class Stream {
  #native;
  #receiver;
  /** The first half of a surrogate pair whose second is to come. */
  #held = "";
  #taken = 0;
  /** @type {unknown} */
  partial;

  /** @param {native.Stream} stream @param {InstanceType<typeof Receiver>} receiver */
  constructor(stream, receiver) {
    this.#native = stream;
    this.#receiver = receiver;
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
    for (const patch of patches) {
      // Later operations fill a container, which must not show in this one.
      const value = copyOf(patch.value);
      const steps = stepsOf(patch.path);
      const key = steps.pop();
      const parent = descend(this.partial, steps);
      if (key === undefined) this.partial = value;
      else if (Array.isArray(parent)) parent.push(value);
      // Assigning to `__proto__` would change the prototype.
      else Object.defineProperty(parent, key, { value, writable: true, enumerable: true, configurable: true });
    }
    return patches;
  }
}

/** @param {unknown} value */
function copyOf(value) {
  if (Array.isArray(value)) return [...value];
  return typeof value === "object" && value !== null ? { ...value } : value;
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

  /** @param {string | object} reply */
  #decode(reply) {
    return attempt(() => this.#native.decode(typeof reply === "string" ? reply : stringify(reply)));
  }
}

module.exports = { Compiled };
