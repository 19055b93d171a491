import { UserError } from "../host/user_error.ts";
import type { Accounts } from "./account.ts";
import { notAllowed } from "./allowlist.ts";
import { Bot, type Guard, type ServerSummary } from "./bot.ts";
import { asDiscordError, combineFailures, DiscordError, type FailureKind } from "./protocol/errors.ts";

/** The server or channel that some work concerns, which decides the bot that is tried first. */
export interface RoutingHints {
  guildId?: string;
  channelId?: string;
  /** Use this bot and no other. */
  accountId?: string;
}

export interface BotServers {
  bot: Bot;
  servers: ServerSummary[];
  error?: DiscordError;
}

const ANOTHER_BOT_MAY_WRITE: FailureKind[] = ["unauthorized", "forbidden"];
const ANOTHER_BOT_MAY_READ: FailureKind[] = [...ANOTHER_BOT_MAY_WRITE, "rate_limited", "unreachable"];

/** One call's access to Discord through all the configured bots. Chooses which bot does each piece of work. */
export class Discord {
  constructor(
    private readonly accounts: Accounts,
    private readonly signal: AbortSignal,
    private readonly guard?: Guard,
  ) {}

  /** Whether `allowedServers` is set. */
  get hasAllowlist(): boolean {
    return this.accounts.allowlist !== undefined;
  }

  get writeTargets(): Accounts["writeTargets"] {
    return this.accounts.writeTargets;
  }

  /** Returns the ID that "me" means: the person for whom the guard reads or, with no guard, the owner. */
  async askerId(): Promise<string> {
    const known = this.guard ? this.guard.askerId : this.accounts.ownerId;
    if (known) return known;
    if (this.guard) throw new UserError('"me" could be anyone here. Give the ID of the person who asked.');
    const { team, owner } = await this.route({}, (bot) => bot.cached.application());
    // A team's application has a made-up user as its `owner`.
    const id = team?.owner_user_id ?? owner?.id;
    if (id) return id;
    throw new UserError('Discord does not say who owns this bot, so "me" is unknown. Set ownerId in nova.json.');
  }

  /**
   * Throws if a URL is an attachment from outside the allowlist. Files are fetched with no bot, so nothing else checks
   * this.
   */
  async assertFileAllowed(address: string): Promise<void> {
    const channelId = this.accounts.allowlist?.channelOfFile(address);
    if (!channelId) return;
    await new Discord(this.accounts, this.signal).route({ channelId }, (bot) => bot.cached.channel(channelId))
      .catch((error) => {
        const isUnseen = ["forbidden", "not_found"].includes(asDiscordError(error).kind);
        throw isUnseen ? notAllowed("A file in a channel that no bot can see") : error;
      });
  }

  /** Returns the bots in order of priority, or only the one with `accountId`. */
  bots(accountId?: string): Bot[] {
    const { all } = this.accounts;
    const chosen = all.filter(({ id }) => accountId === undefined || id === accountId);
    if (chosen.length > 0) return chosen.map((account) => new Bot(account, this.signal, this.guard));
    throw new UserError(`No bot has that accountId. Choose from: ${all.map(({ id }) => id).join(", ")}.`);
  }

  /** Lists each bot's servers. Only a complete list is cached, so a bot that failed is asked again. */
  discover({ refresh = false, accountId }: { refresh?: boolean; accountId?: string } = {}): Promise<BotServers[]> {
    return Promise.all(
      this.bots(accountId).map((bot) =>
        (refresh ? bot : bot.cached).servers().then(
          (servers) => ({ bot, servers }),
          (error) => ({ bot, servers: [], error: asDiscordError(error) }),
        )
      ),
    );
  }

  /** Runs `work` with the first bot that can do it, and remembers that bot for next time. */
  async route<Result>(route: RoutingHints, work: (bot: Bot) => Promise<Result>): Promise<Result> {
    return firstThatCan(await this.#likeliestFirst(route), ANOTHER_BOT_MAY_READ, async (bot) => {
      const result = await work(bot);
      const place = route.channelId ?? route.guildId;
      if (place && !route.accountId) this.accounts.routes.set(place, bot.accountId);
      return result;
    });
  }

  /**
   * Like `route`, for writes. A nonce prevents duplicates only for one bot, so a repeated call must choose the same
   * bot: the order is fixed, and only a permanent refusal passes the work on.
   */
  async routeWrite<Result>({ guildId, accountId }: RoutingHints, work: (bot: Bot) => Promise<Result>): Promise<Result> {
    const bots = this.bots(accountId);
    const found = guildId && bots.length > 1 ? await this.discover() : [];
    const absent = found.filter((one) => !one.error && !isIn(one, guildId)).map(({ bot }) => bot.accountId);
    const rank = ({ accountId }: Bot): number => Number(absent.includes(accountId));
    return firstThatCan(bots.sort((a, b) => rank(a) - rank(b)), ANOTHER_BOT_MAY_WRITE, work);
  }

  /**
   * Runs `work` with every bot in a server, since each may see different channels. Fails only when all of them fail.
   */
  async gather<Result>(
    { guildId, accountId }: RoutingHints,
    work: (bot: Bot) => Promise<Result>,
  ): Promise<{ results: [Result, ...Result[]]; failures: DiscordError[] }> {
    const all = this.bots(accountId);
    const possible = all.length === 1 ? [] : (await this.discover()).filter((one) => one.error || isIn(one, guildId));
    // If no bot seems to be in the server, try all: one may have joined since its servers were cached.
    const bots = possible.some((one) => !one.error) ? possible.map(({ bot }) => bot) : all;
    const results: Result[] = [];
    const failures: DiscordError[] = [];
    for (const outcome of await Promise.allSettled(bots.map(work))) {
      if (outcome.status === "fulfilled") results.push(outcome.value);
      else failures.push(asDiscordError(outcome.reason));
    }
    const [first, ...others] = results;
    if (first === undefined) throw combineFailures(failures);
    return { results: [first, ...others], failures: failures.filter(({ kind }) => kind !== "forbidden") };
  }

  async #likeliestFirst({ guildId, channelId, accountId }: RoutingHints): Promise<Bot[]> {
    const bots = this.bots(accountId);
    if (bots.length === 1) return bots;
    const remembered = [channelId, guildId].flatMap((place) => place && this.accounts.routes.get(place) || []);
    const present = guildId && remembered.length === 0 ? await this.discover() : [];
    const order = [...remembered, ...present.filter((one) => isIn(one, guildId)).map(({ bot }) => bot.accountId)];
    const rank = (bot: Bot): number => order.includes(bot.accountId) ? order.indexOf(bot.accountId) : order.length;
    return bots.sort((a, b) => rank(a) - rank(b));
  }
}

async function firstThatCan<Result>(
  bots: Bot[],
  passOn: FailureKind[],
  work: (bot: Bot) => Promise<Result>,
): Promise<Result> {
  const failures: DiscordError[] = [];
  for (const bot of bots) {
    try {
      return await work(bot);
    } catch (error) {
      if (!(error instanceof DiscordError && passOn.includes(error.kind))) throw error;
      failures.push(error);
    }
  }
  throw combineFailures(failures);
}

function isIn({ servers }: BotServers, guildId: string | undefined): boolean {
  return servers.some(({ id }) => id === guildId);
}
