import type { ServerSettings } from "../../../host/community_settings.ts";
import type { Heard } from "../../api/turns.ts";
import type { Inbox } from "../../core/store/inbox.ts";
import type { Person } from "../../api/actor.ts";
import { SlidingWindow } from "../../api/sliding_window.ts";

const MINUTE_MS = 60_000;

export interface Refusal {
  text: string;
  /** Saying so each time would be a flood of its own. */
  isWorthSaying: boolean;
}

/** How often people, bots and whole servers may ask. The owner's requests are never counted. */
export class Allowance {
  readonly #people = new SlidingWindow(MINUTE_MS);
  readonly #servers = new SlidingWindow(24 * 60 * MINUTE_MS);
  readonly #told = new SlidingWindow(MINUTE_MS);
  /** By channel, the bots' requests since a person last spoke there. */
  readonly #botTurns = new Map<string, number>();

  /** Counts a request, unless it is refused. */
  take({ id, guildId }: Person, settings: ServerSettings, inbox: Inbox): Refusal | undefined {
    const dayEnds = this.#servers.fullUntil(guildId, settings.requestsPerDay, () => inbox.askedIn(guildId));
    const until = dayEnds ?? this.#people.fullUntil(id, settings.requestsPerMinute);
    if (!until) {
      this.#servers.add(guildId);
      return void this.#people.add(id);
    }
    const isWorthSaying = this.#told.take(dayEnds ? guildId : id, 1);
    const why = dayEnds ? "This server has used its requests for the day." : "That is too many requests in a minute.";
    return { text: `${why} Ask again <t:${Math.ceil(until / 1000)}:R>.`, isWorthSaying };
  }

  /** False once the bots in that channel have had their turns. */
  takeBotTurn(channelId: string, { botTurns }: ServerSettings): boolean {
    const used = this.#botTurns.get(channelId) ?? 0;
    this.#botTurns.set(channelId, used + 1);
    return used < botTurns;
  }

  hear({ author, webhook_id, channel_id }: Heard): void {
    if (!author.bot && !webhook_id) this.#botTurns.delete(channel_id);
  }
}
