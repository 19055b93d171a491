import { GatewayDispatchEvents as Dispatch, type GatewayDispatchPayload } from "discord-api-types/v10";
import { asDiscordError, ignoreFailure, isRetryable } from "../../../gateway/protocol/errors.ts";
import { Shard, shardIdOf } from "../../../gateway/protocol/shard.ts";
import { isId, oldestFirst } from "../../../gateway/protocol/snowflake.ts";
import { changeReaction } from "../../../gateway/send/change.ts";
import type { Actor } from "../../api/actor.ts";
import { fetchMessage, type IncomingMessage } from "../../api/messages.ts";
import { type Notice, STATE_EMOJI } from "../../api/messenger.ts";
import { inputOf, messagesOf, type TurnRequest } from "../../api/turns.ts";
import { ASIDE_SLOTS, uncertainNotice } from "../messaging/notices.ts";
import { retryButton } from "../output/answer_buttons.ts";
import { conversationKey } from "../store/conversation_settings.ts";
import type { OpenRequest } from "../store/inbox.ts";
import { needsResubmit } from "../turns/queue.ts";
import { CatchUp, fetchMember } from "./catch_up.ts";
import type { IntakeDependencies } from "./dependencies.ts";

/** A request that has brought the listener down this often would only do so again. */
const MAX_TURNS = 5;
/** The wait before another try at a request that was left open because Discord was out of reach. */
const RETRY_MS = 2000;
const NOT_RESUBMITTED = "A restart cut this request off, and I cannot run it again.";

/** Answers or ends each request that was missed, or that a crash or an outage left open. */
export class Recovery {
  readonly catchUp: CatchUp;
  /** The work under way in each channel. A channel that is slow holds up no other. */
  readonly #running = new Map<string, Promise<void>>();
  /** The requests that an earlier run of the listener left open. */
  readonly #cutOff: Set<string>;

