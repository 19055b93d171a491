import type { APIGuildMember } from "discord-api-types/v10";
import { MESSAGES_PER_PAGE, readPage } from "../../../gateway/channels/history.ts";
import { discordNow } from "../../../gateway/protocol/clock.ts";
import { asDiscordError } from "../../../gateway/protocol/errors.ts";
import { oldestFirst, timeOf } from "../../../gateway/protocol/snowflake.ts";
import type { Scope } from "../../../host/listener/scope.ts";
import type { Heard } from "../../api/turns.ts";
import { isPassing } from "../messaging/notices.ts";
import type { Nova } from "../environment.ts";
import { type Admitted, isAddressed, learnOwnRole, type Listening, scopeOf } from "../access/admission.ts";

const REACH_MS = 24 * 3_600_000;
/** A member has long moved on by then. */
const MEMBERS_REACH_MS = 3_600_000;
/** In a channel, the latest to have asked. Each costs a request, while the owner's own wait. */
const MAX_MEMBERS = 20;
/** For an event that was slow to come. */
const OVERLAP_MS = 2 * 60_000;
/** In a flood, the newest 20,000 messages of a channel. */
const MAX_PAGES = 200;
/** More than our reckoning of Discord's time can be out by. */
const CLOCK_ERROR_MS = 10_000;

/** Knows up to when each scope was heard, by Discord's clock, and reads what came after that into the inbox. */
export class Missed {
  /** By channel, its server: where something may have been missed that has not been looked for yet. */
  readonly #gaps = new Map<string, { guildId?: string }>();

  constructor(
    private readonly nova: Nova,
    private readonly listening: Listening,
    private readonly route: (message: Heard, followsRequest: boolean) => Admitted | undefined,
  ) {}

