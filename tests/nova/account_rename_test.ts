import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { setStage } from "../support/nova.ts";

const notesOf = ({ owner }, account) => `memory/${account}-dm-${owner.id}`;
const dataOf = ({ home }) => `${home.path}/.local/share/discord-mcp`;

/** Gives these bots these account IDs, from the next command on. */
function setAccounts({ home }, bots) {
  const accounts = Object.keys(bots).map((id) => ({ id, tokenEnv: `TOKEN_${id}` }));
  home.env.DISCORD_ACCOUNTS_JSON = JSON.stringify(accounts);
  for (const [id, { token }] of Object.entries(bots)) home.env[`TOKEN_${id}`] = token;
}

/** Runs one bot's listener for as long as one slash command in the owner's DM takes, and gives the reply. */
async function useOnce(nova, account, bot, name, values) {
  const { discord, owner } = nova;
  await nova.start("--account", account);
  const { content } = await discord.addDirectChannel(bot, owner).command(owner, bot, name, values).reply;
  await nova.stop();
  return content;
}

const addSecondBot = ({ discord, owner }) => discord.addBot("second", { owner });

Deno.test("a bot keeps its notes when its account ID changes", async () => {
  await using nova = await setStage();
  await useOnce(nova, "default", nova.bot, "remember", { note: "tea" });
  setAccounts(nova, { main: nova.bot, spare: addSecondBot(nova) });
  assert.equal(await useOnce(nova, "main", nova.bot, "memory"), "- tea");
});

Deno.test("a bot that takes another's account ID does not get its notes", async () => {
  await using nova = await setStage();
  const second = addSecondBot(nova);
  await useOnce(nova, "default", nova.bot, "remember", { note: "tea" });
  setAccounts(nova, { main: nova.bot, default: second });
  assert.match(await useOnce(nova, "default", second, "memory"), /no notes/);
});

Deno.test("a folder of version 3.0.0 leads to the notes of the account ID that it last ran under", async () => {
  await using nova = await setStage();
  setAccounts(nova, { old: nova.bot });
  await useOnce(nova, "old", nova.bot, "remember", { note: "tea" });
  rmSync(`${nova.folder}/first-account-id`, { force: true });
  setAccounts(nova, { main: nova.bot, spare: addSecondBot(nova) });
  assert.equal(await useOnce(nova, "main", nova.bot, "memory"), "- tea");
});

Deno.test("a single bot's notes that no listener has claimed go to the bot in DISCORD_TOKEN", async () => {
  await using nova = await setStage();
  Deno.mkdirSync(`${dataOf(nova)}/${notesOf(nova, "default")}`, { recursive: true });
  Deno.writeTextFileSync(`${dataOf(nova)}/${notesOf(nova, "default")}/memory.md`, "- tea\n");
  nova.home.env.DISCORD_ACCOUNTS_JSON = JSON.stringify([{ id: "main", tokenEnv: "DISCORD_TOKEN" }]);
  assert.equal(await useOnce(nova, "main", nova.bot, "memory"), "- tea");
});

Deno.test("a conversation's settings in nova.json still apply under the bot's first account ID", async () => {
  const settings = ({ dm }) => ({ conversations: { [`default:${dm.id}`]: { timeoutMs: 45_000 } } });
  await using nova = await setStage({ settings });
  await useOnce(nova, "default", nova.bot, "memory");
  setAccounts(nova, { main: nova.bot, spare: addSecondBot(nova) });
  assert.match(await useOnce(nova, "main", nova.bot, "nova status"), /45 s for an answer/);
});
