import { ignoreFailure } from "../../../gateway/protocol/errors.ts";
import { atomically } from "../../../host/database.ts";
import type { Heard, Request } from "../../api/turns.ts";
import { say } from "../../core/messaging/notices.ts";
import { deskOf } from "../../api/feature.ts";
import type { Admitted } from "../../core/access/admission.ts";
import type { Parts } from "../../core/runtime/parts.ts";
import { isAtLeast, type Person } from "../../api/actor.ts";

/** The way of an admitted message that is not the owner's. True if it is the caller's to queue. */
export function takeFromMember(
  message: Heard,
  asker: Person,
  { scope, addressed }: Admitted,
  { nova }: Parts,
): boolean {
  const { community, inbox, settings, features } = nova;
  const { id, channel_id: channelId, guild_id: guildId, author } = message;
  const [server, desk] = [community.of(guildId), deskOf(features, channelId)];
  if (!server || inbox.outcomeOf(id) || (desk && !(addressed && desk.admits(channelId, asker)))) return false;
  const request = { id, channelId, guildId, addressed, asker };
  if (settings.of(scope, channelId).paused) {
    inbox.add(id, request, "paused");
    return false;
  }
  if (author.bot && !community.allowance.takeBotTurn(channelId, server)) return false;

  const refusal = community.allowance.take(asker, server, inbox);
  if (refusal?.isWorthSaying && !author.bot && inbox.add(id, request, "over-limit")) {
    say(nova, id, channelId, { kind: "aside", slot: 0, text: `<@${asker.id}> ${refusal.text}` }).catch(() => {});
  }
  if (desk && !refusal) atomically(nova.database, () => inbox.add(id, request, "passed-on") && desk.take(message));
  return !desk && !refusal;
}

/** Queues a request in a thread of its own, if the server wants that. */
export function queueInThread(request: Request, { nova: { community, bot }, queue }: Parts): boolean {
  const { guildId, channelId, scope, addressed } = request;
  // Any other scope would not reach into the thread.
  if (!community.of(guildId)?.threads || scope.place !== "servers" || !addressed || community.threads.has(channelId)) {
    return false;
  }
  queue.addMoving(request, () => community.threads.open(bot, request).catch(ignoreFailure));
  return true;
}

/** Access has changed: what a member may no longer ask is stopped, and their threads forget what they have read. */
export function reconsider(guildId: string, { nova: { community }, queue }: Parts): void {
  for (const job of queue.jobs.filter(({ request }) => request.guildId === guildId)) {
    const { asker } = job.request;
    const now = asker &&
      community.askerOf({ guild_id: guildId, author: { id: asker.id, bot: asker.isBot }, member: asker });
    if (asker && !(now && isAtLeast(now.level, asker.level))) queue.cancel(job, "not-owner");
  }
  for (const one of queue.conversations.values()) if (one.askerId && one.guildId === guildId) one.retireWhenIdle();
}