  constructor(private readonly dependencies: IntakeDependencies) {
    const { inbox, queue, clock, events } = dependencies;
    this.catchUp = new CatchUp(dependencies, (channelIds) => this.#recoverAll(channelIds));
    this.#cutOff = new Set(inbox.open().map(({ id }) => id));
    queue.onLeftOpen = () => clock.after(RETRY_MS, () => this.sweep());
    events.on("recovery", "deliveryResolved", () => this.sweep());
  }

  /** For a new scope, or a shard's new session, either of which may have missed messages. */
  catchUpEverywhere(shard = new Shard(0, 1)): void {
    this.catchUp.markAll(shard);
    this.sweep();
  }

  /** Follows the Gateway's sessions and servers, each of which may start with messages that were missed. */
  onDispatch({ t: name, d: data }: GatewayDispatchPayload, shard: Shard): void {
    const { lastMessages } = this.catchUp;
    switch (name) {
      case Dispatch.Ready:
        lastMessages.startSession(shard, data.guilds.map(({ id }) => id));
        return this.catchUpEverywhere(shard);
      case Dispatch.GuildCreate:
        if (data.unavailable) return lastMessages.expect([data.id]);
        lastMessages.learnServer(data);
        return this.catchUp.markServer(data.id);
      case Dispatch.GuildDelete:
        return data.unavailable ? lastMessages.expect([data.id]) : lastMessages.forget(data.id);
      case Dispatch.MessageCreate:
        if (this.catchUp.isMarked(data.channel_id) && this.dependencies.inbox.outcomeOf(data.id) === "open") {
          this.catchUp.hurry(data.channel_id);
        }
        return lastMessages.learnMessage(data);
      case Dispatch.InteractionCreate:
        return this.catchUp.hurry(data.channel?.id ?? "");
    }
  }

  onHeartbeat(shard: Shard): void {
    this.catchUp.onHeartbeat(shard);
    if (this.#running.size === 0) this.sweep();
  }

  /** Recovers each channel that has missed messages or open requests. What it cannot finish, the next sweep will. */
  sweep(): void {
    const { shards } = this.dependencies.gatewayStatus();
    // A shard that is about to connect may bring a later message, such as `nova stop`, which has to be read first.
    const withOpenRequests = this.#outstanding()
      .filter(({ audience }) => shards?.[shardIdOf(audience.guildId, shards.length)]?.state !== "starting")
      .map(({ audience }) => audience.channelId);
    this.#recoverAll([...this.catchUp.channelIds, ...withOpenRequests]);
  }

  #recoverAll(channelIds: string[]): void {
    const { queue, signal } = this.dependencies;
    for (const channelId of new Set(channelIds)) {
      // What is new must not overtake what was missed.
      const hold = queue.hold(channelId);
      const work = (this.#running.get(channelId) ?? Promise.resolve()).then(() => this.#recover(channelId))
        .catch((error) => signal.aborted ? undefined : Promise.reject(error))
        .finally(() => {
          if (this.#running.get(channelId) === work) this.#running.delete(channelId);
          hold[Symbol.dispose]();
        });
      this.#running.set(channelId, work);
    }
  }

  #outstanding(): OpenRequest[] {
    const { inbox, queue } = this.dependencies;
    return inbox.open().filter(({ id }) => !queue.isInHand(id));
  }

  async #recover(channelId: string): Promise<void> {
    const fetched = await this.catchUp.read(channelId);
    const open = this.#outstanding().filter(({ audience }) => audience.channelId === channelId);
    for (const request of open.filter(({ origin }) => origin?.needsResubmit)) await this.#release(request);
    const rereadable = open.filter(({ origin }) => !origin?.needsResubmit);
    for (const requests of Map.groupBy(rereadable, ({ actorId }) => actorId).values()) {
      await this.#resume(requests, fetched);
    }
  }

  /** Lets a feature's deferred turn run. If the feature has not submitted the request again, ends the request. */
  async #release(request: OpenRequest): Promise<void> {
    const { queue, turns, inbox } = this.dependencies;
    const needsTurn = await this.#needsTurn(request);
    const turn = queue.find(request.id);
    const outcome = inbox.outcomeOf(request.id);
    if (!needsTurn) return outcome === "open" ? undefined : turn?.cancel(outcome === "answered" ? outcome : "failed");
    if (!turn && outcome === "open") await this.#close(request, { text: NOT_RESUBMITTED });
    else if (turn?.phase === "deferred") turns.enqueue(turn, { isOwed: true });
  }

  /** Makes one turn of all that one person has outstanding in a channel. */
  async #resume(requests: OpenRequest[], fetched: IncomingMessage[]): Promise<void> {
    const { listening, inbox } = this.dependencies;
    const unanswered: OpenRequest[] = [];
    for (const request of requests) {
      // A request waits until Nova listens in its channel again, unless its feature wants a restart reported.
      const isDue = listening.of(request.audience) || request.origin?.crashReport;
      if (isDue && await this.#needsTurn(request)) unanswered.push(request);
    }
    // A request that has had a turn keeps its ID, and so its nonces.
    const first = unanswered.find(({ turns }) => turns > 0) ?? unanswered[0];
    if (!first) return;
    const messages = await this.#reread(unanswered, fetched).catch(asDiscordError);
    const actor = await this.#actorOf(first).catch(asDiscordError);
    if (isRetryable(messages) || isRetryable(actor)) return;
    // `nova stop` may have ended some of them while Discord was being asked.
    const stillOpen = unanswered.filter(({ id }) => inbox.outcomeOf(id) === "open");
    if (stillOpen.length < unanswered.length) return this.#resume(stillOpen, fetched);
    if (!actor || actor instanceof Error) return unanswered.forEach(({ id }) => inbox.finish(id, "not-owner"));
    for (const { id } of unanswered) inbox.merge(id, first.id);
    if (messages instanceof Error) {
      return this.#close(first, { text: "I was interrupted, and may not read your request again. Please repeat it." });
    }
    if (messages.length === 0) return inbox.finish(first.id, "withdrawn");
    this.#enqueue({ ...first, isAddressed: unanswered.some(({ isAddressed }) => isAddressed) }, actor, messages);
  }

