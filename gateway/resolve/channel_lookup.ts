import { ChannelType } from "discord-api-types/v10";
import { UserError } from "../../host/user_error.ts";
import { archivedThreads } from "../channels/archived_threads.ts";
import type { Discord } from "../discord.ts";
import { sameBareName } from "../names/decoration.ts";
import { allNamed, hasName, listCandidates, offerNearMatches, onlyMatch, typoDistance } from "../names/match.ts";
import { PageCache } from "../page_cache.ts";
import {
  type Channel,
  forumsFirst,
  holdsThreads,
  isCategory,
  isForum,
  isThread,
  isVoice,
} from "../protocol/channel.ts";
import { ignoreFailure } from "../protocol/errors.ts";
import { uniqueById } from "../protocol/snowflake.ts";
import { ServerView } from "../server_view.ts";

/** Discord lists archived threads one channel at a time, at two requests or more for each. */
const MAX_PARENTS_SEARCHED = 50;
const MAX_TITLES_PER_PARENT = 2000;
const TITLE_SEARCH_TIMEOUT_MS = 10_000;

const KINDS = [[isVoice, "voice"], [isThread, "thread"], [isForum, "forum"], [isCategory, "category"]] as const;

export type LabelledChannel = Channel & { guild_id: string; label: string; parentName?: string; serverName?: string };

interface Server {
  id: string;
  name?: string;
}

export interface LookupOptions {
  discord: Discord;
  accountId?: string;
  /** True for a write, which trusts neither a cached name nor a match from an incomplete search. */
  isWrite: boolean;
  /** Returns the servers to search. */
  servers(options: { refresh: boolean }): Promise<Server[]>;
  accept(channel: Channel): boolean;
  /** Returns text to append to the error when nothing is found. */
  whyMissing(): string;
}

/** Finds the one channel, thread or forum post that a name means. */
export class ChannelLookup {
  /** Each way to read the name as "parent/name" or "parent > name". */
  readonly #paths: { parent: string; name: string }[];

