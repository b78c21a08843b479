"use strict";

// From a reply that has been mapped back to its result. A schema's own library has the last word.

/** @import * as native from "./native.js" */
/** @import { Change, Decoded, FieldError, Repair, StandardResult } from "./types.js" */

const { DecodeError, fieldErrorOf } = require("./errors.js");
const { descend, parse, pointerOf, stepsOf } = require("./json.js");
const { standardOf } = require("./standard.js");

/**
 * @typedef {object} Notes
 * @property {Repair[]} repairs
 * @property {Change[]} unchecked
 * @property {FieldError[]} errors
 * @property {string | null} unrepaired
 * @property {{ path: string }[]} [branches]
 *
 * @typedef {{ value: unknown, errors: FieldError[] }} Verdict
 */

/**
 * Work that yields what the library returns, and is given it back once it has settled. So it is
 * written once for synchronous and asynchronous schemas.
 * @template T @typedef {Generator<StandardResult | Promise<StandardResult>, T, StandardResult>} Steps
 */

/** The user's schema, which describes the whole value or else each element of a list. */
class Receiver {
  #standard;
  #isList;

  /** @param {unknown} schema @param {boolean} isList */
  constructor(schema, isList) {
    this.#standard = standardOf(schema);
    this.#isList = isList;
    this.hasLibrary = this.#standard?.validate !== undefined;
  }

  /** @param {native.Reply} reply */
  read(reply) {
    return this.#readBy(runSync, reply);
  }

  /** @param {native.Reply} reply */
  readAsync(reply) {
    return this.#readBy(runAsync, reply);
  }

  /** It gives a promise only if the library does. @param {native.Reply} reply */
  readEitherWay(reply) {
    return this.#readBy(runEitherWay, reply);
  }

  /**
   * Most replies have no notes and are taken at once. The steps would cost more than such a reply does.
   * @template R @param {(steps: Steps<Decoded<any>>) => R} run @param {native.Reply} reply
   * @returns {R | Decoded<any>}
   */
  #readBy(run, reply) {
    const [text, notes, raw] = reply;
    if (notes || this.#isList) return run(this.#receive(reply, (value) => this.#judgeWhole(value)));

    const result = this.#validate(parse(text));
    if (!(result instanceof Promise) && !result.issues) {
      return { value: result.value, repairs: [], unchecked: [], overruled: [], raw };
    }
    // The steps start from this result, so that no refinement runs twice.
    const unused = [result];
    return run(this.#receive(reply, (value) => this.#judge(value, [], unused.pop())));
  }

  /** @param {native.Reply} element @param {number} index */
  readElement([text, notes], index) {
    return runSync(this.#receive([text, notes, text], (value) => this.#judge(value, [index]), `/${index}`)).value;
  }

  /**
   * @param {native.Reply} reply @param {(value: unknown) => Steps<Verdict>} judge
   * @param {string} at Where the value stands in the reply.
   * @returns {Steps<Decoded<any>>}
   */
  *#receive([text, notesText, raw], judge, at = "") {
    /** @type {Notes} */
    const notes = notesText ? parse(notesText) : { repairs: [], unchecked: [], errors: [], unrepaired: null };
    const { repairs, unchecked, unrepaired, branches = [] } = notes;
    const errors = notes.errors.map(fieldErrorOf);
    if (!this.hasLibrary) {
      if (errors.length > 0) throw refusal(errors, "validate", raw);
      return { value: parse(text), repairs, unchecked, overruled: [], raw };
    }

    const readings = [{ text, repairs }];
    // A `preprocess` may expect what the model wrote, such as a list as JSON text.
    if (unrepaired !== null) readings.push({ text: unrepaired, repairs: repairs.filter(({ path }) => path === "") });
    /** @type {{ complaints: FieldError[] } | { crash: unknown } | undefined} */
    let failure;
    for (const reading of readings) {
      try {
        const verdict = yield* withNumbersIfAsked(reading.text, judge, at);
        if (verdict.errors.length === 0 && branches.length > 0) {
          verdict.errors = lostToOtherBranches(branches, parse(reading.text), verdict.value, at);
        }
        if (verdict.errors.length === 0) {
          const listed = [...reading.repairs, ...verdict.roundings];
          return { value: verdict.value, repairs: listed, unchecked, overruled: errors, raw };
        }
        failure ??= { complaints: verdict.errors };
      } catch (crash) {
        failure ??= { crash };
      }
    }
    if (failure && "complaints" in failure) throw merged(errors, failure.complaints, raw);
    // A refinement may crash on a value that the JSON Schema never promised it.
    throw errors.length > 0 ? refusal(errors, "validate", raw) : failure?.crash;
  }

  /** @param {unknown} value @returns {Steps<Verdict>} */
  *#judgeWhole(value) {
    if (!this.#isList) return yield* this.#judge(value, []);
    if (!Array.isArray(value)) return { value, errors: [{ path: "", message: "the value is no list" }] };
    const verdicts = [];
    for (const [index, element] of value.entries()) verdicts.push(yield* this.#judge(element, [index]));
    return { value: verdicts.map((verdict) => verdict.value), errors: verdicts.flatMap((verdict) => verdict.errors) };
  }

  /** @param {unknown} value @returns {StandardResult | Promise<StandardResult>} */
  #validate(value) {
    return this.#standard?.validate?.(value) ?? { value };
  }

  /** @param {unknown} value @param {number[]} at @returns {Steps<Verdict>} */
  *#judge(value, at, pending = this.#validate(value)) {
    const result = yield pending;
    if (!result.issues) return { value: result.value, errors: [] };
    const errors = Array.from(result.issues, ({ path = [], message }) => ({
      path: pointerOf([...at, ...Array.from(path, (step) => (typeof step === "object" ? step.key : step))]),
      message,
    }));
    return { value, errors };
  }
}

