// The official MCP client, through the proxy, to two public servers. SCHEMALECT names the binary.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const binary = process.env.SCHEMALECT;
const script = (name) => fileURLToPath(new URL(`node_modules/@modelcontextprotocol/server-${name}/dist/index.js`, import.meta.url));
const run = (args, input) => spawnSync(binary, args, { input, encoding: "utf8" });

/** Connects through the proxy. `received` gives the calls that reached the server. */
async function connect(context, server, options) {
  const folder = mkdtempSync(join(tmpdir(), "schemalect-"));
  const tap = join(folder, "received.jsonl");
  const args = ["proxy", ...options, "--", "sh", "-c", 'tee "$0" | node "$1"', tap, script(server)];
  const env = { PATH: process.env.PATH, MEMORY_FILE_PATH: join(folder, "memory.jsonl") };
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ command: binary, args, env, stderr: "ignore" }));
  context.after(() => client.close());
  const messages = () => readFileSync(tap, "utf8").trim().split("\n").map((line) => JSON.parse(line));
  const received = async () => (await client.ping(), await sleep(50), messages().filter((own) => own.method === "tools/call").map((own) => own.params));
  return { client, received };
}

for (const server of ["memory", "everything"]) {
  for (const [target, strict] of [["openai", true], ["gemini-openapi", false], ["anthropic", false]]) {
    test(`the tools of ${server} pass check for ${target}`, async (context) => {
      const { client } = await connect(context, server, ["--target", target, ...(strict ? ["--strict"] : [])]);
      const { tools } = await client.listTools();
      const check = run(["check", "-", "--target", target, ...(strict ? [] : ["--no-strict"])], JSON.stringify(tools));
      assert.ok(tools.length > 5 && check.status === 0, check.stdout);
    });
  }
}

for (const options of [["--target", "openai", "--strict"], ["--target", "gemini"]]) {
  test(`nulls and invalid arguments never reach the server with ${options}`, async (context) => {
    const { client, received } = await connect(context, "everything", options);
    const name = "get-annotated-message";
    const [good, bad] = [{ messageType: "success", includeImage: null }, { messageType: "urgent" }];
    assert.ok(!(await client.callTool({ name, arguments: good })).isError);
    const refused = await client.callTool({ name, arguments: bad });
    assert.ok(refused.isError && refused.content[0].text.includes("/messageType"));
    assert.deepEqual(await received(), [{ name, arguments: { messageType: "success" } }]);
  });
}

test("results, prompts, resources and progress pass through", async (context) => {
  const { client } = await connect(context, "everything", ["--target", "openai"]);
  const steps = [];
  const call = { name: "trigger-long-running-operation", arguments: { duration: 0.3, steps: 3 } };
  await client.callTool(call, undefined, { onprogress: ({ progress }) => steps.push(progress) });
  assert.deepEqual(steps.slice(0, 2), [1, 2]);
  assert.ok((await client.listPrompts()).prompts.length > 0 && (await client.listResources()).resources.length > 0);

  const memory = (await connect(context, "memory", ["--target", "openai", "--strict"])).client;
  const entities = [{ name: "Tern", entityType: "boat", observations: [] }];
  await memory.callTool({ name: "create_entities", arguments: { entities } });
  assert.deepEqual((await memory.callTool({ name: "read_graph" })).structuredContent.entities, entities);
});

for (const [how, stop] of [["its input closes", (proxy) => proxy.stdin.end()], ["it is told to stop", (proxy) => proxy.kill()]]) {
  test(`no process is left when ${how}`, async () => {
    const proxy = spawn(binary, ["proxy", "--target", "openai", "--", "sh", "-c", "sleep 600 & echo $!; wait"]);
    const grandchild = String((await once(proxy.stdout, "data"))[0]).trim();
    stop(proxy);
    await once(proxy, "exit");
    assert.match(spawnSync("ps", ["-o", "stat=", "-p", grandchild], { encoding: "utf8" }).stdout, /^\s*(Z.*\s*)?$/);
  });
}

test("the proxy ends with its server", async () => {
  const proxy = spawn(binary, ["proxy", "--target", "openai", "--", "sh", "-c", "exit 3"]);
  assert.deepEqual(await once(proxy, "exit"), [1, null]);
});