  constructor(private readonly reference: string, private readonly options: LookupOptions) {
    this.#paths = [...reference.matchAll(/[/>›]/g)].slice(0, 3).map(({ index }) => (
      { parent: reference.slice(0, index).trim(), name: reference.slice(index + 1).trim() }
    )).filter(({ parent, name }) => parent && name);
  }

  async find(): Promise<LabelledChannel> {
    const { reference, options: { accept, isWrite } } = this;
    // Only an exact name is taken from the cache: a channel with exactly that name may have been created since.
    const cachedChannels = isWrite ? [] : await this.#listed({ refresh: false });
    const known = this.#matches(cachedChannels);
    if (known.length > 0 && known.every((one) => hasName(one, reference, "#"))) return this.#only(known);

    const listed = await this.#listed({ refresh: true });
    const matches = this.#matches(listed);
    // A message meant for @sam must not be posted in #sam.
    if (/^<?@/.test(reference) && !matches.some((one) => hasName(one, reference, "#"))) {
      throw new UserError(`${JSON.stringify(reference)} names a person or a role. Give a channel's name, ID or link.`);
    }
    if (matches.length > 0) {
      const match = this.#only(matches);
      return isWrite ? this.#only([match, ...await this.#exactArchivedMatches(match, listed)]) : match;
    }

    const { threads, isWhole } = await this.#archived(listed);
    const titled = this.#matches(threads);
    if (isWrite && !isWhole && titled.length > 0) {
      throw new UserError(
        `Not every archived thread could be checked for the title ${JSON.stringify(reference)}, and a write does not ` +
          `guess. Give the ID: ${listCandidates(titled.map(labelOf))}.`,
      );
    }
    if (titled.length > 0) return this.#only(titled);

    const [other] = allNamed(listed, reference, "#");
    if (other) throw new UserError(`${other.label} is not the kind of channel that is wanted here.`);
    const near = offerNearMatches([...listed, ...threads].filter(accept), reference, ({ name }) => [name], labelOf);
    const unsearched = isWhole ? "" : " Not every archived thread was checked: give its link, or #channel/title.";
    return this.#only([], `${near}discord_list_channels gives the names.${unsearched}${this.options.whyMissing()}`);
  }

  #only(matches: LabelledChannel[], none = ""): LabelledChannel {
    return onlyMatch(matches, `channel named ${JSON.stringify(this.reference)}`, labelOf, none);
  }

  #matches(channels: LabelledChannel[]): LabelledChannel[] {
    const accepted = channels.filter(this.options.accept);
    const direct = channelsNamed(accepted, this.reference);
    if (direct.length > 0) return direct;
    return uniqueById(this.#paths.flatMap(({ parent, name }) => {
      const inside = accepted.filter(({ parentName, serverName }) => isCalled(parent, parentName, serverName));
      return channelsNamed(inside, name);
    }));
  }

  /** Finds archived threads titled exactly as typed, such as "Bug reports", when `match` is only #bug-reports. */
  async #exactArchivedMatches(match: LabelledChannel, listed: LabelledChannel[]): Promise<LabelledChannel[]> {
    const names = [this.reference, ...this.#paths.map(({ name }) => name)];
    const isExact = (channel: Channel): boolean => names.some((name) => hasName(channel, name, "#"));
    // The search takes many requests, so skip it for a plain name such as `rules` for #📜・rules.
    if (isExact(match) || (!isThread(match) && isSpelledAsTextChannel(this.reference))) return [];
    return this.#matches((await this.#archived(listed)).threads).filter(isExact);
  }

  /** Lists the channels and active threads of the servers to search. */
  async #listed({ refresh }: { refresh: boolean }): Promise<LabelledChannel[]> {
    const { discord, accountId, servers } = this.options;
    const lists = await Promise.all((await servers({ refresh })).map(async (server) => {
      const { results } = await discord.gather({ guildId: server.id, accountId }, (bot) => {
        const source = refresh ? bot : bot.cached;
        return Promise.all([source.channels(server.id), source.activeThreads(server.id)]);
      });
      const channels = uniqueById(results.flat(2));
      const names = new Map(channels.map(({ id, name }) => [id, name]));
      return channels.map((channel) => withLabel(channel, server, names.get(channel.parent_id ?? "")));
    }));
    return lists.flat();
  }

  /** Lists the archived threads that may have the wanted title. */
  async #archived(listed: LabelledChannel[]): Promise<{ threads: LabelledChannel[]; isWhole: boolean }> {
    if (!this.options.accept({ id: "0", type: ChannelType.PublicThread })) return { threads: [], isWhole: true };
    const all = listed.filter(holdsThreads);
    const named = all.filter(({ name }) => this.#paths.some(({ parent }) => isCalled(parent, name)));
    // For a mistyped #channel, skip the search so that the error comes at once.
    const isTypo = /^#\S+$/.test(this.reference) &&
      all.some(({ name }) => typoDistance(name ?? "", this.reference) !== undefined);
    if (named.length === 0 && isTypo) return { threads: [], isWhole: false };

    const parents = forumsFirst(named.length > 0 ? named : all);
    const chosen = parents.slice(0, MAX_PARENTS_SEARCHED);
    const deadline = AbortSignal.timeout(TITLE_SEARCH_TIMEOUT_MS);
    let scan = await this.#scan(chosen, deadline, { refresh: this.options.isWrite });
    if (scan.isFromCache && this.#matches(scan.threads).length === 0) {
      scan = await this.#scan(chosen, deadline, { refresh: true });
    }
    return { threads: scan.threads, isWhole: scan.isWhole && chosen.length === parents.length };
  }

  async #scan(
    parents: LabelledChannel[],
    deadline: AbortSignal,
    { refresh }: { refresh: boolean },
  ): Promise<{ threads: LabelledChannel[]; isWhole: boolean; isFromCache: boolean }> {
    const { discord, accountId } = this.options;
    const found = { threads: [] as LabelledChannel[], isWhole: true, isFromCache: false };
    await Promise.all([...Map.groupBy(parents, ({ guild_id }) => guild_id)].map(async ([guildId, some]) => {
      const view = (await ServerView.load(discord, { guildId, accountId }, { cached: true })).until(deadline);
      const { cache } = view.first.bot.account;
      await Promise.all(some.map(async (parent) => {
        const key = `archived threads of ${parent.id}`;
        const known = refresh ? undefined : cache.get(key);
        const pages = known instanceof PageCache ? known : new PageCache();
        if (pages === known) found.isFromCache = true;
        else cache.set(key, pages);
        const list = await archivedThreads(view, parent, { max: MAX_TITLES_PER_PARENT, cache: pages })
          .catch((error) => deadline.aborted ? undefined : ignoreFailure(error));
        found.isWhole &&= list?.complete ?? false;
        const server = { id: guildId, name: parent.serverName };
        found.threads.push(...list?.threads.map(({ thread }) => withLabel(thread, server, parent.name)) ?? []);
      }));
    }));
    return found;
  }
}

const labelOf = ({ label }: LabelledChannel): string => label;

function withLabel(channel: Channel, server: Server, parentName: string | null | undefined): LabelledChannel {
  const kind = channel.thread_metadata?.archived ? "archived thread" : KINDS.find(([test]) => test(channel))?.[1];
  const where = [kind, parentName, server.name, channel.id].filter(Boolean).join(", ");
  const names = { parentName: parentName ?? undefined, serverName: server.name };
  return { ...channel, ...names, guild_id: server.id, label: `#${channel.name} (${where})` };
}

function isCalled(typed: string, ...names: (string | null | undefined)[]): boolean {
  return names.some((name) => hasName({ name }, typed, "#") || sameBareName(name ?? "", typed));
}

/** Discord writes the name of a text channel in lower case and without spaces. */
function isSpelledAsTextChannel(typed: string): boolean {
  return !/[\p{Lu}\s]/u.test(typed);
}

/**
 * Finds channels by name. An exact name wins, with one exception: every new server has both #general and a voice
 * "General", and `general` can still mean the first after it has become #💬・general.
 */
function channelsNamed(channels: LabelledChannel[], typed: string): LabelledChannel[] {
  const hasHash = typed.startsWith("#");
  const all = allNamed(channels, typed, "#");
  const text = allNamed(channels.filter((one) => !isVoice(one) && !isCategory(one)), typed, "#");
  const isExact = (one: Channel): boolean => hasName(one, typed, "#");
  const mayMeanText = isSpelledAsTextChannel(typed) && (hasHash || all.some(isVoice)) &&
    !all.some(({ name }) => name === typed);
  if (all.some(isExact) && !text.some(isExact) && !mayMeanText) return all;
  // Discord writes # only before text channels.
  return hasHash && text.length > 0 ? text : uniqueById([...text, ...all]);
}
