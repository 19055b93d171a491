import { GatewayDispatchEvents as Dispatch, type GatewayDispatchPayload } from "discord-api-types/v10";
import { discordNow } from "../../../../gateway/protocol/clock.ts";
import { ignoreFailure } from "../../../../gateway/protocol/errors.ts";
import { isId, timeOf } from "../../../../gateway/protocol/snowflake.ts";
import type { Actor } from "../../../api/actor.ts";
import type { Audience } from "../../../api/audience.ts";
import type { Exposure } from "../../../api/exposure.ts";
import { fetchMessage } from "../../../api/messages.ts";
import type { TurnResult } from "../../../api/output.ts";
import type { ChatTurnInfo, RequestPart } from "../../../api/prompt.ts";
import { messagesOf, type TurnRequest } from "../../../api/turns.ts";
import type { MemoryContext } from "../api/part.ts";
import { wasSaidToChannel } from "./entry.ts";
import { type Log, type LoggedRequest, REMOVAL_BATCH } from "./log.ts";

/** Whether this actor's requests are logged. What Nova asks by itself is nobody's words, and neither is a bot's. */
export function isLogged({ settings, servers }: MemoryContext, actor: Actor): boolean {
  if (actor.kind !== "member") return actor.kind === "owner" && settings.log;
  return !actor.isBot && servers.settingsOf(actor.guildId)?.memory === true;
}

/** Writes each request and answer into the log, and keeps them as they are in Discord. */
export class Recorder {
  /** By request, the exposure of each logged turn that is under way. */
  readonly #exposures = new Map<string, Exposure>();
  /** The requests under way whose answer is not the model's last text: part was deleted, or came before a correction. */
  readonly #postedOtherwise = new Set<string>();
  /** By request, the live turns that may not have been meant for Nova. Each is written only if it gets an answer. */
  readonly #undecided = new Map<string, ChatTurnInfo>();

  constructor(
    private readonly context: MemoryContext,
    private readonly log: Log,
    private readonly logs: (actor: Actor) => boolean = (actor) => isLogged(context, actor),
  ) {
    // After a power cut the turn runs again, and writes its request again.
    context.on("turnStart", (_request, turn) => context.store.unsyncedTransaction(() => this.saveRequest(turn)));
    context.on("turnEnd", (requestId, result) => this.#saveAnswer(requestId, result));
    context.on("gateway", (event) => this.#follow(event));
  }

  /** Called when a turn starts, and again when its voice notes and corrections are known. */
  saveRequest(turn: ChatTurnInfo): void {
    if (turn.request.live?.isOptional) this.#undecided.set(turn.request.id, turn);
    else this.#writeRequest(turn);
  }

  #writeRequest(turn: ChatTurnInfo): void {
    const entry = this.entryFor(turn);
    if (!entry) return;
    const { requestId } = entry;
    const isErased = this.#exposures.has(requestId) && !this.log.ofRequest(requestId);
    if (isErased) return;
    this.#exposures.set(requestId, turn.exposure);
    if (this.context.messenger.messagesOf(requestId, "answer").length > 0) this.#postedOtherwise.add(requestId);
    this.log.saveRequest(entry);
    if (entry.parts.length > 1) this.#removeMerged(entry);
  }

  /** Recovery answers several open requests as one. The others never end, so their entries would stay as copies. */
  #removeMerged({ requestId, parts }: LoggedRequest): void {
    const isTakenOver = (part: RequestPart): boolean =>
      parts.some(({ kind, messageId }) => kind === part.kind && messageId === part.messageId);
    for (const { messageId } of parts) {
      for (const other of messageId ? this.log.ofMessage(messageId, "request") : []) {
        if (other.requestId === requestId || other.answer !== undefined || !other.parts.every(isTakenOver)) continue;
        this.#exposures.delete(other.requestId);
        this.log.remove([other]);
      }
    }
  }