  /** Queues a recovered request, however full its lane is. The same person's waiting requests are merged into it. */
  #enqueue({ id, audience, origin, isAddressed }: OpenRequest, actor: Actor, messages: IncomingMessage[]): void {
    const { inbox, queue, turns } = this.dependencies;
    const waiting = turns.chatTurns.filter((turn) =>
      turn.phase === "waiting" && turn.conversationKey === conversationKey(audience, actor) &&
      !needsResubmit(turn.request)
    );
    for (const turn of waiting) {
      inbox.merge(turn.request.id, id);
      queue.remove(turn);
    }
    const input = inputOf([...messages, ...waiting.flatMap(({ request }) => messagesOf(request))]);
    const how = { isAddressed: isAddressed || waiting.some((turn) => turn.isAddressed), isTyped: !origin };
    const note = origin?.note ?? waiting.find(({ request }) => request.note)?.request.note;
    const request: TurnRequest = { id, actor, audience, input, note, afterCrash: "rerun" };
    turns.enqueue(turns.chatTurnFor(request, how), { isOwed: true });
  }

  /** A request's actor, with a member's roles fetched afresh. Undefined if that member may not chat any more. */
  async #actorOf({ actorId, audience: { guildId } }: OpenRequest): Promise<Actor | undefined> {
    const { owner, features } = this.dependencies;
    if (actorId === owner.id) return owner;
    const member = await fetchMember(this.dependencies, guildId, actorId);
    return member && features.membership?.chatterOf({ guild_id: guildId, author: member.user, member });
  }

  /** Finds out what was posted for a request. If anything was, it ends the request, lest it be answered twice. */
  async #needsTurn(request: OpenRequest): Promise<boolean> {
    const { bot, inbox, messenger: { outbox, notices } } = this.dependencies;
    const { id, audience, origin } = request;
    if (!await outbox.settle(bot, id)) {
      const notice = uncertainNotice(outbox.uncertain(id)[0]?.id ?? "", "my answer");
      await notices.tellOwner({ requestId: id, kind: "aside", slot: ASIDE_SLOTS.uncertain }, audience, notice)
        .catch(ignoreFailure);
      return false;
    }
    const sent = outbox.sentCount(id, "answer");
    if (outbox.sentCount(id, "notice") > 0 || sent >= (request.expectedParts ?? Infinity)) {
      inbox.finish(id, sent > 0 ? "answered" : "failed");
    } else if (origin?.crashReport && this.#cutOff.has(id)) {
      await this.#close(request, { text: origin.crashReport });
    } else if (sent > 0) {
      const text = "I was interrupted, so that answer may not be complete. Ask again for the rest.";
      await this.#close(request, { text });
    } else if (request.turns >= MAX_TURNS) {
      await this.#close(request, { text: "I was interrupted each time that I tried to answer. Ask again." });
    } else return true;
    if (isId(id)) changeReaction(bot.background, "DELETE", audience.channelId, id, STATE_EMOJI.working).catch(() => {});
    return false;
  }

  /** Ends a request as failed, once its audience has been told. It stays open if Discord is out of reach. */
  async #close({ id, actorId, audience, origin }: OpenRequest, notice: Notice): Promise<void> {
    const { inbox, messenger } = this.dependencies;
    const isSilent = origin?.hasOwnOutput && !origin.crashReport;
    const retry = origin?.retry ?? (origin?.needsResubmit ? undefined : retryButton(id));
    const isTold = isSilent ||
      await messenger.notices.close(id, actorId, audience, { ...notice, buttons: retry && [retry] }).then(
        () => true,
        () => false,
      );
    if (isTold) inbox.finish(id, "failed", { cause: notice.text });
  }

  /** The requests' messages as they are now, without those that have been deleted. */
  async #reread(requests: OpenRequest[], fetched: IncomingMessage[]): Promise<IncomingMessage[]> {
    const reading = requests.flatMap(({ audience: { channelId, guildId }, messageIds, origin }) =>
      messageIds.map(async (id) =>
        fetched.find((message) => message.id === id) ??
          await fetchMessage(this.dependencies.bot, { channelId: origin?.from ?? channelId, guildId }, id)
      )
    );
    return oldestFirst((await Promise.all(reading)).filter((message) => message !== undefined));
  }
}
