"use strict";

// JSON text with exact integers. Node 20's JSON cannot see a number's digits, so they pass as marked strings.

const MARK = `bigint-${require("node:crypto").randomUUID()}:`;
const MARKED = new RegExp(`"${MARK}(-?\\d+)"`, "g");
/** A cycle ends here. */
const PLAIN_LEVELS = 120;
/** No shorter integer is rounded. Spelt out, since V8 then skips ahead, and with `{16}` does not. */
const SIXTEEN_DIGITS = new RegExp("\\d".repeat(16));
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** @param {string} text @returns {any} */
function parse(text) {
  if (!SIXTEEN_DIGITS.test(text)) return JSON.parse(text);
  const marked = text.replace(STRING_OR_NUMBER, (token) =>
    /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${MARK}${token}"` : token,
  );
  return JSON.parse(marked, (_, value) =>
    typeof value === "string" && value.startsWith(MARK) ? BigInt(value.slice(MARK.length)) : value,
  );
}

/**
 * Whether a value holds only what `JSON.parse` could have made. A library's schema may look so, but for `~standard`.
 * @param {any} value @param {number} levelsLeft @returns {boolean}
 */
function isPlain(value, levelsLeft) {
  const kind = typeof value;
  if (kind !== "object") return kind === "string" || Number.isFinite(value) || kind === "boolean";
  if (value === null) return true;
  if (levelsLeft === 0) return false;
  if (Array.isArray(value)) return value.every((item) => isPlain(item, levelsLeft - 1));
  if (Object.getPrototypeOf(value) !== Object.prototype || "~standard" in value) return false;
  for (const key in value) if (!isPlain(value[key], levelsLeft - 1)) return false;
  return true;
}

/** The name of a part's class, if `JSON.stringify` would write it as `{}`. @param {unknown} part */
function opaqueClassOf(part) {
  return [Map, Set, Promise, RegExp].find((opaque) => part instanceof opaque)?.name;
}

/** A name for a part that `JSON.stringify` would turn into another value, or leave out. @param {unknown} part */
function nameIfLost(part) {
  if (typeof part === "number" && !Number.isFinite(part)) return String(part);
  if (part === String || part === Number || part === Boolean || part === Object || part === Array) {
    return `the function ${/** @type {Function} */ (part).name}`;
  }
  const opaque = opaqueClassOf(part);
  return opaque && `a ${opaque}`;
}

/**
 * @param {unknown} value
 * @param {(part: unknown) => unknown} [convert] Gives what to write in the place of a part, if anything. It
 *   is not asked about a plain value.
 */
function stringify(value, convert) {
  // A replacer makes `JSON.stringify` several times as slow.
  if (isPlain(value, PLAIN_LEVELS)) return JSON.stringify(value);
  const text = JSON.stringify(value, function (key, part) {
    // `this[key]` is the part before its `toJSON`.
    if (typeof this[key] === "bigint") return MARK + this[key];
    const converted = convert?.(this[key]) ?? part;
    const lost = nameIfLost(converted);
    if (lost) throw new TypeError(`${lost}${key && ` under \`${key}\``} is not JSON`);
    return converted;
  });
  if (text === undefined) throw new TypeError(`${typeof value} is not JSON`);
  return text.replace(MARKED, "$1");
}

/** @param {string} pointer */
function stepsOf(pointer) {
  const steps = pointer.split("/").slice(1);
  return pointer.includes("~") ? steps.map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~")) : steps;
}

/** @param {readonly PropertyKey[]} steps */
function pointerOf(steps) {
  return steps.map((step) => `/${String(step).replaceAll("~", "~0").replaceAll("/", "~1")}`).join("");
}

/** @param {any} value @param {string[]} steps */
function descend(value, steps) {
  return steps.reduce((own, step) => own?.[step], value);
}

module.exports = { parse, stringify, opaqueClassOf, stepsOf, pointerOf, descend };
