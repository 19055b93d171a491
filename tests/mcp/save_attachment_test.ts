import assert from "node:assert/strict";
import { basename, join } from "node:path";
import { streamDownload } from "../../gateway/rest/download.ts";
import { safeFileName } from "../../host/file_name.ts";
import { saveDownload } from "../../host/save_download.ts";
import { makeHome, runCliInProcess, startMcp } from "../support/product.ts";
import { openScene } from "../support/scene.ts";
import { lacks } from "../support/systems.ts";

const SAVE = "discord_save_attachment";
const settings = { downloadRoot: "~/in" };

async function openWithRoot(files) {
  const scene = await openScene({ settings, files });
  const folder = join(scene.mcp.home.path, "in");
  return Object.assign(scene, {
    folder,
    attach: (...files) => scene.general.post(scene.alice, "", { files }),
    read: (name) => Deno.readTextFileSync(join(folder, name)),
    names: () => Array.from(Deno.readDirSync(folder), ({ name }) => name).sort(),
  });
}

Deno.test("a hostile or reserved name becomes a plain one", () => {
  const cases = [
    ["report 2026 (final).pdf", "report 2026 (final).pdf"],
    ["résumé 日本.txt", "résumé 日本.txt"],
    ["../../.bashrc", "_._.._.bashrc"],
    ["C:\\Windows\\a.dll", "C__Windows_a.dll"],
    ["a.txt:stream", "a.txt_stream"],
    [" .mcp.json", "_mcp.json"],
    ["-rf", "_rf"],
    ["..", "_"],
    ["", "file"],
    ["a.exe. .", "a.exe"],
    ["photo\u202egnp.exe", "photo_gnp.exe"],
    ["a\0b\nc", "a_b_c"],
    ["CON", "_CON"],
    ["nul .tar.gz", "_nul .tar.gz"],
    ["com¹.txt", "_com¹.txt"],
    ["console.log", "console.log"],
    ["CLAUDE.md.", "_CLAUDE.md"],
    ["agents.md", "_agents.md"],
    [`${"語".repeat(300)}.tar.gz`, `${"語".repeat(64)}.tar.gz`],
  ];
  assert.deepEqual(cases.map(([name]) => [name, safeFileName(name)]), cases);
});

Deno.test("all of a message's files are saved, in a folder that is made for them", async () => {
  await using scene = await openWithRoot();
  const { url } = scene.attach({ name: "a.txt", bytes: "one" }, { name: "../b.txt", bytes: "" });
  const { saved } = await scene.mcp.call(SAVE, { url });
  assert.deepEqual(saved.map(({ path, size }) => [Deno.readTextFileSync(path), size]), [["one", 3], ["", 0]]);
  assert.deepEqual(scene.names(), ["_._b.txt", "a.txt"]);
});

Deno.test("one file is chosen by name, and saved under another", async () => {
  await using scene = await openWithRoot();
  const { url } = scene.attach({ name: "a.txt", bytes: "one" }, { name: "b.txt", bytes: "two" });
  await scene.mcp.call(SAVE, { url, attachmentId: "b.txt", saveAs: "notes.txt" });
  assert.deepEqual([scene.names(), scene.read("notes.txt")], [["notes.txt"], "two"]);
});

Deno.test("a file, a folder or a link of the same name is left as it is", {
  ignore: lacks("symbolic links"),
}, async () => {
  await using scene = await openWithRoot({ "~/in/a.txt": "mine", "~/in/a-2.txt/inner": "", "~/secret": "kept" });
  Deno.symlinkSync("../secret", join(scene.folder, "a-3.txt"));
  Deno.symlinkSync("../absent", join(scene.folder, "a-4.txt"));
  const { saved: [{ path }] } = await scene.mcp.call(SAVE, { url: scene.attach({ name: "a.txt", bytes: "new" }).url });
  assert.deepEqual([basename(path), scene.read("a.txt"), scene.read("../secret")], ["a-5.txt", "mine", "kept"]);
  assert.throws(() => scene.read("../absent"), Deno.errors.NotFound);
});

Deno.test("saves of one name at once each get their own file", async () => {
  await using scene = await openWithRoot();
  const texts = ["a", "b", "c", "d", "e", "f"];
  await Promise.all(texts.map((bytes) => scene.mcp.call(SAVE, { url: scene.attach({ name: "x.txt", bytes }).url })));
  assert.deepEqual(scene.names().map(scene.read).sort(), texts);
});

