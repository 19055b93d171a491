import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { dirname, join, relative } from "node:path";

const ROOT = dirname(import.meta.dirname);
const LEVELS = { cli: 0, nova: 1, mcp: 2, agents: 2, archive: 3, gateway: 4, media: 4, host: 5 };

/** What a file imports at all, or with `eager` only what loads along with it. */
function importsOf(file, { eager = false } = {}) {
  const pattern = eager ? /^import (?!type)[^;]*? from "([^"]+)"/gm : /(?: from |import\()"([^"]+)"/g;
  return [...Deno.readTextFileSync(join(ROOT, file)).matchAll(pattern)]
    .map(([, target]) => target.startsWith(".") ? relative(ROOT, join(ROOT, dirname(file), target)) : target);
}

function loadedBy(entry) {
  const loaded = new Set([entry]);
  for (const file of loaded) {
    if (file.endsWith(".ts")) importsOf(file, { eager: true }).forEach((one) => loaded.add(one));
  }
  return [...loaded];
}

Deno.test("imports point down the layers, and never between gateway and media", () => {
  const files = globSync(`{${Object.keys(LEVELS)}}/**/*.{ts,tsx}`, { cwd: ROOT });
  assert.ok(files.includes("gateway/bot.ts"));
  const layer = (path) => path.split("/")[0];
  const wrong = files.flatMap((file) =>
    importsOf(file).filter((target) => /\.tsx?$/.test(target) && layer(target) !== layer(file))
      .filter((target) => !(LEVELS[layer(target)] > LEVELS[layer(file)])).map((target) => `${file} imports ${target}`)
  );
  assert.deepEqual(wrong, []);
});

Deno.test("the launcher loads no Discord, MCP or media code", () => {
  const loaded = ["main.ts", "cli/program.ts", "host/sandbox/broker.ts"].flatMap(loadedBy);
  assert.ok(loaded.includes("host/sandbox/launcher.ts"));
  assert.deepEqual(
    loaded.filter((name) => /^(archive|gateway|mcp|media|nova)\/|discord|modelcontext|image|pdf/.test(name)),
    [],
  );
});

Deno.test("the MCP server lists its tools without loading them", () => {
  const loaded = loadedBy("cli/workers/mcp.ts");
  assert.ok(loaded.includes("mcp/tool_list.json"));
  assert.deepEqual(loaded.filter((name) => /^(archive|gateway|media|mcp\/tools)\/|discord/.test(name)), []);
});

Deno.test("the listener loads the dashboard's server only when it is on", () => {
  const loaded = loadedBy("cli/workers/listen.ts");
  assert.ok(loaded.includes("nova/features/dashboard/feature.ts"));
  assert.deepEqual(loaded.filter((name) => /hono|\.tsx$/.test(name)), []);
});
