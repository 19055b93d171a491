import type { Bot } from "../../gateway/bot.ts";
import type { Channel } from "../../gateway/protocol/channel.ts";
import { DiscordError } from "../../gateway/protocol/errors.ts";
import type { ChannelLocation } from "../../gateway/resolve/resolver.ts";
import type { MessageParts } from "../../gateway/send/compose.ts";
import { assertCanSend, send, type SentPart } from "../../gateway/send/send.ts";
import { wait } from "../../host/wait.ts";
import type { Call } from "../api/tool.ts";
import { FailureWithResult } from "../results/failure.ts";
import { openChannel } from "../views/page.ts";
import { type DeliveredMessage, receipts } from "./receipts.ts";

export interface OutgoingMessage {
  parts: MessageParts;
  nonce: string;
}

export interface DeliveryResult {
  /** The messages whose every part was sent. */
  delivered: DeliveredMessage[];
  /** The message that failed, with any of its parts that were sent. */
  failed?: { error: DiscordError; nonce: string; wasInDoubt?: boolean; partly?: DeliveredMessage };
}

/** Runs a write in a channel, with a bot that is allowed to make it. */
export function changeIn<Done>(
  place: ChannelLocation & { accountId?: string },
  { discord }: Call,
  work: (bot: Bot, channel: Channel) => Promise<Done>,
): Promise<Done> {
  return discord.routeWrite(place, async (bot) => work(bot, await openChannel(bot, place)));
}

/** Sends messages in order, all with one bot, and stops at the first failure. */
export function deliver(
  place: ChannelLocation & { accountId?: string },
  messages: OutgoingMessage[],
  intervalMs: number,
  call: Call,
): Promise<DeliveryResult> {
  const { senders } = call.unconfirmed;
  const key = messages[0]?.nonce ?? "";
  const { accountId = place.accountId, isInDoubt: wasInDoubt = false } = senders.get(key) ?? {};
  return changeIn({ ...place, accountId }, call, async (bot, channel): Promise<DeliveryResult> => {
    await assertCanSend(bot, channel, messages.flatMap(({ parts }) => parts));
    const delivered: DeliveredMessage[] = [];
    for (const { parts, nonce } of messages) {
      if (delivered.length > 0) await wait(intervalMs, call.signal);
      const { sent, failure } = await send(bot, channel, parts, nonce);
      call.splitMessages.remember(sent.map(({ message }) => message.id));
      const record = (sent: SentPart[]): DeliveredMessage => ({ bot, channel, sent, asked: parts });
      if (!failure) {
        call.progress(delivered.push(record(sent)), messages.length);
        continue;
      }
      const isInDoubt = wasInDoubt || failure.kind === "outcome_unknown";
      // Another bot may take over only if nothing can have been sent.
      if (!isInDoubt && delivered.length + sent.length === 0) throw failure;
      senders.set(key, { accountId: bot.accountId, isInDoubt });
      return {
        delivered,
        failed: { error: failure, nonce, wasInDoubt, partly: sent.length > 0 ? record(sent) : undefined },
      };
    }
    senders.delete(key);
    return { delivered };
  }).catch((error): DeliveryResult => {
    if (!(error instanceof DiscordError)) throw error;
    return { delivered: [], failed: { error, nonce: key, wasInDoubt } };
  });
}

/** Builds the error for a failed send, which says what was sent and how to finish without posting anything twice. */
export function sendFailure(
  { delivered, failed }: Required<DeliveryResult>,
  batchId: string | undefined,
  call: Call,
): Error {
  const { error, nonce, wasInDoubt, partly } = failed;
  const isUnknown = wasInDoubt || error.kind === "outcome_unknown";
  const views = receipts([...delivered, ...partly ? [partly] : []], call);
  const ids = (some: DeliveredMessage[]): string =>
    some.flatMap(({ sent }) => sent.map(({ message }) => message.id)).join(", ");
  const key = batchId ? `batchId ${JSON.stringify(batchId)}` : `nonce ${JSON.stringify(nonce)}`;
  const remarks = [
    batchId && `The batch stopped at message ${delivered.length} (from 0).`,
    delivered.length > 0 && `Sent before it: ${ids(delivered)}.`,
    partly && `${partly.sent.length} of its ${partly.asked.length} parts went out: ${ids([partly])}.`,
    (isUnknown || views.length > 0) &&
    `Repeating the same call with ${key} is safe for a few minutes: nothing is posted twice. Later, read the channel first.`,
  ];
  return new FailureWithResult(error, {}, remarks.filter(Boolean).join(" "), {
    nonce,
    sendStatus: isUnknown ? "unknown" : "rejected",
    sentParts: partly && views.at(-1)?.parts,
    ...batchId && { batchId, sentMessages: views.slice(0, delivered.length), failedMessageIndex: delivered.length },
  });
}
