// The rules for what may import what. Type-only and dynamic imports count, unless a test says "loads".
import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { dirname, join, relative } from "node:path/posix";

const ROOT = dirname(import.meta.dirname.replaceAll("\\", "/"));
/** A layer may import only those with a higher number. */
const LAYERS = { cli: 0, nova: 1, mcp: 2, agents: 2, archive: 3, gateway: 4, media: 4, call: 4, host: 5 };
const FILES = globSync(`{${Object.keys(LAYERS)}}/**/*.{ts,tsx}`, { cwd: ROOT }).map((file) =>
  file.replaceAll("\\", "/")
);
const FEATURES = [...Deno.readDirSync(`${ROOT}/nova/features`)].filter((entry) => entry.isDirectory).map(({ name }) =>
  name
);

const read = (file) => Deno.readTextFileSync(join(ROOT, file));
const layerOf = (file) => file.split("/")[0];
const featureOf = (file) => /^nova\/features\/([^/]+)\//.exec(file)?.[1];

/** What a file imports at all, or with `eager` only what loads along with it. */
function importsOf(file, { eager = false } = {}) {
  const pattern = eager
    ? /^(?:import|export) (?!type)[^;]*? from "([^"]+)"/gm
    : /(?: from |import\(|^import )"([^"]+)"/gm;
  return [...read(file).matchAll(pattern)]
    .map(([, target]) => target.startsWith(".") ? relative(ROOT, join(ROOT, dirname(file), target)) : target);
}

const IMPORTS = FILES.flatMap((file) =>
  importsOf(file).filter((one) => FILES.includes(one)).map((target) => ({ file, target }))
);

function assertNoImport(isWrong) {
  assert.ok(IMPORTS.length > 1000, "the source was not found");
  assert.deepEqual(IMPORTS.filter(isWrong).map(({ file, target }) => `${file} imports ${target}`), []);
}

function loadedBy(...entries) {
  const loaded = new Set(entries);
  for (const file of loaded) {
    if (/\.tsx?$/.test(file)) importsOf(file, { eager: true }).forEach((one) => loaded.add(one));
  }
  return [...loaded];
}

Deno.test("imports point down the layers, and never across", () => {
  assertNoImport(({ file, target }) =>
    layerOf(file) !== layerOf(target) && LAYERS[layerOf(target)] <= LAYERS[layerOf(file)]
  );
});

