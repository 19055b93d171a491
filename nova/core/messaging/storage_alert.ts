import { Bot } from "../../../gateway/bot.ts";
import { sendPart } from "../../../gateway/send/send.ts";
import type { Environment } from "../environment.ts";

const LEAD = "⚠️ I have paused, because I cannot save my work.";
const PATIENCE_MS = 5000;

export const isStorageAlert = ({ content }: { content: string }): boolean => content.startsWith(LEAD);

/** Tells the owner why Nova goes quiet. It cannot be written down first, so it is tried once, without the outbox. */
export async function sendStorageAlert({ bot: { account }, owner }: Environment, why: string): Promise<void> {
  // The listener's own bot has been stopped.
  const bot = new Bot(account, AbortSignal.timeout(PATIENCE_MS));
  const { id } = await bot.openDirectChannel(owner.id, "open a DM with the owner");
  const body = { content: `${LEAD} ${why} I will then go on by myself.`, allowed_mentions: { parse: [] } };
  await sendPart(bot, { id, type: 0 }, { body }, crypto.randomUUID().slice(0, 23));
}
