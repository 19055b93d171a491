// Each folder of stored/ holds what one version wrote. STORE_AS=<name> makes another, and none is ever changed.
import assert from "node:assert/strict";
import { copyFileSync, cpSync, existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { folderOf } from "../../host/listener/plan.ts";
import { addSchedule } from "../support/clock.ts";
import { restartIds } from "../support/emulator/state/snowflake.ts";
import { MEDIA_KEY, startMediaService } from "../support/media_service.ts";
import { setProcessStage as setStage, turnOf } from "../support/nova.ts";
import { startMcp } from "../support/product.ts";
import { assertNewerIsThere, NEWER_SETTINGS, writeNewer } from "./since_3_1.ts";

const STORED = join(import.meta.dirname, "stored");
const POSTED_AT = Date.UTC(2026, 0, 2);

/** The same people, with the same IDs, each time. */
async function openCast() {
  restartIds();
  const nova = await setStage({ env: { OPENROUTER_API_KEY: MEDIA_KEY } });
  const { server, home, bot, owner, general } = nova;
  const data = `${home.path}/.local/share/discord-mcp`;
  const { folder } = folderOf({ credentials: [{ id: "default", token: bot.token }], folders: { data } });
  return Object.assign(nova, {
    paths: {
      "nova.json": `${home.settingsFolder}/nova.json`,
      "nova.sqlite": `${folder}/nova.sqlite`,
      "archive.sqlite": `${data}/archive/archive.sqlite`,
      "memory.md": `${data}/memory/default-dm-${owner.id}/memory.md`,
    },
    songsFolder: `${folder}/songs`,
    use: async (person, name, values) => (await general.command(person, bot, name, values).reply).content,
    /** The services' addresses are this run's own. */
    configure({ agent, generate, voice, speech, ...others }, mediaUrl = nova.model.url) {
      const services = {
        agent: { ...agent, baseUrl: nova.model.url },
        generate: generate && { ...generate, baseUrl: mediaUrl },
        voice: voice && { ...voice, endpoint: `${nova.model.url}/audio/transcriptions` },
        speech: speech && { ...speech, endpoint: `${nova.model.url}/audio/speech` },
      };
      Deno.writeTextFileSync(nova.paths["nova.json"], JSON.stringify({ ...others, ...services }));
    },
    async listen() {
      const { ended } = await nova.start();
      await nova.discord.until(() => server.commandsOf(bot).length > 0);
      return () => nova.cli("stop").then(() => ended);
    },
  });
}

async function record(name) {
  await using nova = await openCast();
  await using media = await startMediaService();
  const { server, general, dm, alice, use, paths } = nova;
  const settings = {
    timeZone: "Europe/Berlin",
    agent: { backend: "openai", baseUrl: "http://127.0.0.1:11434/v1", model: "scripted" },
    archive: { servers: { [server.id]: { channels: "all" } }, retentionDays: 36_500 },
    community: { [server.id]: { chat: "allowlist", memberUsers: [alice.id], memory: true } },
    ...NEWER_SETTINGS,
  };
  nova.configure(settings, media.url);
  general.post(alice, "The café opens on Tuesday", { at: POSTED_AT });
  const stop = await nova.listen();
  await nova.ask(dm, "remember: I like tea");
  await nova.slash("budget", { value: "45" });
  await addSchedule(nova, "reminder", { content: "Water the fern", runAt: "2099-01-01T09:00", weekdays: ["thu"] });
  await use(server.owner, "community set", { setting: "persona", value: "A pirate" });
  await use(server.owner, "warn", { user: alice, reason: "Spoilers" });
  await use(alice, "profile set", { notes: "I speak Welsh" });
  await use(alice, "knowledge propose", { title: "Restart the relay", steps: "Pull the lever." });
  await use(server.owner, "knowledge approve", { number: 1 });
  await writeNewer(nova);
  await nova.cli("archive", "sync");
  await stop();
  Deno.writeTextFileSync(paths["nova.json"], `${JSON.stringify(settings, null, 2)}\n`);
  mkdirSync(join(STORED, name));
  for (const [file, path] of Object.entries(paths)) {
    // Closing takes the write-ahead log into the file.
    if (file.endsWith(".sqlite")) withDatabase(path, (database) => database.exec("PRAGMA wal_checkpoint(TRUNCATE)"));
    copyFileSync(path, join(STORED, name, file));
  }
  cpSync(nova.songsFolder, join(STORED, name, "songs"), { recursive: true });
}

function withDatabase(path, work) {
  using database = new DatabaseSync(path);
  return work(database);
}

function restore(name, nova) {
  for (const [file, path] of Object.entries(nova.paths)) {
    mkdirSync(dirname(path), { recursive: true });
    copyFileSync(join(STORED, name, file), path);
  }
  const songs = join(STORED, name, "songs");
  if (existsSync(songs)) cpSync(songs, nova.songsFolder, { recursive: true });
  nova.configure(JSON.parse(readFileSync(nova.paths["nova.json"], "utf8")));
}

if (Deno.env.has("STORE_AS")) await record(Deno.env.get("STORE_AS"));

for (const name of readdirSync(STORED)) {
  Deno.test(`all that ${name} stored opens whole`, async () => {
    await using nova = await openCast();
    const { server, dm, alice, use, model } = nova;
    restore(name, nova);
    const found = await nova.cli(
      "call",
      "discord_search_messages",
      JSON.stringify({ query: "cafe", source: "archive" }),
    );
    assert.match(found.stdout, /# 2026-01-02.*01:00 alice: The café opens on Tuesday/);

    await nova.listen();
    await nova.ask(dm, "hello");
    assert.equal(turnOf(model.requests[0]).memory, "- I like tea");
    assert.match(await nova.slash("status"), /45 s for an answer/);
    assert.partialDeepStrictEqual((await nova.order("reminder")).schedules, [
      { content: "Water the fern", weekdays: ["thu"], timeZone: "Europe/Berlin", nextRunAt: Date.UTC(2099, 0, 1, 8) },
    ]);
    assert.match(await use(server.owner, "community show"), /`persona`: A pirate/);
    assert.match(await use(server.owner, "warnings", { user: alice }), /1 warning[^]*Spoilers/);
    assert.match(await use(alice, "profile show"), /I speak Welsh/);
    assert.match(await use(alice, "knowledge show", { number: 1 }), /Restart the relay\n>>> Pull the lever\./);
    if (name !== "3.0.0") await assertNewerIsThere(nova);
  });

  Deno.test(`the archive that ${name} stored answers a whole question, with no migration`, async () => {
    await using nova = await openCast();
    restore(name, nova);
    const { home, paths } = nova;
    const folders = { XDG_CONFIG_HOME: `${home.path}/.config`, XDG_DATA_HOME: `${home.path}/.local/share` };
    await using mcp = await startMcp({ env: { ...home.env, ...folders } });
    const input = { query: "When are the cafes opening?", match: "any", source: "archive" };
    assert.match((await mcp.call("discord_search_messages", input)).transcript, /The café opens on Tuesday/);
    assert.deepEqual(readFileSync(paths["archive.sqlite"]), readFileSync(join(STORED, name, "archive.sqlite")));
  });
}

Deno.test("a database from a newer version is refused, and left as it was", async () => {
  await using nova = await openCast();
  restore(readdirSync(STORED)[0], nova);
  const paths = [nova.paths["nova.sqlite"], nova.paths["archive.sqlite"]];
  for (const path of paths) withDatabase(path, (database) => database.exec("PRAGMA user_version = 1000"));
  const before = paths.map((path) => readFileSync(path));
  for (const command of [["listen"], ["archive", "sync"], ["archive", "forget", "--user", nova.alice.id]]) {
    const { code, stderr } = await nova.cli(...command);
    assert.deepEqual([code, /written by a newer discord-nova/.test(stderr)], [1, true], command.join(" "));
  }
  assert.deepEqual(paths.map((path) => readFileSync(path)), before);
});
