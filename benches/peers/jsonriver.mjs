// usage: jsonriver.mjs FILE
// Parses FILE in 16-byte chunks, touching each partial value, and prints the best of 5 in seconds.
import { readFileSync } from "node:fs";
import { parse } from "jsonriver";

const bytes = readFileSync(process.argv[2]);
const decoder = new TextDecoder();
const chunks = [];
for (let at = 0; at < bytes.length; at += 16) {
  chunks.push(decoder.decode(bytes.subarray(at, at + 16), { stream: true }));
}

async function* stream() {
  for (const chunk of chunks) yield chunk;
}

let best = Infinity;
for (let run = 0; run < 5; run++) {
  const start = performance.now();
  let touched = 0;
  for await (const partial of parse(stream())) touched += partial?.length ?? 1;
  best = Math.min(best, performance.now() - start);
  if (!touched) throw new Error("no partial value");
}
console.log(best / 1000);
