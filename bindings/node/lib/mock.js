"use strict";

// A mock provider within this process, for any test runner.

/** @import { MockReport, Rule, Scenario } from "./types.js" */

const { SchemalectError, attempt } = require("./errors.js");
const { parse } = require("./json.js");
const native = require("./native.js");
const { textOf } = require("./standard.js");
const { toolList } = require("./tools.js");

/** A mock must serve until it is closed, even if the test keeps only its URL. @type {Set<Mock>} */
const running = new Set();

/** JSON would drop a function or `undefined`, and the rule would then match every request. @param {Rule} rule */
function plainRule(rule) {
  const parts = typeof rule.when === "object" ? Object.values(rule.when) : [rule.when ?? ""];
  if (parts.every((part) => typeof part === "string" || typeof part === "number")) return rule;
  throw new SchemalectError("a rule's `when` holds only strings and numbers; write a pattern as a string", []);
}

class Mock {
  #native;

  /** @param {native.Mock} started */
  constructor(started) {
    this.#native = started;
    this.baseURL = started.baseUrl();
    this.apiKey = "unused";
  }

  /** @param {Scenario} scenario */
  play(scenario) {
    const tools = scenario.tools && toolList(scenario.tools);
    this.#control("PUT", "scenario", textOf({ ...scenario, tools, rules: scenario.rules?.map(plainRule) }));
    return this;
  }

  get requests() {
    return this.#control("GET", "requests");
  }

  /** @returns {MockReport} */
  get report() {
    return this.#control("GET", "report");
  }

  assertDone() {
    this.#needsNone(["failures", "unused", "unmatched"]);
  }

  close() {
    this.#native.close();
    running.delete(this);
    this.#needsNone(["failures"]);
  }

  /** @param {(keyof MockReport)[]} kinds */
  #needsNone(kinds) {
    const report = this.report;
    const lines = kinds.flatMap((kind) => report[kind].map((line) => `${kind}: ${line}`));
    if (lines.length > 0) throw new SchemalectError(`the mock's scenario did not play out:\n${lines.join("\n")}`, []);
  }

  /** @param {string} method @param {string} subject */
  #control(method, subject, body = "") {
    return parse(attempt(() => this.#native.control(method, subject, body)));
  }
}

/** @param {string} target @param {Scenario} scenario @param {{ seed?: number }} options */
function startMock(target, scenario = {}, { seed = 0 } = {}) {
  const mock = new Mock(attempt(() => new native.Mock(target, seed))).play(scenario);
  running.add(mock);
  return mock;
}

module.exports = { startMock };