  get channelIds(): string[] {
    return [...this.#gaps.keys()];
  }

  /** A scope's first start answers nothing old. */
  remember(scope: Scope): void {
    const { database, inbox } = this.nova;
    const now = discordNow();
    database.prepare("INSERT OR IGNORE INTO heard VALUES (?, ?)").run(this.#keyOf(scope), now);
    // Version 3.0.0 went by the machine's clock, and may have left a time that is still to come.
    if (this.#heardUntil(scope) <= now + CLOCK_ERROR_MS) return;
    const latest = inbox.latestMessageId();
    const until = latest ? Math.min(timeOf(latest), now) : now;
    database.prepare("UPDATE heard SET until = ? WHERE place = ?").run(until, this.#keyOf(scope));
  }

  forget(scope: Scope): void {
    this.nova.database.prepare("DELETE FROM heard WHERE place = ?").run(this.#keyOf(scope));
  }

  /** Anything may have been missed, wherever Nova is spoken to. */
  doubtAll(): void {
    const { directChannelId, scopes } = this.listening;
    if (directChannelId) this.#gaps.set(directChannelId, {});
    for (const { place, guildId } of scopes) if (guildId) this.#gaps.set(place, { guildId });
    for (const { channelId, guildId } of this.nova.inbox.talkedIn()) this.#gaps.set(channelId, { guildId });
    const { community } = this.nova;
    for (const guildId of community.guildIds) {
      for (const channelId of community.of(guildId)?.alwaysOnChannels ?? []) this.#gaps.set(channelId, { guildId });
    }
  }

  /** A heartbeat's answer shows that the connection has missed nothing. */
  heartbeat(): void {
    if (this.#gaps.size > 0) return;
    const keys = this.listening.scopes.map((scope) => this.#keyOf(scope));
    this.nova.database.prepare("UPDATE heard SET until = max(until, ?) WHERE place IN (SELECT value FROM json_each(?))")
      .run(discordNow() - OVERLAP_MS, JSON.stringify(keys));
  }

  /** Gives the messages that it has read. The gap stays if Discord was out of reach. */
  async read(channelId: string): Promise<Heard[]> {
    const gap = this.#gaps.get(channelId);
    const missed = gap &&
      await this.#readChannel(channelId, gap.guildId).catch((error) =>
        isPassing(asDiscordError(error)) ? undefined : []
      );
    if (missed && this.#gaps.get(channelId) === gap) this.#gaps.delete(channelId);
    return missed ?? [];
  }

  /** Also changes with the owner and the mode, whose past is not for answering. */
  #keyOf({ place, mode }: Scope): string {
    return `${this.nova.ownerId} ${place} ${mode}`;
  }

  #heardUntil(scope: Scope): number {
    const row = this.nova.database.prepare("SELECT until FROM heard WHERE place = ?").get(this.#keyOf(scope));
    return Number(row?.until ?? discordNow());
  }

  async #readChannel(channelId: string, guildId: string | undefined): Promise<Heard[]> {
    const { nova, listening } = this;
    const scope = scopeOf(channelId, guildId, listening);
    if (!scope) return [];
    const since = Math.max(this.#heardUntil(scope), discordNow() - REACH_MS);
    const messages = await this.#candidates(channelId, guildId, since);
    // A new session may not have described this server yet.
    if (guildId && !listening.ownRoles.has(guildId) && messages.some(({ mention_roles }) => mention_roles.length > 0)) {
      learnOwnRole(listening, guildId, (await nova.bot.server(guildId)).roles);
    }
    const requestedAt = new Map<string, number>();
    for (const message of messages) {
      const followsRequest =
        timeOf(message.id) - (requestedAt.get(message.author.id) ?? -Infinity) <= scope.batchWindowMs;
      const admission = this.route(message, followsRequest);
      if (!admission) continue;
      requestedAt.set(message.author.id, timeOf(message.id));
      const isNew = nova.inbox.add(message.id, { id: message.id, channelId, guildId, ...admission });
      if (isNew) nova.statistics.count(scope.place, "triggered");
    }
    return messages;
  }

  /** The owner's messages, and those of others that may be requests. */
  async #candidates(channelId: string, guildId: string | undefined, since: number): Promise<Heard[]> {
    const found: Heard[] = [];
    for (let pages = 0, before: string | undefined; pages < MAX_PAGES; pages++) {
      const page = await readPage(this.nova.bot, { id: channelId, type: 0 }, { before }, MESSAGES_PER_PAGE);
      const recent = page.filter(({ id }) => timeOf(id) >= since).map((message) => ({ ...message, guild_id: guildId }));
      found.push(...recent.filter((message) => message.author.id === this.nova.ownerId || this.#mayBeMembers(message)));
      before = page[0]?.id;
      if (page.length < MESSAGES_PER_PAGE || timeOf(before ?? "0") < since) break;
    }
    const others = new Set(
      oldestFirst(found).reverse().map(({ author }) => author.id).filter((id) => id !== this.nova.ownerId),
    );
    const members = new Map(
      await Promise.all(
        [...others].slice(0, MAX_MEMBERS).map(async (id) => [id, await memberOf(this.nova, guildId, id)] as const),
      ),
    );
    return oldestFirst(found).map((message) => ({ ...message, member: members.get(message.author.id) }));
  }

  #mayBeMembers(message: Heard): boolean {
    const { nova: { community, inbox, self }, listening } = this;
    const { id, author, guild_id: guildId, channel_id: channelId } = message;
    if (
      (community.of(guildId)?.chat ?? "off") === "off" || author.id === self.id ||
      discordNow() - timeOf(id) > MEMBERS_REACH_MS
    ) return false;
    const mayAsk = isAddressed(message, listening) || community.isAlwaysOn(guildId, channelId) ||
      listening.isClaimed(channelId);
    return mayAsk && !inbox.outcomeOf(id);
  }
}

/** History has no roles. Undefined if they have left. */
export async function memberOf(
  { bot, community }: Nova,
  guildId = "",
  userId: string,
): Promise<APIGuildMember | undefined> {
  await community.learn(bot, guildId);
  return bot.member(guildId, userId).catch((error) =>
    isPassing(asDiscordError(error)) ? Promise.reject(error) : undefined
  );
}
