import { ChannelType } from "discord-api-types/v10";
import { type BotMembership, membershipOf } from "./access.ts";
import type { Bot } from "./bot.ts";
import type { Discord, RoutingHints } from "./discord.ts";
import { intentWarning } from "./intents.ts";
import { listCandidates } from "./names/match.ts";
import { type Channel, channelLabel, isCategory, isThread } from "./protocol/channel.ts";
import type { DiscordError } from "./protocol/errors.ts";
import { missingFrom, neededToRead, type Permission, permissionNames, permissionsOf } from "./protocol/permissions.ts";
import { uniqueById } from "./protocol/snowflake.ts";

interface BotView extends BotMembership {
  bot: Bot;
  /** False only when one of several bots lacks the Message Content intent. */
  readsContent: boolean;
  channels: Map<string, Channel>;
}

/**
 * A server's channels and active threads, as all our bots together see them. Access is computed, not probed, because
 * refusals count towards a ban of the IP address.
 */
export class ServerView {
  readonly channels: Channel[];
  readonly threads: Channel[];
  readonly #byId: Map<string, Channel>;
  #unreadable?: Channel[];

  private constructor(private readonly botViews: [BotView, ...BotView[]], readonly failures: DiscordError[]) {
    const all = uniqueById(botViews.flatMap(({ channels }) => [...channels.values()]));
    this.channels = all.filter((channel) => !isThread(channel));
    this.threads = all.filter(isThread);
    this.#byId = new Map(all.map((channel) => [channel.id, channel]));
  }

  static async load(
    discord: Discord,
    route: RoutingHints & { guildId: string },
    { cached = false } = {},
  ): Promise<ServerView> {
    const { guildId } = route;
    const { results, failures } = await discord.gather(route, async (bot) => {
      const source = cached ? bot.cached : bot;
      const [membership, channels, threads, intentOff] = await Promise.all([
        membershipOf(source, guildId),
        source.channels(guildId),
        source.activeThreads(guildId),
        discord.bots().length > 1 && intentWarning(bot, "Message Content"),
      ]);
      const all = [...channels, ...threads].map((channel) => [channel.id, { guild_id: guildId, ...channel }] as const);
      return { bot, readsContent: !intentOff, ...membership, channels: new Map(all) };
    });
    return new ServerView(results.sort((a, b) => Number(b.readsContent) - Number(a.readsContent)), failures);
  }

  /** The preferred bot, and the server as that bot sees it. */
  get first(): BotView {
    return this.botViews[0];
  }

  get bots(): Bot[] {
    return this.botViews.map(({ bot }) => bot);
  }

  /** A copy of this view whose bots another signal can cancel too. */
  until(signal: AbortSignal): ServerView {
    const [first, ...others] = this.botViews;
    const limited = (botView: BotView): BotView => ({ ...botView, bot: botView.bot.until(signal) });
    return new ServerView([limited(first), ...others.map(limited)], this.failures);
  }

  find(channelId: string | null | undefined): Channel | undefined {
    return this.#byId.get(channelId ?? "");
  }

  /** The bots that can read a channel or a thread, and have these other permissions in it. */
  readers(channel: Channel, ...others: Permission[]): Bot[] {
    const needed = [...neededToRead(channel), ...others];
    return this.botViews.filter((botView) => this.#lacks(botView, channel, needed).length === 0).map(({ bot }) => bot);
  }

  memberOf(accountId: string): BotMembership["member"] | undefined {
    return this.botViews.find(({ bot }) => bot.accountId === accountId)?.member;
  }

  readsContent(bot: Bot): boolean {
    return this.botViews.some((botView) => botView.bot === bot && botView.readsContent);
  }

  /** The channels that Discord lists, but that no bot of ours may read. */
  get unreadable(): Channel[] {
    return this.#unreadable ??= this.channels.filter((one) => !isCategory(one) && this.readers(one).length === 0);
  }

  /** Returns a warning that starts with `lead` and names the unreadable channels with their missing permissions. */
  describeUnreadable(lead: string): string | undefined {
    const byLack = Map.groupBy(this.unreadable, (one) => permissionNames(this.missingPermissions(one)));
    const parts = [...byLack].map(([lacks, some]) => `${lacks} in ${listCandidates(some.map(channelLabel))}`);
    return parts.length > 0 ? `${lead}: the bot lacks ${parts.join(", and ")}.` : undefined;
  }

  /**
   * Describes what Discord hides from our bots entirely, so that it cannot be named or counted. Covers these channels
   * and categories or, if none is given, the whole server.
   */
  describeHidden(channelIds: string[] = []): string | undefined {
    const isWholeServer = channelIds.length === 0;
    const within = this.channels.filter(({ id, parent_id }) =>
      isWholeServer || channelIds.includes(id) || channelIds.includes(parent_id ?? "")
    );
    const lacksThreads = within.some((one) =>
      one.type === ChannelType.GuildText && this.readers(one).length > 0 &&
      this.readers(one, "ManageThreads").length === 0
    );
    const hidden = [
      (isWholeServer || within.some(isCategory)) && !this.seesEverything && "channels that the bot cannot view",
      lacksThreads && "private threads that the bot has not joined, where it lacks Manage Threads",
    ].filter(Boolean);
    return hidden.length > 0 ? `Discord does not list ${hidden.join(", or ")}.` : undefined;
  }

  /** The permissions missing for reading a channel, for the bot that lacks the fewest. */
  missingPermissions(channel: Channel): Permission[] {
    return this.botViews.map((botView) => this.#lacks(botView, channel, neededToRead(channel)))
      .reduce((fewest, missing) => missing.length < fewest.length ? missing : fewest);
  }

  /** Whether some bot is an administrator, the only way to be sure that Discord hides nothing. */
  get seesEverything(): boolean {
    return this.botViews.some(({ member, guild }) =>
      !missingFrom(permissionsOf(member, guild), ["Administrator"]).length
    );
  }

  #lacks({ member, guild, channels }: BotView, channel: Channel, needed: Permission[]): Permission[] {
    const governing = channels.get(isThread(channel) ? channel.parent_id ?? "" : channel.id);
    // An active thread that only another bot lists is a private one that this bot is not in.
    const visible = governing && (channels.has(channel.id) || !this.#byId.has(channel.id));
    return visible ? missingFrom(permissionsOf(member, guild, governing), needed) : ["ViewChannel"];
  }
}
