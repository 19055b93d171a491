// What a model pays to read: the tool list, a page of ordinary chat beyond its own words, and the start of a DM turn.
import { countTokens } from "../../tests/packages/gpt_tokenizer.ts";
import { addCrowd, chatter } from "../../tests/support/chatter.ts";
import { startDiscord } from "../../tests/support/emulator/mod.ts";
import { openNova } from "../../tests/support/nova.ts";
import { MAX_PREFIX_TOKENS, prefixTokensOf } from "../../tests/support/prompt_size.ts";
import { signIn, startMcpProcess } from "../../tests/support/product.ts";
import { report } from "./report.ts";

export default async function () {
  await using discord = await startDiscord({ validate: false });
  const bot = discord.addBot("nova");
  const server = discord.addServer("Acme", { members: [bot] });
  const general = server.addChannel("general");
  const messages = chatter(general, addCrowd(discord, server), 100, Date.now() - 3 * 3_600_000, Date.now());
  const ownTokens = messages.reduce((sum, { content }) => sum + countTokens(content), 0);
  await using mcp = await startMcpProcess({ env: signIn(discord, bot) });

  const { tools } = await mcp.client.listTools();
  report(`tools/list, ${tools.length} tools`, countTokens(JSON.stringify(tools)), { unit: "tokens", atMost: 9000 });
  for (const [format, atMost] of [["transcript", 20], ["json"]]) {
    const { content: [{ text }] } = await mcp.raw("discord_read", {
      channelId: general.id,
      limit: 100,
      format,
      maxCharacters: 400_000,
    });
    if (!messages.every(({ id }) => text.includes(id))) throw new Error(`The ${format} result lacks a message`);
    const overhead = (countTokens(text) - ownTokens) / messages.length;
    report(`each of 100 messages beyond its text, ${format}`, overhead, { unit: "tokens", digits: 1, atMost });
  }

  await using nova = await openNova();
  await nova.ask(nova.dm, "hi");
  report("a DM turn's instructions and tools", prefixTokensOf(nova.last()), {
    unit: "tokens",
    atMost: MAX_PREFIX_TOKENS,
  });
}