/**
 * Judges a value. A long integer is a BigInt, unless the library refuses that, as `z.number()` does.
 * @param {string} text @param {(value: unknown) => Steps<Verdict>} judge @param {string} at
 * @returns {Steps<Verdict & { roundings: Repair[] }>}
 */
function* withNumbersIfAsked(text, judge, at) {
  const verdict = yield* judge(parse(text));
  /** @type {Repair[]} */
  const roundings = [];
  let hasChanged = false;
  const isRefused = overlapsAnyOf(verdict.errors);

  /** @param {any} part @param {string} path @returns {unknown} */
  function withNumbers(part, path) {
    if (typeof part === "bigint" && isRefused(path)) {
      const number = Number(part);
      if (!Number.isFinite(number)) return part;
      if (BigInt(number) !== part) roundings.push({ path, kind: "rounded", from: String(part), to: number });
      hasChanged = true;
      return number;
    }
    if (typeof part !== "object" || part === null) return part;
    const entries = Object.entries(part).map(([key, inner]) => [key, withNumbers(inner, path + pointerOf([key]))]);
    return Array.isArray(part) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
  }

  const converted = verdict.errors.length > 0 ? withNumbers(parse(text), at) : undefined;
  return { ...(hasChanged ? yield* judge(converted) : verdict), roundings };
}

/**
 * Libraries take the first branch of a union that fits, and strip the keys that it does not declare.
 * @param {{ path: string }[]} branches @param {unknown} given @param {unknown} result @param {string} at
 * @returns {FieldError[]}
 */
function lostToOtherBranches(branches, given, result, at) {
  return branches.flatMap(({ path }) => {
    const before = descend(given, stepsOf(path));
    const after = descend(result, stepsOf(path));
    // A transform may reshape the value as it likes.
    if (!after || typeof after !== "object" || Object.keys(after).some((key) => !(key in before))) return [];
    const message = "an earlier branch of the union would drop this; give each branch a tag, or make it strict";
    const lost = Object.keys(before).filter((key) => !(key in after));
    return lost.map((key) => ({ path: at + path + pointerOf([key]), message }));
  });
}

/** A place, and each one that holds it. @param {string} path */
function placesAround(path) {
  const steps = path.split("/");
  return steps.map((_, index) => steps.slice(0, index + 1).join("/"));
}

/**
 * Tests whether a place is that of an error, holds one, or lies within one.
 * @param {FieldError[]} errors @returns {(path: string) => boolean}
 */
function overlapsAnyOf(errors) {
  const places = new Set(errors.map((error) => error.path));
  const holders = new Set(errors.flatMap((error) => placesAround(error.path)));
  return (path) => holders.has(path) || placesAround(path).some((place) => places.has(place));
}

/**
 * The library's complaints. Where the JSON Schema has an error at the same place, that says it better.
 * @param {FieldError[]} errors @param {FieldError[]} complaints @param {string} raw
 */
function merged(errors, complaints, raw) {
  const hasComplaint = overlapsAnyOf(complaints);
  const shared = errors.filter((error) => hasComplaint(error.path));
  const isShared = overlapsAnyOf(shared);
  const further = complaints.filter((complaint) => !isShared(complaint.path));
  return refusal([...shared, ...further], shared.length > 0 ? "validate" : "business-rule", raw);
}

/** @param {FieldError[]} errors @param {"validate" | "business-rule"} layer @param {string} raw */
function refusal(errors, layer, raw) {
  const broken = layer === "validate" ? "does not meet the schema" : "breaks one of the caller's rules";
  const faults = errors.map(({ path, message }) => (path ? `${path}: ${message}` : message)).join("; ");
  return new DecodeError(`the value ${broken}: ${faults}`, errors, layer, raw);
}

/** @template T @param {Steps<T>} steps */
function runSync(steps) {
  let step = steps.next();
  while (!step.done) {
    if (step.value instanceof Promise) {
      step.value.catch(() => {});
      throw new TypeError("this schema validates asynchronously, or one of its refinements threw; use `decodeAsync`");
    }
    step = steps.next(step.value);
  }
  return step.value;
}

/** @template T @param {Steps<T>} steps */
async function runAsync(steps) {
  let step = steps.next();
  while (!step.done) {
    step = await Promise.resolve(step.value).then(
      (result) => steps.next(result),
      (crash) => steps.throw(crash),
    );
  }
  return step.value;
}

/** @template T @param {Steps<T>} steps @param {IteratorResult<any, T>} step @returns {T | Promise<T>} */
function runEitherWay(steps, step = steps.next()) {
  while (!step.done && !(step.value instanceof Promise)) step = steps.next(step.value);
  if (step.done) return step.value;
  return step.value.then(
    (/** @type {StandardResult} */ result) => runEitherWay(steps, steps.next(result)),
    (/** @type {unknown} */ error) => runEitherWay(steps, steps.throw(error)),
  );
}

module.exports = { Receiver };
