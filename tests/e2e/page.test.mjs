// The report page in headless Chromium. SCHEMALECT names the binary.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { chromium } from "playwright-core";

const HOSTILE = '</script><img src=x onerror="document.title=1">';
const folder = mkdtempSync(join(tmpdir(), "schemalect-"));
const browser = await chromium.launch({
  executablePath: execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
  args: ["--disable-background-networking", "--disable-component-update"],
});
after(() => browser.close());

function tools(name, count, type) {
  const inputSchema = { type: "object", properties: { [HOSTILE]: { type, description: HOSTILE } } };
  const list = Array.from({ length: count }, (_, index) => ({ name: index ? `tool_${index}` : HOSTILE, inputSchema }));
  writeFileSync(join(folder, name), JSON.stringify(list));
  return name;
}

async function open(args, colorScheme = "light") {
  const run = spawnSync(process.env.SCHEMALECT, [...args, "--format", "html"], { cwd: folder, encoding: "utf8", maxBuffer: 1 << 28 });
  const page = await browser.newPage({ colorScheme });
  page.on("pageerror", (error) => assert.fail(error));
  page.on("request", (request) => assert.fail(`the page fetched ${request.url()}`));
  await page.setContent(run.stdout);
  return page;
}

test("500 tools can be filtered, and opened by keyboard", async () => {
  const page = await open(["check", tools("many.json", 500, "string")]);
  assert.equal(await page.locator("tbody tr").count(), 500);
  await page.keyboard.press("Tab");
  await page.keyboard.type("tool_49");
  assert.equal(await page.locator("tbody tr:visible").count(), 11);
  for (const key of ["Tab", "Tab", "ArrowDown", "ArrowRight", "Enter"]) await page.keyboard.press(key);
  assert.equal(await page.textContent("#heading"), "many.json: tool_490 at anthropic");
  assert.match(await page.textContent("#notes"), /carried the name travels as/);
  assert.ok((await page.locator("#original mark").count()) > 0 && (await page.locator("#beside mark").count()) > 0);
});

for (const args of [["check", "a.json"], ["verify", "a.json", "-t", "openai"], ["diff", "a.json", "b.json", "-t", "openai"]]) {
  test(`users' text stays text in the page of ${args[0]}`, async () => {
    tools("a.json", 1, "string");
    tools("b.json", 1, "integer");
    const page = await open(args);
    await page.locator("tbody button").last().click();
    assert.ok((await page.textContent("#heading")).includes(HOSTILE));
    assert.equal(await page.locator("img").count(), 0);
  });
}

test("the page follows the colour scheme", async () => {
  const paper = async (scheme) => (await open(["check", tools("a.json", 1, "string")], scheme)).evaluate("getComputedStyle(document.body).backgroundColor");
  assert.deepEqual([await paper("light"), await paper("dark")], ["rgb(255, 255, 255)", "rgb(21, 24, 28)"]);
});