  /** What is written down of a request. Undefined if it is not logged. */
  entryFor({ request, conversationKey, parts }: ChatTurnInfo): LoggedRequest | undefined {
    const { id: requestId, actor, audience, output, live } = request;
    if (actor.kind === "system" || !this.logs(actor)) return undefined;
    const [first] = messagesOf(request);
    return {
      ...audience,
      requestId,
      personId: actor.id,
      personName: live?.speakerName ?? first?.author.global_name ?? first?.author.username ?? this.context.owner.name,
      isMember: actor.kind === "member",
      conversationKey,
      at: isId(requestId) ? timeOf(requestId) : discordNow(),
      isPosted: !output && parts.every(wasSaidToChannel),
      parts: newParts(request, parts).map((part) => ({ ...part, text: this.#asKept(part.text) })),
    };
  }

  /** A text without the bots' tokens, and without the mention in front that only calls Nova. */
  #asKept(text: string): string {
    const { host, discord: { self } } = this.context;
    return host.redact(text).replace(new RegExp(`^<@!?${self.id}>[\\s,:]*(?=\\S)`), "");
  }

  async #saveAnswer(requestId: string, { outcome, text }: TurnResult): Promise<void> {
    const { log, context: { messenger, host } } = this;
    const undecided = this.#undecided.get(requestId);
    this.#undecided.delete(requestId);
    if (undecided && outcome === "answered") this.#writeRequest(undecided);
    const exposure = this.#exposures.get(requestId)?.record();
    this.#exposures.delete(requestId);
    const isPostedOtherwise = this.#postedOtherwise.delete(requestId);
    const entry = log.ofRequest(requestId);
    if (!entry) return;
    // What Nova only overheard, and kept silent about, was no request to it.
    const isEmpty = entry.parts.length === 0 && !text;
    if (outcome === "silent" || outcome === "withdrawn" || isEmpty) return log.remove([entry]);
    const messageIds = messenger.messagesOf(requestId, "answer");
    // After a stop, a correction, a crash or a deletion, only Discord has the text that stands.
    const isInDiscord = messageIds.length > 0 && (!text || isPostedOtherwise);
    const answer = isInDiscord ? await this.#readPosted(entry, messageIds) : text;
    const current = log.ofRequest(requestId);
    if (current) log.saveAnswer(current, { answer: host.redact(answer), exposure }, messageIds);
  }

  async #readPosted(audience: Audience, messageIds: string[]): Promise<string> {
    const { bot } = this.context.discord;
    const posted = await Promise.all(messageIds.map((id) => fetchMessage(bot, audience, id).catch(ignoreFailure)));
    return posted.flatMap((message) => message?.content || []).join("\n\n");
  }

  #follow({ t: name, d: data }: GatewayDispatchPayload): void {
    if (name === Dispatch.MessageDelete) this.#onDelete(data.id);
    if (name === Dispatch.MessageDeleteBulk) data.ids.forEach((id) => this.#onDelete(id));
    // Discord sends no event for the messages that go with a channel.
    if (name === Dispatch.ChannelDelete || name === Dispatch.ThreadDelete) this.#onChannelDelete(data.id);
    // A link's preview updates a message too, but is no edit.
    if (name === Dispatch.MessageUpdate && data.edited_timestamp && data.author?.id !== this.context.discord.self.id) {
      this.#onEdit(data.id, this.#asKept(data.content), data.attachments.length > 0);
    }
  }

  #onEdit(messageId: string, text: string, hasFiles: boolean): void {
    for (const entry of this.log.ofMessage(messageId, "request")) {
      const parts = entry.parts.flatMap((part) => {
        if (part.messageId !== messageId) return [part];
        if (part.kind === "typed") return [{ ...part, text }];
        return hasFiles ? [part] : [];
      });
      if (JSON.stringify(parts) !== JSON.stringify(entry.parts)) this.log.revise(entry, { parts });
    }
  }

  #onDelete(messageId: string): void {
    const { log, context: { messenger } } = this;
    for (const requestId of this.#exposures.keys()) {
      if (messenger.messagesOf(requestId, "answer").includes(messageId)) this.#postedOtherwise.add(requestId);
    }
    for (const entry of log.ofMessage(messageId, "answer")) log.revise(entry, { answer: "" });
    for (const entry of log.ofMessage(messageId, "request")) {
      const parts = entry.parts.filter((part) => part.messageId !== messageId);
      if (parts.some((part) => part.messageId)) log.revise(entry, { parts });
      else {
        log.remove([entry]);
        // Its turn may go on with a later message, which gets an entry of its own.
        this.#exposures.delete(entry.requestId);
      }
    }
  }

  #onChannelDelete(channelId: string): void {
    const entries = this.log.ofChannel(channelId, REMOVAL_BATCH);
    if (entries.length === 0) return;
    this.log.remove(entries);
    this.context.clock.after(0, () => this.#onChannelDelete(channelId));
  }
}

/**
 * The turn after an approval goes on with a request that the log has already, so only its corrections are new. A marker
 * stands for the rest. It is nobody's words, and has the entry go when the request's message is deleted.
 */
function newParts({ approvedCallId, input }: TurnRequest, parts: RequestPart[]): RequestPart[] {
  if (!approvedCallId) return parts;
  const earlierTexts = input.filter((one) => "text" in one && one.text).length;
  const corrections = parts.filter(({ messageId }) => !messageId).slice(earlierTexts);
  return [{ kind: "pasted", messageId: messagesOf({ input })[0]?.id, text: "[approved a call]" }, ...corrections];
}
