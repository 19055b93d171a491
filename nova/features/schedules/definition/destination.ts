import { isRetryable } from "../../../../gateway/protocol/errors.ts";
import { compose } from "../../../../gateway/send/compose.ts";
import { assertCanSend } from "../../../../gateway/send/send.ts";
import { UserError } from "../../../../host/user_error.ts";
import type { CommandCall } from "../../../api/command.ts";
import type { FeatureContext } from "../../../api/context.ts";
import { resolverOf } from "../../../api/place_options.ts";
import type { Destination } from "./schedule.ts";

/** A channel as it is typed: picked from Discord's list or, in a DM, which has no list, written out. */
const CHANNEL = String.raw`<#\d+>|#(?!\d+\b)[\p{L}\p{N}\p{So}_・-]+`;
const LEADING = new RegExp(String.raw`^(?:in\s+)?(${CHANNEL})[\s,:]+([^]*)$`, "iu");
/** A clause that starts with a verb of posting, and has a channel right after that verb or at its own end. */
const POSTING = new RegExp(
  String.raw`(?:^|[.,;:!]\s*|\b(?:and|then|please)\s+)(?:post|put|drop|share|send|announce|publish)\s+(?!me\b)` +
    String
      .raw`(?:(?:(?:it|that|them)\s+)?(?:in|to|on)\s+(${CHANNEL})|[^.;!?\n]*\b(?:in|to|on)\s+(${CHANNEL})\s*(?:[.;!\n]|$))`,
  "iu",
);

/** Takes off a channel that comes first, as in "#general friday 5pm: drinks". A later one is part of the text. */
export function splitChannel(text: string): { channel?: string; rest: string } {
  const [, channel, rest = text] = LEADING.exec(text) ?? [];
  return { channel, rest };
}

/** The channel that a prompt says to post in. "Tell me what happened in #news" names none. */
export function channelToPostIn(prompt: string): string | undefined {
  const [, afterVerb, atEnd] = POSTING.exec(prompt) ?? [];
  if (afterVerb ?? atEnd) return afterVerb ?? atEnd;
  const name = /^(?:post|announce|publish) [^#]* (?:in|to) ([\p{L}-]+)(?: channel)?[.!]?$/iu.exec(prompt)?.[1];
  if (name && !/^(me|here|dms?)$/i.test(name)) {
    throw new UserError(`If that is for a channel, write it as #${name}. For your DM, start with "tell me".`);
  }
}

/** Finds a server's channel by its name or ID, and checks that Nova may post there. */
export async function resolveDestination(
  context: FeatureContext,
  reference: string,
  guild?: string,
): Promise<Destination> {
  const resolve = resolverOf(context, context.owner.id, { isWrite: true });
  const { channelId } = await resolve.channel(reference, guild && await resolve.server(guild));
  return { channelId, guildId: await assertCanPost(context, channelId) };
}

/** The ID of the channel that a command names. A refusal can name hidden channels, so in a server it says less. */
export async function findTypedChannel(call: CommandCall, reference: string): Promise<string> {
  const { context, fields: { guild = call.guildId }, isPublic } = call;
  const { channelId } = await resolveDestination(context, reference, guild ? `${guild}` : undefined).catch((error) => {
    if (!isPublic || !(error instanceof UserError) || isRetryable(error)) throw error;
    throw new UserError("I cannot post in that channel. Send me the same command in our DM to see why.");
  });
  return channelId;
}

/** Gives the ID of the channel's server. */
export async function assertCanPost({ discord: { bot } }: FeatureContext, channelId: string): Promise<string> {
  const channel = await bot.channel(channelId);
  if (!channel.guild_id) throw new UserError("That is not a server's channel.");
  await assertCanSend(bot, channel, compose({ content: "text" }));
  return channel.guild_id;
}
