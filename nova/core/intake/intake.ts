import { GatewayDispatchEvents as Dispatch, type GatewayDispatchPayload } from "discord-api-types/v10";
import { discordNow } from "../../../gateway/protocol/clock.ts";
import type { Shard } from "../../../gateway/protocol/shard.ts";
import { timeOf } from "../../../gateway/protocol/snowflake.ts";
import { audienceOf, type IncomingMessage } from "../../api/messages.ts";
import { messagesOf, type TurnInput } from "../../api/turns.ts";
import type { ChatTurn } from "../chat/chat_turn.ts";
import { Batcher } from "./batcher.ts";
import type { IntakeDependencies } from "./dependencies.ts";
import { handleInteraction } from "./interactions.ts";
import { MessageMenus } from "./message_menus.ts";
import { Recovery } from "./recovery.ts";
import { routeMessage } from "./router.ts";

/** A forgotten mention is often added by an edit, which counts as a new message for this long. */
const LATE_EDIT_MS = 10 * 60_000;

/** Turns the Gateway's events into commands and turns. */
export class Intake {
  readonly recovery: Recovery;
  readonly #batcher: Batcher;
  readonly #menus: MessageMenus;

  constructor(private readonly dependencies: IntakeDependencies) {
    this.recovery = new Recovery(dependencies);
    this.#batcher = new Batcher(dependencies);
    this.#menus = new MessageMenus(dependencies);
    dependencies.clientWaits.held.onUntaken = (message) => this.#take(message);
  }

  dispatch(event: GatewayDispatchPayload, shard: Shard): void {
    this.dependencies.clientWaits.onDispatch(event);
    const outdated = this.#turnsOutdatedBy(event);
    this.#handle(event, shard);
    for (const turn of outdated.filter(({ phase }) => phase === "preparing")) {
      turn.revise(turn.request.input.map((one) => withCurrentParent(one, event)));
      turn.prepare();
    }
    this.recovery.onDispatch(event, shard);
  }

  /** The turns whose prepared context may hold a message that this event edits or deletes, their own or an earlier one. */
  #turnsOutdatedBy({ t: name, d: data }: GatewayDispatchPayload): ChatTurn[] {
    const { self, turns } = this.dependencies;
    // Nova's own edits are progress and buttons, which no prompt shows.
    const isEdit = name === Dispatch.MessageUpdate && data.edited_timestamp && data.author?.id !== self.id;
    if (!isEdit && name !== Dispatch.MessageDelete && name !== Dispatch.MessageDeleteBulk) return [];
    return turns.chatTurns.filter((turn) =>
      turn.isPreparedEarly && turn.request.audience.channelId === data.channel_id
    );
  }

  #handle({ t: name, d: data }: GatewayDispatchPayload, shard: Shard): void {
    const { listening, commands, log } = this.dependencies;
    switch (name) {
      case Dispatch.MessageCreate:
        return this.#onMessage(data);
      case Dispatch.MessageUpdate:
        return this.#onEdit(data);
      case Dispatch.MessageDelete:
        return this.#onDelete(data.id);
      case Dispatch.MessageDeleteBulk:
        return data.ids.forEach((id) => this.#onDelete(id));
      case Dispatch.InteractionCreate:
        return void commands.track(handleInteraction(this.dependencies, this.#menus, data))
          .catch(() => log.warn("an interaction was not answered"));
      case Dispatch.Ready:
        for (const id of listening.guildIds) if (shard.has(id)) listening.guildIds.delete(id);
        return data.guilds.forEach(({ id }) => listening.guildIds.add(id));
      case Dispatch.GuildCreate:
        listening.guildIds.add(data.id);
        return listening.learnOwnRole(data.id, data.roles);
      case Dispatch.GuildRoleCreate:
        return listening.learnOwnRole(data.guild_id, [data.role]);
      case Dispatch.GuildDelete:
        return void (data.unavailable || listening.guildIds.delete(data.id));
    }
  }

  #onMessage(message: IncomingMessage): void {
    const { self, listening, statistics, turns, messenger: { outbox } } = this.dependencies;
    const isOwn = message.author.id === self.id;
    if (isOwn) outbox.confirmByEcho(message);
    const conversation = turns.conversations.find(message.channel_id);
    if (conversation && !(isOwn && (message.webhook_id || outbox.kindOf(message.id) === "aside"))) {
      conversation.latestMessageId = message.id;
    }
    if (isOwn) return;
    const isTaken = this.#take(message);
    const scope = listening.of(audienceOf(message));
    if (!scope) return;
    statistics.count(scope.place, "received");
    statistics.count(scope.place, isTaken ? "triggered" : "skipped");
  }

  /** True if the message has become a request, or part of one, for Nova's model. */
  #take(message: IncomingMessage): boolean {
    const { admission, features, turns } = this.dependencies;
    const [audience, author] = [audienceOf(message), admission.actorOf(message)];
    const isBatching = author !== undefined && this.#batcher.isOpen(audience, author);
    // An edit can make a held message Nova's.
    this.dependencies.clientWaits.held.drop(message.id);
    const admitted = routeMessage(this.dependencies, message, isBatching);
    if (!admitted) return false;
    const { actor, isAddressed } = admitted;
    const openThread = actor.kind === "member" && isAddressed && !isBatching &&
      features.membership?.threadOpener(message);
    if (!openThread) return this.#batcher.add(message, admitted);
    turns.submit({ id: message.id, actor, audience, input: [{ message }], afterCrash: "rerun", openThread });
    return true;
  }

  /** A link's preview updates a message too, but is no edit. */
  #onEdit(message: IncomingMessage): void {
    if (message.author?.id !== this.dependencies.owner.id || !message.edited_timestamp) return;
    const turn = this.#turnWith(message.id);
    if (!turn) return discordNow() - timeOf(message.id) < LATE_EDIT_MS ? this.#onMessage(message) : undefined;
    const earlier = turn.request.input.find((one) => "message" in one && one.message.id === message.id);
    if (earlier && "message" in earlier && saysTheSame(earlier.message, message)) return;
    turn.revise(turn.request.input.map((one) => one === earlier ? { message } : one));
  }

  #onDelete(messageId: string): void {
    this.dependencies.clientWaits.held.drop(messageId);
    const turn = this.#turnWith(messageId);
    const input = turn?.request.input.filter((one) => !("message" in one) || one.message.id !== messageId) ?? [];
    if (input.length > 0) turn?.revise(input);
    else turn?.cancel("withdrawn");
  }

  #turnWith(messageId: string): ChatTurn | undefined {
    return this.dependencies.turns.chatTurns.find(({ request }) =>
      messagesOf(request).some(({ id }) => id === messageId)
    );
  }
}

/** A person's edit can take files off a message, but cannot add one. */
function saysTheSame(before: IncomingMessage, after: IncomingMessage): boolean {
  return before.content === after.content && before.attachments.length === after.attachments.length;
}

/** A reply carries a copy of the message that it replies to, which this event may have edited or deleted. */
function withCurrentParent(input: TurnInput, { t: name, d: data }: GatewayDispatchPayload): TurnInput {
  if (!("message" in input) || !input.message.referenced_message) return input;
  const [{ message }, { id }] = [input, input.message.referenced_message];
  const isDeleted = name === Dispatch.MessageDelete && data.id === id ||
    name === Dispatch.MessageDeleteBulk && data.ids.includes(id);
  if (isDeleted) return { ...input, message: { ...message, referenced_message: null } };
  const isEdited = name === Dispatch.MessageUpdate && data.id === id;
  return isEdited ? { ...input, message: { ...message, referenced_message: data } } : input;
}