test("--mcp lists the tools of a server on stdio", () => {
  const report = JSON.parse(run(["verify", "--mcp", `node '${script("memory")}'`, "--target", "openai", "--format", "json"]).stdout);
  assert.ok(report.failed === 0 && report.cells.some((cell) => cell.tool === "read_graph"));
});

for (const era of ["modern", "legacy"]) {
  test(`--mcp lists every page of a ${era} server over HTTP`, async (context) => {
    const page = (name, nextCursor) => ({ resultType: "complete", ttlMs: 0, cacheScope: "private", tools: [{ name, inputSchema: { type: "object" } }], nextCursor });
    const capabilities = { tools: {} };
    const answers = {
      "server/discover": () => era === "modern" && { resultType: "complete", supportedVersions: ["2026-07-28"], capabilities, ttlMs: 0, cacheScope: "private" },
      initialize: () => era === "legacy" && { protocolVersion: "2025-11-25", capabilities, serverInfo: { name: "pages", version: "1" } },
      "tools/list": (params) => (params?.cursor === "" ? page("second") : page("first", "")),
    };
    const server = createServer(async (request, response) => {
      const { id, method, params } = JSON.parse((await request.toArray()).join("") || "{}");
      if (id === undefined) return response.writeHead(request.method === "POST" ? 202 : 405).end();
      const result = answers[method]?.(params);
      const body = result ? { result } : { error: { code: -32601, message: "Method not found" } };
      response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ jsonrpc: "2.0", id, ...body }));
    }).listen(0, "127.0.0.1");
    context.after(() => server.close());
    await once(server, "listening");
    const check = spawn(binary, ["check", "--mcp", `http://127.0.0.1:${server.address().port}/mcp`, "--format", "json"], { stdio: ["ignore", "pipe", "inherit"] });
    assert.deepEqual(JSON.parse(Buffer.concat(await check.stdout.toArray())).schemas.map((own) => own.tool), ["first", "second"]);
  });
}

test("a named server gets its headers and its session, and may answer with events", async (context) => {
  const server = createServer(async (request, response) => {
    const { id, method } = JSON.parse((await request.toArray()).join("") || "{}");
    if (request.headers.authorization !== "Bearer hunter2") return response.writeHead(401).end();
    if (method !== "initialize" && request.headers["mcp-session-id"] !== "s1") return response.writeHead(400).end();
    if (id === undefined) return response.writeHead(202).end();
    const result = method === "initialize" ? { protocolVersion: "2025-11-25" } : { tools: [{ name: "find" }] };
    // The stream stays open after the answer.
    response.writeHead(200, { "content-type": "text/event-stream", "mcp-session-id": "s1" });
    response.write(`id: 0\ndata:\n\ndata: {"jsonrpc":"2.0","method":"notifications/message"}\n\ndata: ${JSON.stringify({ jsonrpc: "2.0", id, result })}\n\n`);
  }).listen(0, "127.0.0.1");
  context.after(() => (server.closeAllConnections(), server.close()));
  await once(server, "listening");
  const cwd = mkdtempSync(join(tmpdir(), "schemalect-"));
  writeFileSync(join(cwd, "schemalect.toml"), `[mcp.docs]\nurl = "http://127.0.0.1:${server.address().port}"\nheaders = { Authorization = "Bearer \${TOKEN}" }`);
  const list = async (TOKEN) => {
    const tools = spawn(binary, ["tools", "--mcp", "docs"], { cwd, env: { TOKEN } });
    return (await Promise.all([tools.stdout.toArray(), tools.stderr.toArray()])).flat().join("");
  };
  assert.deepEqual(JSON.parse(await list("hunter2")), { tools: [{ name: "find" }] });
  assert.match(await list("wrong"), /docs: .*401/);
});

test("--mcp lists the tools of the official server over HTTP", async (context) => {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await new Promise((resolve) => probe.close(resolve));
  const server = spawn("node", [script("everything"), "streamableHttp"], { env: { ...process.env, PORT: port } });
  context.after(() => server.kill());
  for await (const chunk of server.stderr.iterator({ destroyOnReturn: false })) if (String(chunk).includes(port)) break;
  assert.ok(JSON.parse(run(["tools", "--mcp", `http://127.0.0.1:${port}/mcp`]).stdout).tools.some((tool) => tool.name === "echo"));
});
