import { GatewayDispatchEvents as Dispatch, type GatewayDispatchPayload } from "discord-api-types/v10";
import { discordNow } from "../../../../gateway/protocol/clock.ts";
import { isId, timeOf } from "../../../../gateway/protocol/snowflake.ts";
import type { Actor } from "../../../api/actor.ts";
import type { Exposure } from "../../../api/exposure.ts";
import type { TurnResult } from "../../../api/output.ts";
import type { ChatTurnInfo } from "../../../api/prompt.ts";
import { messagesOf } from "../../../api/turns.ts";
import type { MemoryContext } from "../api/part.ts";
import type { Log } from "./log.ts";

/** Whether this actor's requests are logged. What Nova asks by itself is nobody's words, and neither is a bot's. */
export function isLogged({ settings, servers }: MemoryContext, actor: Actor): boolean {
  if (actor.kind !== "member") return actor.kind === "owner" && settings.log;
  return !actor.isBot && servers.settingsOf(actor.guildId)?.memory === true;
}

/** Writes each request and answer into the log, and keeps them as they are in Discord. */
export class Recorder {
  /** By request, the exposure of each logged turn that is under way. */
  readonly #exposures = new Map<string, Exposure>();

  constructor(private readonly context: MemoryContext, private readonly log: Log) {
    context.on("turnStart", (_request, turn) => this.saveRequest(turn));
    context.on("turnEnd", (requestId, result) => this.#saveAnswer(requestId, result));
    context.on("gateway", (event) => this.#follow(event));
  }

  /** Called when a turn starts, and again when its voice notes and corrections are known. */
  saveRequest({ request, conversationKey, parts, exposure }: ChatTurnInfo): void {
    const { id: requestId, actor, audience, output } = request;
    if (actor.kind === "system" || !isLogged(this.context, actor)) return;
    const [first] = messagesOf(request);
    this.#exposures.set(requestId, exposure);
    this.log.saveRequest({
      ...audience,
      requestId,
      personId: actor.id,
      personName: first?.author.global_name ?? first?.author.username ?? this.context.owner.name,
      isMember: actor.kind === "member",
      conversationKey,
      at: isId(requestId) ? timeOf(requestId) : discordNow(),
      isPosted: !output && parts.every(({ messageId }) => messageId),
      parts: parts.map((part) => ({ ...part, text: this.context.host.redact(part.text) })),
    });
  }

  #saveAnswer(requestId: string, { outcome, text }: TurnResult): void {
    const { log, context: { messenger, host } } = this;
    const exposure = this.#exposures.get(requestId)?.record();
    this.#exposures.delete(requestId);
    const entry = log.ofRequest(requestId);
    if (!entry) return;
    // What Nova only overheard, and kept silent about, was no request to it.
    const isEmpty = entry.parts.length === 0 && !text;
    if (outcome === "silent" || outcome === "withdrawn" || isEmpty) return log.remove([entry]);
    log.saveAnswer(entry, { answer: host.redact(text), exposure }, messenger.messagesOf(requestId, "answer"));
  }

  #follow({ t: name, d: data }: GatewayDispatchPayload): void {
    if (name === Dispatch.MessageDelete) this.#onDelete(data.id);
    if (name === Dispatch.MessageDeleteBulk) data.ids.forEach((id) => this.#onDelete(id));
    // A link's preview updates a message too, but is no edit.
    if (name === Dispatch.MessageUpdate && data.edited_timestamp && data.author?.id !== this.context.discord.self.id) {
      this.#onEdit(data.id, this.context.host.redact(data.content));
    }
  }

  #onEdit(messageId: string, text: string): void {
    for (const entry of this.log.ofMessage(messageId, "request")) {
      const parts = entry.parts.map((part) =>
        part.messageId === messageId && part.kind === "typed" ? { ...part, text } : part
      );
      if (JSON.stringify(parts) !== JSON.stringify(entry.parts)) this.log.revise(entry, { parts });
    }
  }

  #onDelete(messageId: string): void {
    const { log } = this;
    for (const entry of log.ofMessage(messageId, "answer")) log.revise(entry, { answer: "" });
    for (const entry of log.ofMessage(messageId, "request")) {
      const parts = entry.parts.filter((part) => part.messageId !== messageId);
      if (parts.some((part) => part.messageId)) log.revise(entry, { parts });
      else log.remove([entry]);
    }
  }
}
