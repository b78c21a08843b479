import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { assertCompatible, assertSnapshot } from "schemalect";
import { expect, test, vi } from "vitest";
import * as z from "zod";

const Released = z.object({ title: z.string() });
const Ticket = z.object({ title: z.string(), rank: z.int() });

test("a break fails", () => {
  assertCompatible(Ticket, Released);
  expect(() => assertCompatible(Released, Ticket)).toThrow("the required property `rank` was added");
});

test("a snapshot is written only when asked", () => {
  const file = join(mkdtempSync(join(tmpdir(), "schemalect-")), "ticket.snap.json");
  expect(() => assertSnapshot(file, Released, "openai")).toThrow("SCHEMALECT_UPDATE=1");
  vi.stubEnv("SCHEMALECT_UPDATE", "1");
  assertSnapshot(file, Released, "openai");
  vi.unstubAllEnvs();
  assertSnapshot(file, Released, "openai");
  expect(() => assertSnapshot(file, Ticket, "openai")).toThrow("rank");
});