Deno.test("the agents know nothing of Discord: they import only the host", () => {
  assertNoImport(({ file, target }) => layerOf(file) === "agents" && !/^(agents|host)\//.test(target));
});

Deno.test("code outside the agents imports only their mod.ts", () => {
  assertNoImport(({ file, target }) =>
    layerOf(file) !== "agents" && layerOf(target) === "agents" && target !== "agents/mod.ts"
  );
});

Deno.test("of the listener, the API, the core and each feature import only themselves and the API", () => {
  const partOf = (file) => /^nova\/(api|core|features\/[^/]+)\//.exec(file)?.[1];
  assertNoImport(({ file, target }) =>
    partOf(file) && layerOf(target) === "nova" && ![partOf(file), "api"].includes(partOf(target))
  );
});

Deno.test("the list of features names each folder's manifest", () => {
  assert.deepEqual(
    importsOf("nova/features/list.ts").sort(),
    FEATURES.map((name) => `nova/features/${name}/manifest.ts`).sort(),
  );
});

Deno.test("each manifest has its folder's name", async () => {
  const { MANIFESTS } = await import("../nova/launch/manifests.ts");
  assert.deepEqual(MANIFESTS.map(({ name }) => name).sort(), FEATURES.toSorted());
});

Deno.test("no two folders import each other, however indirectly", () => {
  const imported = Map.groupBy(
    IMPORTS.filter(({ file, target }) => dirname(file) !== dirname(target)),
    ({ file }) => dirname(file),
  );
  const circles = [...imported.keys()].flatMap((start) => {
    const paths = new Map([[start, start]]);
    for (const [folder, path] of paths) {
      for (const { target } of imported.get(folder) ?? []) {
        if (dirname(target) === start) return [`${path} → ${start}`];
        if (!paths.has(dirname(target))) paths.set(dirname(target), `${path} → ${dirname(target)}`);
      }
    }
    return [];
  });
  assert.deepEqual(circles, []);
});

Deno.test("only a feature itself uses the tables that its migrations make", async () => {
  const { MANIFESTS } = await import("../nova/launch/manifests.ts");
  const owners = MANIFESTS.flatMap(({ name, migrations = [] }) =>
    [...migrations.join().matchAll(/CREATE TABLE (?:IF NOT EXISTS )?(\w+)/g)].map(([, table]) => ({ name, table }))
  );
  assert.ok(owners.length > 10);
  const uses = FILES.filter((file) => layerOf(file) === "nova").flatMap((file) =>
    owners.filter(({ name, table }) =>
      featureOf(file) !== name && new RegExp(`(FROM|INTO|UPDATE|records\\(") ?${table}\\b`).test(read(file))
    )
      .map(({ table }) => `${file} uses ${table}`)
  );
  assert.deepEqual(uses, []);
});

Deno.test("a manifest loads nothing of the layers between the listener and the host, and not zod's full API", () => {
  const loaded = loadedBy("nova/launch/manifests.ts");
  assert.ok(loaded.includes("nova/features/dashboard/manifest.ts"));
  assert.deepEqual(loaded.filter((name) => /^(agents|archive|gateway|mcp|media)\/|^zod$|discord|hono/.test(name)), []);
});

Deno.test("the launcher loads no Discord, MCP or media code", () => {
  const loaded = loadedBy("main.ts", "cli/program.ts", "host/sandbox/broker.ts");
  assert.ok(loaded.includes("host/sandbox/launcher.ts"));
  assert.deepEqual(
    loaded.filter((name) =>
      /^(agents|archive|gateway|mcp|media|nova\/core)\/|discord|modelcontext|image|pdf/.test(name)
    ),
    [],
  );
});

Deno.test("mcp starts without loading anything of the listener", () => {
  const loaded = loadedBy("main.ts", "cli/workers/mcp.ts");
  assert.ok(loaded.includes("mcp/server.ts"));
  assert.deepEqual(loaded.filter((name) => /^(nova|agents)\//.test(name)), []);
});

Deno.test("MCP on standard input and output loads nothing that serves HTTP", () => {
  const forHttp = (entry) => loadedBy(entry).filter((name) => /^mcp\/http\/|@modelcontextprotocol\/server/.test(name));
  assert.ok(forHttp("cli/workers/mcp_http.ts").some((name) => name.includes("@modelcontextprotocol/server")));
  assert.deepEqual(forHttp("cli/workers/mcp.ts"), []);
});

Deno.test("the MCP server lists its tools without loading them", () => {
  const loaded = loadedBy("cli/workers/mcp.ts");
  assert.ok(loaded.includes("mcp/tool_list.json"));
  assert.deepEqual(loaded.filter((name) => /^(archive|gateway|media|mcp\/tools)\/|discord/.test(name)), []);
});

Deno.test("mcp lists its tools without loading the MCP SDK or any of Node's modules", () => {
  const loaded = loadedBy("main.ts", "cli/workers/mcp.ts");
  assert.ok(loaded.includes("zod/mini"));
  assert.deepEqual(loaded.filter((name) => /^node:|modelcontext/.test(name)), []);
});

Deno.test("a read loads neither the other tools nor the slow modules that host/lazy_node.ts stands in for", () => {
  const loaded = loadedBy("mcp/runner.ts", "nova/launch/configuration.ts");
  assert.ok(loaded.includes("mcp/tools/history.ts"));
  assert.deepEqual(loaded.filter((name) => /^node:(crypto|fs|vm)$|^mcp\/catalogue/.test(name)), []);
});

Deno.test("the listener loads no feature's code until that feature is found to be on", () => {
  const loaded = loadedBy("cli/workers/listen.ts");
  assert.ok(loaded.includes("nova/core/runtime/listener.ts"));
  assert.deepEqual(
    loaded.filter((name) =>
      featureOf(name) && !/(manifest|phrases\/list|plan|saved_login|setting_labels|settings|tables)\.ts$/.test(name)
    ),
    [],
  );
});

Deno.test("only a call's own process loads the libraries for voice", () => {
  const librariesOf = (...entries) => loadedBy(...entries).filter((name) => /discordjs\/voice|libopus/.test(name));
  assert.equal(librariesOf("call/serve.ts").length, 2);
  const others = ["main.ts", "cli/workers/mcp.ts", "cli/workers/listen.ts", "nova/features/voice/feature.ts"];
  assert.deepEqual(librariesOf(...others), []);
});

Deno.test("memory loads nothing of search by meaning but its tables", () => {
  assert.deepEqual(loadedBy("nova/features/memory/feature.ts").filter((name) => /vectors\/|^openai/.test(name)), [
    "nova/features/memory/vectors/tables.ts",
  ]);
});

Deno.test("the reports of usage are loaded only when one is asked for", () => {
  const loaded = loadedBy("nova/features/usage/feature.ts", "nova/features/usage/dashboard.ts");
  assert.deepEqual(loaded.filter(featureOf).map((name) => name.split("/").at(-1)).sort(), [
    "dashboard.ts",
    "feature.ts",
    "record_names.ts",
  ]);
});

Deno.test("only the dashboard loads pages", () => {
  const loaded = loadedBy(
    ...FEATURES.filter((name) => name !== "dashboard").map((name) => `nova/features/${name}/feature.ts`),
  );
  assert.deepEqual(loaded.filter((name) => /hono|\.tsx$/.test(name)), []);
});
