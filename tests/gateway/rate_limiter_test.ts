import assert from "node:assert/strict";
import { Routes } from "discord-api-types/v10";
import { openAccounts } from "../../gateway/account.ts";
import { Bot } from "../../gateway/bot.ts";
import { createLog } from "../../host/log.ts";
import { startDiscord, UNLIMITED } from "../support/emulator/mod.ts";

// The limiter's timers outlive each request by a second.
const test = (name, fn) => Deno.test({ name, fn, sanitizeOps: false, sanitizeResources: false });

const type = (bot, { id }) => bot.write({ method: "POST", route: Routes.channelTyping(id), action: "type" });
const send = (bot, { id }) =>
  bot.write({ method: "POST", route: Routes.channelMessages(id), body: { content: "hi" }, action: "send" });

function setUp(discord, channelCount) {
  const user = discord.addBot("nova");
  const server = discord.addServer("Acme", { members: [user] });
  const credentials = [{ id: "default", token: user.token, expectedGuildIds: [] }];
  const log = createLog({ log: { level: "silent" }, credentials });
  const [account] = openAccounts({ settings: {}, apiUrl: discord.apiUrl, credentials }, log).all;
  const bot = new Bot(account, new AbortController().signal);
  const channels = Array.from({ length: channelCount }, (_, index) => server.addChannel(`c${index}`));
  return { bot, background: bot.background, channels };
}

test("normal and background requests together stay within 50 a second", async () => {
  await using discord = await startDiscord({ limits: { ...UNLIMITED, global: { limit: 50 } }, validate: false });
  const { bot, background, channels } = setUp(discord, 40);
  await Promise.all(channels.flatMap((channel) => [send(bot, channel), type(background, channel)]));
  assert.deepEqual(discord.requests.filter(({ status }) => status === 429).map(({ path }) => path), []);
});

test("a message is sent ahead of the reads that were waiting before it", async () => {
  await using discord = await startDiscord({ limits: UNLIMITED, validate: false });
  const { bot, channels } = setUp(discord, 100);
  // Each channel's history has a bucket of its own, so these all wait in the limiter.
  const reads = channels.map(({ id }) => bot.read({ route: Routes.channelMessages(id), action: "read" }));
  await Promise.all([...reads, send(bot, channels[0])]);
  const position = discord.requests.findIndex(({ method }) => method === "POST");
  assert.ok(position < 75, `${position} reads went first`);
});

test("a message is sent while more than 50 background requests hang, one of them in its bucket", async () => {
  await using discord = await startDiscord({ limits: UNLIMITED, validate: false });
  const { bot, background, channels } = setUp(discord, 60);
  const held = discord.hold({ when: ({ body }) => body.content === "hi", times: Infinity });
  const hanging = channels.map((channel) => send(background, channel));
  await held.reached;
  const route = Routes.channelMessages(channels[0].id);
  await bot.within(5000).write({ method: "POST", route, body: { content: "answer" }, action: "send" });
  assert.deepEqual(channels[0].messages.map(({ content }) => content), ["answer"]);
  held.release();
  await Promise.all(hanging);
});
