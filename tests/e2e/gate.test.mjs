// The gate on real inputs. SCHEMALECT names the binary, and OPENAPI the folder of the documents that .ci/run unpacks.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

const TARGETS = ["openai", "anthropic", "gemini", "gemini-openapi"];
const SCREEN_LINES = 24;
const run = (args, options) => spawnSync(process.env.SCHEMALECT, args, { encoding: "utf8", maxBuffer: 1 << 30, ...options });

for (const [name, operations] of [["github.json", 1234], ["readme.yaml", 54], ["notion.json", 24]]) {
  const path = join(process.env.OPENAPI, name);
  for (const target of TARGETS) {
    test(`each operation of ${name} is taken by ${target}, and makes the round trip`, () => {
      const normalized = run(["normalize", path, "--target", target]);
      assert.equal(normalized.status, 0, normalized.stderr);
      // No request would hold them all.
      const checked = run(["check", "-", "--target", target, "--allow", "tool-count", "--format", "json"], { input: normalized.stdout });
      const { errors, schemas } = JSON.parse(checked.stdout);
      assert.deepEqual([errors, schemas.length], [0, operations]);
      const { passed, failed } = JSON.parse(run(["verify", path, "--target", target, "--format", "json"]).stdout);
      assert.deepEqual([passed, failed], [2 * operations, 0]);
    });
  }
}

test("the upgrade of a real server has its breaks on one screen, and a small snapshot change", (context) => {
  const cwd = mkdtempSync(join(tmpdir(), "schemalect-"));
  const git = (...args) => execFileSync("git", args, { cwd, encoding: "utf8", maxBuffer: 1 << 30 });
  const use = (version) => {
    const script = fileURLToPath(new URL(`node_modules/notion-${version}/bin/cli.mjs`, import.meta.url));
    const settings = `targets = ["openai", "anthropic", "gemini"]\n[mcp.notion]\ncommand = "node"\nargs = [${JSON.stringify(script)}]`;
    writeFileSync(join(cwd, "schemalect.toml"), settings);
    writeFileSync(join(cwd, "tools.txt"), run(["tools", "--mcp", "notion"], { cwd }).stdout);
    assert.equal(run(["snapshot", "--update"], { cwd }).status, 0);
  };
  use("old");
  git("init", "-q");
  git("add", "-A");
  git("-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "old");
  use("new");

  const { status, stdout } = run(["diff", "--against", "HEAD"], { cwd });
  const breaks = stdout.split(/\n(?=\S)/)[0];
  assert.equal(status, 1);
  assert.match(breaks, /^Breaks\n[^]*API-post-search#[^]*API-post-database-query.*: removed/);
  assert.ok(breaks.split("\n").length <= SCREEN_LINES, breaks);
  const changedLines = (path) => git("diff", "--numstat", path).split("\t", 2).reduce((sum, count) => sum + Number(count), 0);
  const [snapshot, tools] = [changedLines("schema-snapshots"), changedLines("tools.txt")];
  context.diagnostic(`${breaks.split("\n").length} lines of breaks; ${snapshot} lines of the snapshot changed, and ${tools} of the tools`);
  assert.ok(snapshot > 0 && snapshot <= 2 * tools);
});
