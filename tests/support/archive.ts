import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { runArchiveCommand } from "./archive_command.ts";
import { poll } from "./emulator/waiters.ts";
import { setStage } from "./nova.ts";
import { startMcp } from "./product.ts";
import { idsIn } from "./scene.ts";

/** The stage of `setStage`, with Acme under `archive`. Nothing is synced, and no listener runs. */
export async function openArchive(options) {
  const stage = await setStage(options);
  const { home, server } = stage;
  const settingsFile = `${home.settingsFolder}/nova.json`;
  const clients = new AsyncDisposableStack();
  const dispose = stage[Symbol.asyncDispose];
  let client;

  Object.assign(stage, {
    path: `${home.path}/.local/share/discord-mcp/archive/archive.sqlite`,

    /** For the processes that start from now on. */
    configure({ channels = "all", ...rest } = {}) {
      const archive = { servers: { [server.id]: { channels } }, ...rest };
      Deno.writeTextFileSync(
        settingsFile,
        JSON.stringify({ ...JSON.parse(Deno.readTextFileSync(settingsFile)), archive }),
      );
      client = undefined;
    },

    /** The output of an archive command that has to succeed. */
    async archive(...args) {
      if (!options?.realProcess && args[0] !== "export") return runArchiveCommand(home, args);
      const { code, stdout, stderr } = await (options?.realProcess ? stage.cli : stage.cliInProcess)(
        "archive",
        ...args,
      );
      assert.equal(code, 0, stderr);
      return stdout;
    },

    /** Another MCP server, with the same settings and data. */
    async newClient(start = startMcp) {
      const folders = { XDG_CONFIG_HOME: `${home.path}/.config`, XDG_DATA_HOME: `${home.path}/.local/share` };
      return clients.use(await start({ env: { ...home.env, ...folders } }));
    },
    mcp: (start) => client ??= stage.newClient(start),
    call: async (tool, input) => (await stage.mcp()).call(tool, { guildId: server.id, ...input }),
    search: (query, input) => stage.call("discord_search_messages", { query, ...input }),
    hits: async (query, input) => idsIn(await stage.search(query, input)),

    /** Follows `continuation`, or else `nextOffset`, to the end. */
    async allPages(input, { byOffset = false } = {}) {
      const found = [];
      for (let next = input; next;) {
        const page = await stage.call("discord_search_messages", next);
        found.push(...idsIn(page));
        next = byOffset ? page.hasMore && { ...input, offset: page.nextOffset } : page.continuation;
      }
      return found;
    },

    /** Nothing announces a change in the archive, so this searches until the result passes the test. */
    searchWhen: (query, test, input) =>
      poll(() => stage.search(query, input), test, `a search for "${query}" where ${test}`),
    live: () => stage.searchWhen("anything", ({ source, archive }) => source === "archive" && archive.live),

    /** Whether these bytes are anywhere in the archive's files. */
    onDisk: (text) =>
      ["", "-wal"].some((end) => existsSync(stage.path + end) && readFileSync(stage.path + end).includes(text)),
    goneFromDisk: (text) => poll(() => stage.onDisk(text), (found) => !found, `"${text}" to leave the disk`),

    /** The paths that were requested during the work. */
    async requestsOf(work) {
      const before = stage.discord.requests.length;
      await work();
      return stage.discord.requests.slice(before).map(({ path }) => path);
    },

    async [Symbol.asyncDispose]() {
      await clients.disposeAsync();
      await dispose();
    },
  });
  stage.configure(options?.archive);
  return stage;
}

/** The IDs in every channel's transcript of `discord_read_activity`, in order. */
export const activityIds = ({ channels }) => channels.flatMap(idsIn).sort();
