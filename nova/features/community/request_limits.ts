import { DAY_MS, MINUTE_MS } from "../../../gateway/time/time.ts";
import type { Member } from "../../api/actor.ts";
import type { IncomingMessage } from "../../api/messages.ts";
import { BACKGROUND_CALLS } from "../../api/services/background_calls.ts";
import { SlidingWindow } from "../../api/sliding_window.ts";
import { waitEndTag } from "../../api/timestamp_tag.ts";
import type { CommunityContext } from "./context.ts";
import { ForgottenRequests } from "./forgotten_requests.ts";
import { LimitNotices } from "./limit_notices.ts";
import type { ChatServerSettings } from "./manifest.ts";

export interface LimitRefusal {
  text: string;
  /** True the first time that a person meets a limit, and never for a bot, which might answer the refusal. */
  isWorthSaying: boolean;
}

/** A limit that allows no request until then. */
interface MetLimit {
  /** With its size, so that a changed limit is a new one to be told of. */
  name: string;
  until: number;
  text: string;
}

/** How many of a server's requests one member may make in any 24 hours. */
export function dailyShare(settings: Pick<ChatServerSettings, "requestsPerDay" | "memberSharePercent">): number {
  return Math.max(1, Math.floor(settings.requestsPerDay * settings.memberSharePercent / 100));
}

/** Limits how often people, bots and whole servers may ask. The owner's requests are never counted. */
export class RequestLimits {
  readonly #minutes = new SlidingWindow(MINUTE_MS);
  readonly #shares = new SlidingWindow(DAY_MS);
  readonly #servers = new SlidingWindow(DAY_MS);
  readonly #notices: LimitNotices;
  readonly #forgotten: ForgottenRequests;
  /** By channel, the bots' requests since a person last spoke there. */
  readonly #botTurns = new Map<string, number>();

  constructor(private readonly context: CommunityContext) {
    this.#notices = new LimitNotices(context);
    this.#forgotten = new ForgottenRequests(context);
  }

  /** Counts a request, unless it is refused. */
  take(member: Member, channelId: string, settings: ChatServerSettings): LimitRefusal | undefined {
    const { guildId, isBot } = member;
    if (isBot && !this.#takeBotTurn(channelId, settings.botTurns)) {
      return { text: "The bots here have had their turns.", isWorthSaying: false };
    }
    const met = this.metBy(member, settings);
    if (!met) {
      this.#servers.add(guildId);
      this.#shares.add(keyOf(member));
      this.#minutes.add(keyOf(member));
    }
    const spentUntil = this.#serverFullUntil(guildId, settings);
    if (spentUntil) this.#notices.tellAdmins(guildId, settings.requestsPerDay, spentUntil);
    return met && { text: met.text, isWorthSaying: !isBot && this.#notices.isNewTo(member, met.name, met.until) };
  }

  /** Takes back a request that came to nothing. It still counts for the minute, so that trying has a limit too. */
  giveBack(member: Member): void {
    this.#servers.undo(member.guildId);
    this.#shares.undo(keyOf(member));
  }

  /** Of the limits that a member has met, the one that lasts longest, so that they can ask at the time that it names. */
  metBy(member: Member, settings: ChatServerSettings): MetLimit | undefined {
    const { requestsPerDay, requestsPerMinute } = settings;
    const share = dailyShare(settings);
    const earlier = (): number[] => [
      ...this.#forgotten.timesOf(member.guildId, member.id),
      ...this.context.turns.memberRequestTimes(member.guildId, member.id),
    ];
    const limits = [{
      name: `server ${requestsPerDay}`,
      until: this.#serverFullUntil(member.guildId, settings) ?? 0,
      why: "This server has used its requests for the day.",
    }, {
      name: `share ${share}`,
      until: this.#shares.fullUntil(keyOf(member), share, earlier) ?? 0,
      why: `You have used your ${share === 1 ? "request" : `${share} requests`} for the day.`,
    }, {
      name: `minute ${requestsPerMinute}`,
      until: this.#minutes.fullUntil(keyOf(member), requestsPerMinute, earlier) ?? 0,
      why: "That is too many requests in a minute.",
    }];
    const { name, until, why } = limits.reduce((longest, one) => one.until > longest.until ? one : longest);
    if (!until) return undefined;
    const hour = until - Date.now() > MINUTE_MS
      ? `, at ${waitEndTag(Math.ceil(until / MINUTE_MS) * MINUTE_MS, "t")}`
      : "";
    return { name, until, text: `${why} Ask again ${waitEndTag(until, "R")}${hour}.` };
  }

  /** A person's message gives the bots in its channel their turns back. */
  onMessage({ author, webhook_id, channel_id }: IncomingMessage): void {
    if (!author.bot && !webhook_id) this.#botTurns.delete(channel_id);
  }

  #serverFullUntil(guildId: string, { requestsPerDay }: ChatServerSettings): number | undefined {
    const { turns, services } = this.context;
    const asked = this.#servers.timesOf(guildId, () => turns.memberRequestTimes(guildId));
    const unasked = services.get(BACKGROUND_CALLS)?.timesOf(guildId) ?? [];
    const until = ([...asked, ...unasked].sort((a, b) => a - b).at(-requestsPerDay) ?? -Infinity) + DAY_MS;
    return until > Date.now() ? until : undefined;
  }

  #takeBotTurn(channelId: string, limit: number): boolean {
    const used = this.#botTurns.get(channelId) ?? 0;
    this.#botTurns.set(channelId, used + 1);
    return used < limit;
  }
}

function keyOf({ guildId, id }: Member): string {
  return `${guildId} ${id}`;
}