Deno.test("a dry run gives the paths that a save then uses, and writes nothing", async () => {
  await using scene = await openWithRoot({ "~/in/a.txt": "mine" });
  const { url } = scene.attach({ name: "a.txt", bytes: "1" }, { name: "a.txt", bytes: "2" });
  const { wouldSave } = await scene.mcp.call(SAVE, { url, dryRun: true });
  assert.deepEqual(scene.names(), ["a.txt"]);
  assert.deepEqual((await scene.mcp.call(SAVE, { url })).saved, wouldSave);
});

Deno.test("a file past the limit is not fetched, and the others are saved", async () => {
  await using scene = await openWithRoot();
  const { url } = scene.attach({ name: "huge.bin", size: 501 * 2 ** 20 }, { name: "a.txt", bytes: "one" });
  const { message, saved } = await scene.mcp.failure(SAVE, { url });
  assert.match(message, /Cannot save huge.bin: .* 500 MiB\. The other 1 of 2 are saved/);
  assert.deepEqual([saved.length, scene.names(), scene.requests(/huge/)], [1, ["a.txt"], []]);
});

Deno.test("a file that is larger than it was said to be is stopped at the limit", async () => {
  await using scene = await openWithRoot();
  const [{ url }] = scene.attach({ name: "a.txt", bytes: "12345", size: 1 }).files;
  const options = { apiUrl: scene.discord.apiUrl, maxBytes: 4, signal: new AbortController().signal };
  await assert.rejects(Array.fromAsync(streamDownload(url, options, () => {})), /larger than the limit of 4 bytes/);
});

Deno.test("a download that breaks off never has its name, and leaves nothing", async () => {
  using home = makeHome();
  const root = { path: join(home.path, "in"), real: join(home.path, "in") };
  async function* broken() {
    yield new Uint8Array(10);
    assert.throws(() => Deno.statSync(join(root.real, "a.bin")), Deno.errors.NotFound);
    throw new Error("the connection dropped");
  }
  await assert.rejects(saveDownload(root, "a.bin", broken()), /connection dropped/);
  assert.deepEqual([...Deno.readDirSync(root.real)], []);
});

Deno.test("the draft that a killed process left is removed once it is old", async () => {
  const [old, fresh] = [1, 2].map(() => `.discord-nova-${crypto.randomUUID()}.part`);
  await using scene = await openWithRoot({ [`~/in/${old}`]: "", [`~/in/${fresh}`]: "", "~/in/mine.part": "" });
  for (const name of [old, "mine.part"]) Deno.utimeSync(join(scene.folder, name), 1, 1);
  await scene.mcp.call(SAVE, { url: scene.attach({ name: "a.txt" }).url });
  assert.deepEqual(scene.names(), [fresh, "a.txt", "mine.part"]);
});

Deno.test("a root that has become a link to elsewhere is refused", {
  ignore: lacks("symbolic links"),
}, async () => {
  await using scene = await openWithRoot({ "~/other/keep": "" });
  Deno.symlinkSync("other", scene.folder);
  const { message } = await scene.mcp.failure(SAVE, { url: scene.attach({ name: "a.txt" }).url });
  assert.match(message, /now leads to another folder/);
  assert.deepEqual(scene.names(), ["keep"]);
});

Deno.test("without downloadRoot, saving says which setting is missing", async () => {
  await using mcp = await startMcp();
  assert.match(
    (await mcp.failure(SAVE, {})).message,
    /nova.json has no downloadRoot. The user can set downloadRoot.*restart/,
  );
});

Deno.test("downloadRoot may not overlap the settings, the data, the tokens or the instructions", async () => {
  const files = { "~/in/tokens.env": "", "~/in/words/a": "" };
  const cases = [
    ["~"],
    ["~/.config/discord-mcp/in"],
    ["~/.local/share"],
    ["~/in", { DISCORD_ENV_FILE: "~/in/tokens.env" }],
    ["~/in/words", { DISCORD_INSTRUCTIONS_DIR: "~/in/words" }],
  ];
  for (const [downloadRoot, env] of cases) {
    const { stderr } = await runCliInProcess(["permissions"], { settings: { downloadRoot }, env, files });
    assert.match(stderr, /downloadRoot .*overlaps/, downloadRoot);
  }
});

Deno.test("only a server that offers the tool is granted the folder", async () => {
  const isGranted = async (...args) =>
    (await runCliInProcess(["permissions", ...args], { settings })).stdout.includes("saved attachments");
  const cases = [["mcp"], ["mcp", "--read-only"], ["mcp", "--toolsets", "read,send"], ["listen"]];
  const granted = [];
  for (const args of cases) granted.push(await isGranted(...args));
  assert.deepEqual(granted, [true, false, false, false]);
});
