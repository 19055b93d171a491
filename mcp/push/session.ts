import type { APIMessage } from "discord-api-types/v10";
import * as z from "zod";
import { withoutToolHints } from "../../gateway/protocol/errors.ts";
import { namesNova, TypedAnswers } from "../../gateway/questions/typed_answers.ts";
import { changeReaction } from "../../gateway/send/change.ts";
import { randomNonce } from "../../gateway/send/nonce.ts";
import { sendPart } from "../../gateway/send/send.ts";
import { PUSHED_EMOJI } from "../../gateway/watch/pushed.ts";
import type { Watcher } from "../../gateway/watch/watcher.ts";
import type { WatchRequest } from "../../host/listener/watch_request.ts";
import type { Log } from "../../host/log.ts";
import type { Redact } from "../../host/redact.ts";
import { messageOf } from "../../host/user_error.ts";
import { abortable, wait } from "../../host/wait.ts";
import type { ServerProtocol } from "../protocol.ts";
import type { Extension } from "../server.ts";
import { asText, isOwners, toEvent } from "./event.ts";
import { PermissionRelay } from "./permission_relay.ts";
import type { PushPlace } from "./place.ts";

const CHANNEL = "notifications/claude/channel";
const HOW_TO_LOAD = "Only Claude Code takes pushed messages, and only if it was started with " +
  "`--dangerously-load-development-channels server:<this server's name>`.";

const permissionRequest = z.object({
  request_id: z.string(),
  tool_name: z.string(),
  description: z.string().default(""),
  input_preview: z.string(),
});

export const TIMING = {
  /** How long a permission prompt waits before it is denied. */
  promptMs: 3_600_000,
  /** How long a client may do nothing after its first message before the owner is told. */
  silenceMs: 60_000,
  /** How long a place that cannot be read is left before it is tried again. */
  retryMs: 60_000,
};

export interface SessionOptions {
  place: PushPlace;
  watcher: Watcher;
  log: Log;
  redact: Redact;
  timing: typeof TIMING;
}

/** Claude Code's "channels" capability: delivers the owner's messages, and relays permission prompts. */
export class PushSession implements Extension {
  readonly experimental = { "claude/channel": {}, "claude/channel/permission": {} };
  readonly #closing = new AbortController();
  readonly #ready = Promise.withResolvers<ServerProtocol>();
  readonly #relay: PermissionRelay;
  /** Whether the client has done anything since a message was delivered. The protocol has no acknowledgement. */
  #hasResponded = false;
  #silence?: ReturnType<typeof setTimeout>;
  /** One at a time, so that a backlog of them ends with the session. */
  #reactions = Promise.resolve();
  readonly #claim: NonNullable<WatchRequest["push"]>;

  constructor(private readonly options: SessionOptions) {
    this.#claim = { sessionId: crypto.randomUUID(), ownerId: options.place.ownerId, after: options.place.after };
    this.#relay = new PermissionRelay({
      ...options,
      promptMs: options.timing.promptMs,
      decide: (request_id, behavior) => this.#notify(`${CHANNEL}/permission`, { request_id, behavior }),
      tellOwner: (text) => this.#tellOwner(text),
    });
  }

  attach(server: ServerProtocol): void {
    const { log, place } = this.options;
    server.onNotification("notifications/initialized", () => {
      log.info("pushing", { channelId: place.channel.id, ownerId: place.ownerId });
      if (server.clientName !== "claude-code") {
        log.warn("push", { why: `This client may lack channels. ${HOW_TO_LOAD}` });
      }
      this.#ready.resolve(server);
      this.#relay.closeAbandoned().catch(() => {});
    });
    server.onNotification(`${CHANNEL}/permission_request`, (params) => {
      const request = permissionRequest.parse(params);
      this.#hasResponded = true;
      this.#relay.ask(request);
    });
    this.#watch();
  }

  /** Has Nova leave the owner's messages in the place alone, or with `isOver` take them again. False if Nova is off. */
  announce(isOver = false): Promise<boolean> {
    const { place: { bot, channel }, watcher } = this.options;
    return watcher.announcePush(bot, channel, { ...this.#claim, isOver });
  }

  noteCall(tool: string, input: unknown): void {
    if (this.#silence) this.#hasResponded = true;
    this.#relay.noteCall(tool, input);
  }

  /** Closes the open prompts, and gives the place back to Nova. */
  async close(): Promise<void> {
    this.#closing.abort();
    clearTimeout(this.#silence);
    await Promise.all([this.#relay.close(), this.announce(true)]);
  }

  /** Delivers messages until the session closes. After a failure it goes on from the last one that it read. */
  async #watch(): Promise<void> {
    const { place: { channel, ownerId, ...place }, watcher, log, timing } = this.options;
    const { signal } = this.#closing;
    const bot = place.bot.until(signal);
    const options = { push: this.#claim, needsGateway: true };
    let { after } = place;
    let answers: TypedAnswers | undefined;
    for (let hasReported = false; !signal.aborted;) {
      try {
        answers ??= new TypedAnswers((await bot.cached.self()).id);
        for await (const page of watcher.messages(bot, channel, after, options)) {
          for (const message of page) {
            const questionId = answers.see(message);
            if (isOwners(message, ownerId)) await this.#deliver(message, questionId);
            [after, hasReported] = [message.id, false];
          }
        }
      } catch (error) {
        if (signal.aborted) return;
        if (!hasReported) {
          const why = `Messages from Discord are held up. ${messageOf(error)}`;
          log.error("push", { why: withoutToolHints(why) });
          const content = asText(`[from discord-nova, not the owner: tell the user in the terminal] ${why}`);
          await this.#notify(CHANNEL, { content, meta: { event: "error" } });
        }
        hasReported = true;
        await wait(timing.retryMs, signal).catch(() => {});
      }
    }
  }

  async #deliver(message: APIMessage, questionId: string | undefined): Promise<void> {
    const { place: { bot, channel }, watcher, redact, timing } = this.options;
    if (namesNova(message) && await this.announce()) return;
    const event = toEvent(message, questionId);
    await this.#notify(CHANNEL, { ...event, content: redact(event.content) });
    if (this.#closing.signal.aborted) return;
    const marking = bot.until(this.#closing.signal).background;
    this.#reactions = this.#reactions
      .then(() => changeReaction(marking, "PUT", channel.id, message.id, PUSHED_EMOJI)).catch(() => {});
    watcher.reportTaken(bot, channel, [message], this.#claim).catch(() => {});
    this.#silence ??= setTimeout(() => {
      if (this.#hasResponded) return;
      this.#tellOwner(`I passed your message on, but the session has not responded. It may be busy. ${HOW_TO_LOAD}`);
    }, timing.silenceMs);
  }

  /** Waits for the handshake. Sends nothing once the client has gone. */
  async #notify(method: string, params: Record<string, unknown>): Promise<void> {
    await abortable(this.#ready.promise, this.#closing.signal)
      .then((server) => server.notify({ method, params })).catch(() => {});
  }

  async #tellOwner(text: string): Promise<void> {
    const { place: { bot, channel }, log, redact } = this.options;
    const content = redact(text);
    log.warn("push", { why: content });
    await sendPart(bot, channel, { body: { content, allowed_mentions: { parse: [] } } }, randomNonce())
      .catch((error) => log.warn("push", { why: messageOf(error) }));
  }
}
