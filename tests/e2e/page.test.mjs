// The report page in headless Chromium. SCHEMALECT names the binary.
import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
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

async function open(args, options = {}) {
  const run = spawnSync(process.env.SCHEMALECT, [...args, "--format", "html"], { cwd: folder, encoding: "utf8", maxBuffer: 1 << 28 });
  const page = await browser.newPage(options);
  page.on("pageerror", (error) => assert.fail(error));
  page.on("request", (request) => assert.ok(request.isNavigationRequest(), `the page fetched ${request.url()}`));
  writeFileSync(join(folder, "page.html"), run.stdout);
  await page.goto(pathToFileURL(join(folder, "page.html")).href);
  return page;
}

function write(name, value) {
  writeFileSync(join(folder, name), JSON.stringify(value));
  return name;
}

const cell = (page, row, column) => page.locator("tbody tr", { hasText: row }).getByRole("button", { name: new RegExp(`^${column}:`) });
const long = Object.fromEntries(Array.from({ length: 80 }, (_, index) => [`p${index}`, { type: "string" }]));
const strictTool = (name, properties) => ({ name, strict: true, input_schema: { type: "object", properties, required: Object.keys(properties), additionalProperties: false } });
const TOOLS = [strictTool("bounded", { ...long, last: { type: "integer", minimum: 1 } }), strictTool("plain", long)];

test("500 tools can be filtered, and opened by keyboard", async () => {
  const page = await open(["check", tools("many.json", 500, "string")]);
  assert.equal(await page.locator("tbody tr").count(), 500);
  await page.keyboard.press("Tab");
  await page.keyboard.type("tool_49");
  assert.equal(await page.locator("tbody tr:visible").count(), 11);
  for (const key of ["Tab", "Tab", "Tab", "Tab", "ArrowDown", "ArrowRight", "Enter"]) await page.keyboard.press(key);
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
  const paper = async (scheme) => (await open(["check", tools("a.json", 1, "string")], { colorScheme: scheme })).evaluate("getComputedStyle(document.body).backgroundColor");
  assert.deepEqual([await paper("light"), await paper("dark")], ["rgb(255, 255, 255)", "rgb(21, 24, 28)"]);
});

test("what cannot be read is on the page", async () => {
  writeFileSync(join(folder, "cut.json"), '{"type": ');
  const page = await open(["check", write("tools.json", TOOLS), "cut.json", "-t", "openai"]);
  assert.match(await page.textContent("#unreadable"), /cut\.json/);
  assert.match(await page.textContent("header p"), /1 input could not be read/);
});

test("rows are counted by fault, and filtered by fault and provider", async () => {
  const page = await open(["check", write("tools.json", TOOLS), "-t", "openai,anthropic"]);
  await page.click("#tallies summary");
  await page.getByRole("button", { name: "minimum: 1" }).click();
  assert.deepEqual(await page.locator("tbody th:visible").allTextContents(), ["tools.json: bounded"]);
  await page.selectOption("#column", "openai");
  assert.deepEqual([await page.locator("thead th:visible").count(), await page.locator("tbody tr:visible").count()], [2, 0]);
});

test("a cell states its result, has a link, leads to its lines and can be copied", async () => {
  const page = await open(["check", write("tools.json", TOOLS), "-t", "openai,anthropic"], { permissions: ["clipboard-read", "clipboard-write"] });
  assert.equal(await page.textContent("#result"), "✕ anthropic: fails.");
  await page.getByRole("button", { name: "Show line" }).first().click();
  assert.match(await page.evaluate("document.activeElement.textContent"), /"minimum": 1/);
  assert.ok((await page.evaluate("detail.scrollTop")) > 0);

  await cell(page, "plain", "openai").click();
  assert.equal(await page.evaluate("detail.scrollTop"), 0);
  await page.locator("#beside-side button").click();
  assert.deepEqual(JSON.parse(await page.evaluate("navigator.clipboard.readText()")), TOOLS[1].input_schema);
  await page.reload();
  assert.equal(await page.textContent("#heading"), "tools.json: plain at openai");
});

test("a diff has the old version on the left, whole examples, and no tick for a refusal", async () => {
  const changed = [strictTool("bounded", { ...long, last: { type: "integer", minimum: 5 } })];
  const page = await open(["diff", write("old.json", TOOLS.slice(0, 1)), write("new.json", changed), "-t", "anthropic"]);
  assert.match(await page.textContent("#notes"), /"p0":.*"p40":.*"last":1/);
  const left = async (id) => (await page.locator(id).boundingBox()).x;
  assert.ok((await left("#beside")) < (await left("#original")));
  assert.equal(await page.textContent("#beside-heading"), "Before");
  assert.equal(await cell(page, "bounded", "anthropic").textContent(), "!");
});

test("on a phone the names of the rows stay in sight", async () => {
  const page = await open(["check", write("tools.json", TOOLS)], { viewport: { width: 360, height: 640 } });
  await page.locator("tbody tr").first().getByRole("button").last().click();
  assert.ok((await page.evaluate("document.querySelector('.matrix').scrollLeft")) > 0);
  assert.equal((await page.locator("tbody th").first().boundingBox()).x, 0);
  assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 360);
});

test("the page of a live run lists the checks", async (context) => {
  const mock = spawn(process.env.SCHEMALECT, ["mock", "--target", "vllm", "--fault", "fenced"]);
  context.after(() => mock.kill());
  const url = String((await once(mock.stdout, "data"))[0]).trim();
  const page = await open(["verify", "--live", "--target", "vllm", "--model", "m", "--base-url", url, "--flow", "generate"]);
  const checks = await page.locator("#tallies li").allTextContents();
  assert.match(checks[0], /^bare-json: [1-9]\d* \S/);
  assert.ok(checks.some((check) => check.startsWith("status: 0 ")));
});
