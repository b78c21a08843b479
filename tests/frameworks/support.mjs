// What the frameworks' tests share: a schema that every provider finds fault with, and the mocks.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { after } from "node:test";

import { compile } from "schemalect";
import { z } from "zod";

const circle = z.object({ kind: z.literal("circle"), radius: z.number() });
const label = z.object({ kind: z.literal("label"), text: z.string() });
export const Plan = z.object({
  seats: z.record(z.string(), z.number().int()),
  corner: z.tuple([z.number(), z.string()]),
  shape: z.discriminatedUnion("kind", [circle, label]),
  note: z.string().optional(),
});

export const PLANS = [
  { seats: { hall: 80, "roof top": 12 }, corner: [1.5, "north"], shape: { kind: "circle", radius: 2 } },
  { seats: { cellar: 3 }, corner: [0, "south"], shape: { kind: "label", text: "§".repeat(1000) }, note: "Cold" },
];

/** Starts `schemalect` with these arguments until the tests end, and gives its URL. */
export async function serve(...words) {
  const child = spawn("node_modules/schemalect/lib/command.js", words, { stdio: ["ignore", "pipe", "inherit"] });
  after(() => child.kill());
  const [url] = await once(createInterface(child.stdout), "line");
  return url;
}

export const mockOf = (target) => serve("mock", "--target", target, "--pause", "0");

/** The mock writes this value only if the schema that it was sent lets it. */
export function dictating(plan, target, use) {
  return `<repeat>${JSON.stringify(compile(Plan, target, { use }).encode(plan))}</repeat>`;
}

export const askingFor = (plan, target) => `Call \`plan\` with ${dictating(plan, target, "tool")}`;

/** The last request that a mock got, as text without its prompts. */
export async function lastRequest(url) {
  const requests = await (await fetch(`${url}/_mock/requests`)).json();
  return JSON.stringify(requests.at(-1).body).replaceAll(/<repeat>.*?<\/repeat>/g, "").replaceAll("\\", "");
}

/** The earlier calls reached the provider in its own shape. */
export async function assertHistoryEncoded(url, target) {
  const wire = compile(Plan, target, { use: "tool" }).encode(PLANS[0]);
  assert.ok((await lastRequest(url)).includes(JSON.stringify(wire)));
}

/** The mock sends 12 characters at a time. */
export function assertLongFieldStreamed(pieces) {
  const count = pieces.filter((piece) => piece.includes("§")).length;
  assert.ok(Math.abs(count - 1000 / 12) < 8, `it came in ${count} pieces`);
}
