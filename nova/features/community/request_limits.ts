import type { Member } from "../../api/actor.ts";
import type { IncomingMessage } from "../../api/messages.ts";
import { SlidingWindow } from "../../api/sliding_window.ts";
import { waitEndTag } from "../../api/timestamp_tag.ts";
import type { Turns } from "../../api/turns.ts";
import type { ChatServerSettings } from "./manifest.ts";

const MINUTE_MS = 60_000;

export interface LimitRefusal {
  text: string;
  /** True at most once a minute, and never for a bot, which might answer the refusal. */
  isWorthSaying: boolean;
}

/** Limits how often people, bots and whole servers may ask. The owner's requests are never counted. */
export class RequestLimits {
  readonly #people = new SlidingWindow(MINUTE_MS);
  readonly #servers = new SlidingWindow(24 * 60 * MINUTE_MS);
  readonly #refusalsSaid = new SlidingWindow(MINUTE_MS);
  /** By channel, the bots' requests since a person last spoke there. */
  readonly #botTurns = new Map<string, number>();

  constructor(private readonly turns: Pick<Turns, "memberRequestTimes">) {}

  /** Counts a request, unless it is refused. */
  take({ id, guildId, isBot }: Member, channelId: string, settings: ChatServerSettings): LimitRefusal | undefined {
    if (isBot && !this.#takeBotTurn(channelId, settings.botTurns)) {
      return { text: "The bots here have had their turns.", isWorthSaying: false };
    }
    const beforeRestart = (): number[] => this.turns.memberRequestTimes(guildId);
    const dayEnds = this.#servers.fullUntil(guildId, settings.requestsPerDay, beforeRestart);
    const until = dayEnds ?? this.#people.fullUntil(id, settings.requestsPerMinute);
    if (!until) {
      this.#servers.add(guildId);
      this.#people.add(id);
      return undefined;
    }
    const isWorthSaying = !isBot && this.#refusalsSaid.take(dayEnds ? guildId : id, 1);
    const why = dayEnds ? "This server has used its requests for the day." : "That is too many requests in a minute.";
    return { text: `${why} Ask again ${waitEndTag(until, "R")}.`, isWorthSaying };
  }

  /** A person's message gives the bots in its channel their turns back. */
  onMessage({ author, webhook_id, channel_id }: IncomingMessage): void {
    if (!author.bot && !webhook_id) this.#botTurns.delete(channel_id);
  }

  #takeBotTurn(channelId: string, limit: number): boolean {
    const used = this.#botTurns.get(channelId) ?? 0;
    this.#botTurns.set(channelId, used + 1);
    return used < limit;
  }
}
