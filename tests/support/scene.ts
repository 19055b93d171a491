import { startDiscord, UNLIMITED } from "./emulator/mod.ts";
import { signIn, startMcp, startMcpProcess } from "./product.ts";

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const ago = (ms) => Date.now() - ms;

/**
 * A server called Acme with a bot, alice, bob and #general, and an MCP server connected to it.
 * Rate limits are off unless `discord.limits` asks for them, so that only tests about them wait for them.
 */
export async function openScene({ discord: emulation, bot: botOptions, env, start = startMcp, ...options } = {}) {
  const discord = await startDiscord({ limits: UNLIMITED, ...emulation });
  const bot = discord.addBot("nova", botOptions);
  const alice = discord.addPerson("alice", { displayName: "Alice Chen" });
  const bob = discord.addPerson("bob");
  const server = discord.addServer("Acme", { members: [bot, alice, bob] });
  const general = server.addChannel("general");
  const mcp = await start({ ...options, env: { ...signIn(discord, bot), ...env } });
  return {
    discord,
    bot,
    alice,
    bob,
    server,
    general,
    mcp,
    /** The requests so far whose path matches. */
    requests: (pattern) => discord.requests.filter(({ path }) => pattern.test(path)),
    async [Symbol.asyncDispose]() {
      await mcp[Symbol.asyncDispose]();
      await discord[Symbol.asyncDispose]();
    },
  };
}

/** The same scene, with the MCP server as the real process in its sandbox. */
export const openProcessScene = (options) => openScene({ ...options, start: startMcpProcess });

/** `count` messages a second apart, ending a minute ago. */
export function postMany(channel, author, count, text = (index) => `message ${index}`) {
  const start = ago(MINUTE + count * 1000);
  return Array.from({ length: count }, (_, index) => channel.post(author, text(index), { at: start + index * 1000 }));
}

export const ids = (things) => things.map(({ id }) => id);

/** The IDs of a result's messages, in either format. */
export function idsIn({ messages, transcript }) {
  return messages ? ids(messages) : [...transcript.matchAll(/^(\d{17,20}) /gm)].map(([, id]) => id);
}

export const bytesOf = (result) => new TextEncoder().encode(JSON.stringify(result)).length;
