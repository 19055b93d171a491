import type { APIMessage } from "discord-api-types/v10";
import { LRUCache } from "lru-cache";
import { type Channel, isThread } from "../../../gateway/protocol/channel.ts";
import { missingFrom, type Permission, permissionsOf } from "../../../gateway/protocol/permissions.ts";
import { compose } from "../../../gateway/send/compose.ts";
import { assertCanSend, neededToSend } from "../../../gateway/send/send.ts";
import type { ModelChoice } from "../../../host/listener/agent_plan.ts";
import { UserError } from "../../../host/user_error.ts";
import type { Reply } from "../../api/command.ts";
import { meterFor, serviceAt } from "../../api/meter.ts";
import { screenWords } from "../../api/services/screen_words.ts";
import { waitEndTag } from "../../api/timestamp_tag.ts";
import type { CommunityCall } from "./context.ts";
import type { CommunityMembership } from "./membership.ts";

const BYPASSES_SLOWMODE: Permission[] = ["BypassSlowmode", "ManageMessages", "ManageChannels"];

/** What a command asks of Nova's model. */
export interface PublicRequest {
  command: string;
  /** Posted in the channel as the person's own words. */
  words: string;
  /** The part of them that the person typed, which is what AutoMod judges. */
  typed?: string;
  /** Instructions that only the model sees. */
  note?: string;
}

/**
 * Posts a command's request and then submits it. The post lets others see it, and lets Nova read it again after a
 * crash. Nova is its author, so Discord applies neither the person's permissions, nor slowmode, nor AutoMod to it.
 */
export class PublicRequests {
  /** By channel and member, when Nova last posted for them. */
  readonly #postedAt = new LRUCache<string, number>({ max: 5000 });

  constructor(private readonly membership: CommunityMembership) {}

  async submit(call: CommunityCall, { command, words, typed, note }: PublicRequest): Promise<Reply> {
    const { context, actor, channelId, guildId } = call;
    const { discord: { bot }, conversations, turns, clock } = context;
    const audience = { channelId, guildId };
    if (conversations.isPaused(audience)) throw new UserError("I am not listening here just now.");
    const [channel, author] = await Promise.all([bot.channel(channelId), bot.cached.user(actor.id)]);
    const text = `<@${actor.id}> asks:\n>>> ${words}`;
    await assertCanSend(bot, channel, compose({ content: text }));
    const key = `${channelId} ${actor.id}`;
    if (actor.kind === "member") {
      const slowmodeMs = await slowmodeFor(call, channel);
      await screenWords(context, call, command, typed);
      const nextAt = (this.#postedAt.get(key) ?? 0) + slowmodeMs;
      if (slowmodeMs > 0 && nextAt > clock.now()) {
        throw new UserError(`Slowmode is on here. Ask again ${waitEndTag(nextAt, "R")}.`);
      }
      assertAffordable(call, this.membership.modelFor(actor));
      const refusal = this.membership.takeRequest(actor, audience);
      if (refusal) throw new UserError(refusal.text);
      this.#postedAt.set(key, clock.now());
    }

    const posted = await post(call, text).catch((error) => {
      if (actor.kind === "member") this.membership.giveRequestBack(actor);
      this.#postedAt.delete(key);
      throw error;
    });
    const { id } = posted;
    const message = { ...posted, guild_id: guildId, author, content: words };
    const openThread = this.membership.threadOpener(message);
    const turn = turns.submit({ id, actor, audience, input: [{ message }], note, afterCrash: "rerun", openThread });
    if (!turn.isClosing) return { text: "On it." };
    throw new UserError("I posted your request, but too many are waiting for me to take it. Ask again later.");
  }
}

/** A refusal for money is posted only now and then, so without this a command could say "On it" and never answer. */
function assertAffordable({ context: { meter, models }, guildId }: CommunityCall, { agent, model }: ModelChoice): void {
  const backEnd = models.plan.backEnds[agent];
  // Only a running Codex or Claude Code says whether it is on a subscription.
  if (backEnd?.backend !== "openai") return;
  meterFor(meter, { guildId, kind: "answer" }).check({ ...serviceAt(backEnd.baseUrl), model, takesOwnKey: true });
}

async function post(
  { context: { discord: { bot }, messenger }, id, channelId }: CommunityCall,
  text: string,
): Promise<APIMessage> {
  const messageId = await messenger.post(id, channelId, { text }) ?? "";
  return await bot.message(channelId, messageId).catch((cause) => {
    throw new UserError("I posted your request, but could not read it back, so I will not answer it. Ask again.", {
      cause,
    });
  });
}

/** How long a person must wait between two messages in a channel. Throws if they may not write there at all. */
async function slowmodeFor(
  { context: { discord: { bot } }, actor, guildId }: CommunityCall,
  channel: Channel,
): Promise<number> {
  const [guild, governing] = await Promise.all([
    bot.server(guildId),
    isThread(channel) ? bot.channel(channel.parent_id ?? "") : channel,
  ]);
  const held = permissionsOf({ user: actor, roles: actor.roles }, guild, governing);
  if (actor.isTimedOut || missingFrom(held, neededToSend(channel, [])).length > 0) {
    throw new UserError("You cannot write here, so I cannot for you.");
  }
  const isExempt = missingFrom(held, BYPASSES_SLOWMODE).length < BYPASSES_SLOWMODE.length;
  return isExempt ? 0 : (channel.rate_limit_per_user ?? 0) * 1000;
}
