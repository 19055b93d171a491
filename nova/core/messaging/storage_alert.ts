import { Bot } from "../../../gateway/bot.ts";
import { sendPart } from "../../../gateway/send/send.ts";
import type { Environment } from "../environment.ts";

const ALERT_PREFIX = "⚠️ I have paused, because I cannot save my work.";
const TIMEOUT_MS = 5000;

export const isStorageAlert = ({ content }: { content: string }): boolean => content.startsWith(ALERT_PREFIX);

/**
 * Tells the owner that Nova has paused because it cannot write. The outbox cannot record this message, so it is tried
 * only once.
 */
export async function sendStorageAlert({ bot: { account }, owner }: Environment, why: string): Promise<void> {
  // A new `Bot`, because the listener's own has been aborted.
  const bot = new Bot(account, AbortSignal.timeout(TIMEOUT_MS));
  const { id } = await bot.openDirectChannel(owner.id, "open a DM with the owner");
  const body = { content: `${ALERT_PREFIX} ${why} I will then go on by myself.`, allowed_mentions: { parse: [] } };
  await sendPart(bot, { id, type: 0 }, { body }, crypto.randomUUID().slice(0, 23));
}
