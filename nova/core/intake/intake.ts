import { GatewayDispatchEvents as Dispatch, type GatewayDispatchPayload } from "discord-api-types/v10";
import { discordNow } from "../../../gateway/protocol/clock.ts";
import { timeOf } from "../../../gateway/protocol/snowflake.ts";
import { atomically } from "../../../host/database.ts";
import { queueInThread, takeFromMember } from "../../features/community/requests.ts";
import { handleInteraction } from "../commands/interactions.ts";
import { claimCommand } from "../commands/typed.ts";
import { conversationKey, type Heard } from "../../api/turns.ts";
import { deskOf } from "../../api/feature.ts";
import { admit, type Admitted, learnOwnRole, scopeOf } from "../access/admission.ts";
import type { Parts } from "../runtime/parts.ts";

const LATE_EDIT_MS = 10 * 60_000;

export function dispatch(event: GatewayDispatchPayload, parts: Parts): void {
  const { nova, listening, queue, recovery } = parts;
  nova.community.hear(event);
  for (const feature of nova.features) feature.onEvent?.(event);
  const { t: name, d: data } = event;
  switch (name) {
    case Dispatch.MessageCreate:
      return hear(data, parts);
    case Dispatch.MessageUpdate:
      if (data.author?.id !== listening.ownerId || queue.edit(data) || !data.edited_timestamp) return;
      // A forgotten mention is often added by an edit.
      return discordNow() - timeOf(data.id) < LATE_EDIT_MS ? hear(data, parts) : undefined;
    case Dispatch.MessageDelete:
      return queue.remove(data.id);
    case Dispatch.MessageDeleteBulk:
      return data.ids.forEach((id) => queue.remove(id));
    case Dispatch.InteractionCreate:
      return void handleInteraction(data, parts).catch(() => nova.log.warn("an interaction was not answered"));
    case Dispatch.Ready:
      listening.guildIds = new Set(data.guilds.map(({ id }) => id));
      return recovery.catchUp();
    case Dispatch.GuildCreate:
      listening.guildIds.add(data.id);
      return learnOwnRole(listening, data.id, data.roles);
    case Dispatch.GuildRoleCreate:
      return learnOwnRole(listening, data.guild_id, [data.role]);
    case Dispatch.GuildDelete:
      return void (data.unavailable || listening.guildIds.delete(data.id));
  }
}

/** The way of a message, live or missed: to a command, to a request (which is the caller's to queue), or to nothing. */
export function route(
  message: Heard,
  followsRequest: boolean,
  parts: Parts,
): Admitted | undefined {
  const { nova, listening } = parts;
  const { id, channel_id: channelId, guild_id: guildId } = message;
  const admission = admit(message, listening, { followsRequest });
  const rule = "rule" in admission ? admission.rule : undefined;
  if (message.author.id !== listening.ownerId) {
    return "asker" in admission && admission.asker && takeFromMember(message, admission.asker, admission, parts)
      ? admission
      : undefined;
  }
  if (rule === "not-owner" || rule === "system") return undefined;
  const desk = deskOf(nova.features, channelId);
  if (rule !== "not-listening" && claimCommand(message, !rule && !desk, parts)) return undefined;
  if ("rule" in admission) return void nova.unanswered.add({ guildId, channelId, messageId: id, rule: admission.rule });
  const request = { id, channelId, guildId, addressed: admission.addressed };
  // Written down, so that catching up does not answer it after a resume.
  if (nova.settings.of(admission.scope, channelId).paused) return void nova.inbox.add(id, request, "paused");
  if (!desk) return admission;
  if (admission.addressed) {
    atomically(nova.database, () => nova.inbox.add(id, request, "passed-on") && desk.take(message));
  }
}

function hear(message: Heard, parts: Parts): void {
  const { nova, listening, queue } = parts;
  const { id, channel_id: channelId, guild_id: guildId } = message;
  const isOwn = message.author.id === listening.selfId;
  if (isOwn) nova.outbox.echo(message);
  const conversation = queue.conversations.get(channelId);
  if (conversation && !(isOwn && (message.webhook_id || nova.outbox.kindOf(id) === "aside"))) {
    conversation.latestId = id;
  }
  if (isOwn) return;

  const asker = message.author.id === listening.ownerId ? undefined : message.author;
  const isBatching = queue.isBatching(conversationKey({ channelId, asker }));
  const admission = route(message, isBatching, parts);
  const isTaken = admission && (
    asker && !isBatching && queueInThread({ id, channelId, guildId, messages: [message], ...admission }, parts) ||
    queue.add(message, admission)
  );
  const scope = scopeOf(channelId, guildId, listening);
  for (const counter of scope ? ["received", isTaken ? "triggered" : "skipped"] as const : []) {
    nova.statistics.count(scope?.place ?? "", counter);
  }
}
