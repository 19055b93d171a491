import type { APIRole } from "discord-api-types/v10";
import { INLINE_CODE, mask, maskCode } from "../../../gateway/markdown/code.ts";
import { repliedTo } from "../../../gateway/text/message_text.ts";
import { isOrdinary } from "../../../gateway/text/system_notice.ts";
import type { Scope } from "../../../host/listener/scope.ts";
import type { Community } from "../../features/community/community.ts";
import type { Person } from "../../api/actor.ts";
import type { Heard } from "../../api/turns.ts";
import type { Rule } from "../store/rules.ts";

const ASKS =
  /^\W*(who|what|when|where|why|which|how|(can|could|would|will|should|do|does|did|is|are|has) (you|we|i|it|this|that|there|any\w+|some\w+)|any(one|body) know)\b/i;

/** All that the decision depends on. None of it costs a request. */
export interface Listening {
  selfId: string;
  ownerId: string;
  /** The owner's DM with the bot. Any other channel outside a server is someone else's, or a group's. */
  directChannelId?: string;
  scopes: Scope[];
  /** The bot's own role in each server, which has the bot's name and is easily mentioned in its place. */
  ownRoles: Map<string, string>;
  guildIds: Set<string>;
  /** Of the channels that are scopes. */
  names: Map<string, { channelName?: string | null; serverName?: string }>;
  community: Community;
  /** With `asker`, for that person. */
  isClaimed(channelId: string, asker?: Person): boolean;
}

export function learnOwnRole({ selfId, ownRoles }: Listening, guildId: string, roles: APIRole[] = []): void {
  const role = roles.find(({ tags }) => tags?.bot_id === selfId);
  if (role) ownRoles.set(guildId, role.id);
}

export function scopeOf(
  channelId: string,
  guildId: string | undefined,
  { scopes, directChannelId }: Listening,
): Scope | undefined {
  const find = (wanted: string): Scope | undefined => scopes.find(({ place }) => place === wanted);
  if (guildId) return find(channelId) ?? find("servers");
  return channelId === directChannelId ? find("dms") : undefined;
}

export interface Admitted {
  scope: Scope;
  addressed: boolean;
  /** Undefined for the owner. */
  asker?: Person;
}

/** The one access decision: whether a message is a request and, if so, whether it was meant for Nova. */
export function admit(
  message: Heard,
  listening: Listening,
  { followsRequest = false } = {},
): Admitted | { rule: Rule } {
  const { ownerId, community } = listening;
  const { author, channel_id: channelId, guild_id: guildId, webhook_id } = message;
  const asker = author.id === ownerId ? undefined : community.askerOf(message);
  if (webhook_id || (!asker && (author.id !== ownerId || author.bot))) return { rule: "not-owner" };
  if (!isOrdinary(message)) return { rule: "system" };
  const scope = scopeOf(channelId, guildId, listening);
  if (!scope) return { rule: "not-listening" };

  const isForOthers = message.mentions.length > 0 ||
    (repliedTo(message) !== undefined && message.referenced_message?.author.id !== author.id);
  const needsNoMention = listening.isClaimed(channelId, asker) || community.isAlwaysOn(guildId, channelId);
  // A channel's mode is about the owner's messages.
  const mode = asker ? "mentions" : scope.mode;
  if (
    isAddressed(message, listening) || (needsNoMention && !isForOthers) ||
    (mode === "questions" && readsAsQuestion(message.content))
  ) {
    return { scope, addressed: true, asker };
  }
  if (followsRequest || mode === "all") return { scope, addressed: false, asker };
  return { rule: mode === "questions" ? "not-a-question" : "not-addressed" };
}

export function isAddressed(message: Heard, { selfId, ownRoles }: Listening): boolean {
  const { guild_id: guildId, mentions, mention_roles: roleIds, referenced_message: parent } = message;
  return !guildId || mentions.some(({ id }) => id === selfId) || roleIds.includes(ownRoles.get(guildId) ?? "") ||
    (repliedTo(message) !== undefined && parent?.author.id === selfId);
}

export function readsAsQuestion(content: string): boolean {
  const words = mask(INLINE_CODE, maskCode(content)).replace(/https?:\S+|^> .*/gm, "");
  return /[?？؟]/.test(words) || ASKS.test(words);
}
