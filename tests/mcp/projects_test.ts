import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { join } from "node:path";
import { startMcp } from "../support/product.ts";
import { openScene } from "../support/scene.ts";
import { lacks } from "../support/systems.ts";

const settings = { projectRoots: [{ id: "app", name: "The app", root: "~/app" }], uploadRoots: ["~/out"] };
const files = {
  "~/app/src/main.ts": "\ufeffconst a = 1;\r\n// Needle (a+\r\nconst c = 3;\r\n",
  "~/app/min.js": `${"x".repeat(5000)}needle (a+${"y".repeat(5000)}`,
  "~/app/big.txt": "needle (a+\n".repeat(30_000),
  "~/app/.env": "needle (a+",
  "~/app/.git/config": "needle (a+",
  "~/app/node_modules/x/index.js": "needle (a+",
  "~/app/certs/server.PEM": "needle (a+",
  "~/app/id_ed25519": "needle (a+",
  "~/app/notes.txt": `needle (a+\n-----BEGIN ${"OPENSSH PRIVATE"} KEY-----\n${"b3Bl".repeat(16)}`,
  "~/app-private/plan.txt": "needle (a+",
  "~/out/report.txt": "report",
};

Deno.test("projects are listed", async () => {
  await using mcp = await startMcp({ settings, files });
  assert.deepEqual(await mcp.call("project_list"), { projects: [{ id: "app", name: "The app" }] });
});

Deno.test("a project is searched for plain text, without its secret or oversize files", async () => {
  await using mcp = await startMcp({ settings, files });
  const found = await mcp.call("project_search", { projectId: "app", query: "NEEDLE (a+" });
  assert.deepEqual(found.matches.map(({ file, line }) => `${file}:${line}`), ["min.js:1", "src/main.ts:2"]);
  assert.match(found.matches[0].text, /^…x{50}needle.{0,400}$/);
  assert.deepEqual([found.truncated, found.skippedFiles], [false, 2]);
});

Deno.test("a project's search is paged", async () => {
  await using mcp = await startMcp({ settings, files });
  const page = (offset) => mcp.call("project_search", { projectId: "app", query: "const", limit: 1, offset });
  assert.partialDeepStrictEqual(await page(0), { truncated: true, nextOffset: 1, matches: [{ line: 1 }] });
  assert.partialDeepStrictEqual(await page(1), { truncated: false, matches: [{ line: 3 }] });
});

Deno.test("a project's file is read by lines", async () => {
  await using mcp = await startMcp({ settings, files });
  const read = (input) => mcp.call("project_read_file", { projectId: "app", file: "src/main.ts", ...input });
  assert.partialDeepStrictEqual(await read({ limit: 2 }), {
    text: "const a = 1;\n// Needle (a+",
    totalLines: 3,
    nextLine: 3,
  });
  assert.partialDeepStrictEqual(await read({ startLine: 3 }), { text: "const c = 3;", nextLine: null });
});

Deno.test("dot-files, keys and whatever leaves the root can be neither read nor sent", {
  ignore: lacks("symbolic links"),
}, async () => {
  await using scene = await openScene({ settings, files });
  const { mcp, general, bot } = scene;
  const at = (path) => join(mcp.home.path, path);
  Deno.symlinkSync(at("app-private"), at("app/out-link"));
  Deno.symlinkSync(at("app/.env"), at("app/env-link.txt"));
  Deno.symlinkSync(at("app/src/main.ts"), at("app/main-link.ts"));
  Deno.writeTextFileSync(at("app/token.txt"), `TOKEN=${bot.token}`);
  Deno.writeFileSync(at("app/wide.txt"), Buffer.from(`\ufeff${bot.token}`, "utf16le"));
  const refused = {
    "wide.txt": /bot's token/,
    "credentials.csv": /key files/,
    "secrets.prod.yaml": /key files/,
    "prod.env.local": /key files/,
    ".env": /dot-files/,
    "src/../.git/config": /dot-files/,
    "env-link.txt": /dot-files/,
    "node_modules/x/index.js": /node_modules/,
    "certs/server.PEM": /key files/,
    id_ed25519: /key files/,
    "notes.txt": /private key/,
    "token.txt": /bot's token/,
    "../app-private/plan.txt": /outside/,
    [at("app-private/plan.txt")]: /outside/,
    "out-link/plan.txt": /outside/,
    src: /not a file/,
    "none.txt": /no such file/,
  };
  const send = (file) => ["discord_send_message", { channelId: general.id, files: [file] }];
  for (const [file, why] of Object.entries(refused)) {
    assert.match((await mcp.failure("project_read_file", { projectId: "app", file })).message, why, file);
    assert.match((await mcp.failure(...send({ projectId: "app", path: file }))).message, why, file);
  }
  assert.deepEqual((await mcp.call("project_search", { projectId: "app", query: "TOKEN" })).matches, []);
  assert.match((await mcp.failure(...send({ path: "report.txt" }))).message, /give its full path, or projectId/);
  assert.deepEqual(general.messages, []);

  for (const path of ["app/main-link.ts", "out/report.txt"]) await mcp.call(...send({ path: at(path) }));
  assert.deepEqual(general.messages.map(({ files }) => files[0].filename), ["main-link.ts", "report.txt"]);
});

Deno.test("with no projects, no project tool is listed", async () => {
  await using none = await startMcp();
  assert.ok(!(await none.client.listTools()).tools.some(({ name }) => name.startsWith("project_")));
});
