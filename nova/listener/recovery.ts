import type { APIGuildMember } from "discord-api-types/v10";
import { ignoreFailure, keepFailure } from "../../gateway/errors.ts";
import { MESSAGES_PER_PAGE, readPage } from "../../gateway/history.ts";
import { changeReaction } from "../../gateway/send/change.ts";
import { oldestFirst, timeOf } from "../../gateway/snowflake.ts";
import type { Scope } from "../../host/listener/scope.ts";
import type { Heard } from "../conversation/request.ts";
import { retryButton } from "../delivery/buttons.ts";
import { MARKS } from "../delivery/decoration.ts";
import { closeWithNotice, doubtRemark, isPassing, tellOwner } from "../delivery/notice.ts";
import type { Nova } from "../nova.ts";
import { type Admitted, isAddressed, learnOwnRole, type Listening, scopeOf } from "./admission.ts";
import type { OpenRequest } from "./inbox.ts";
import type { Queue } from "./queue.ts";

const REACH_MS = 24 * 3_600_000;
/** A member has long moved on by then. */
const MEMBERS_REACH_MS = 3_600_000;
/** In a channel, the latest to have asked. Each costs a request, while the owner's own wait. */
const MAX_MEMBERS = 20;
/** For an event that was slow to come, and for a clock that is ahead of Discord's. */
const OVERLAP_MS = 2 * 60_000;
/** A request that has brought the listener down this often would only do so again. */
const MAX_TURNS = 5;
/** In a flood, the newest 20,000 messages of a channel. */
const MAX_PAGES = 200;

/** Finds what was missed or left unfinished, and brings each request to its one end. */
export class Recovery {
  /** By channel, its server: where something may have been missed that has not been looked for yet. */
  readonly #gaps = new Map<string, { guildId?: string }>();
  /** The work under way in each channel. One that is slow holds up no other. */
  readonly #running = new Map<string, Promise<void>>();

  constructor(
    private readonly nova: Nova,
    private readonly listening: Listening,
    private readonly queue: Queue,
    private readonly sort: (message: Heard, followsRequest: boolean) => Admitted | undefined,
  ) {}

  /** Also changes with the owner and the mode, whose past is not for answering. */
  keyOf({ place, mode }: Scope): string {
    return `${this.nova.ownerId} ${place} ${mode}`;
  }

  /** After a new session, or a new scope. */
  catchUp(): void {
    const { directChannelId, scopes } = this.listening;
    if (directChannelId) this.#gaps.set(directChannelId, {});
    for (const { place, guildId } of scopes) if (guildId) this.#gaps.set(place, { guildId });
    for (const { channelId, guildId } of this.nova.inbox.talkedIn()) this.#gaps.set(channelId, { guildId });
    const { community } = this.nova;
    for (const guildId of community.guildIds) {
      for (const channelId of community.of(guildId)?.alwaysOnChannels ?? []) this.#gaps.set(channelId, { guildId });
    }
    this.sweep();
  }

  /** A heartbeat's answer shows that the connection has missed nothing. */
  heartbeat(): void {
    const keys = this.listening.scopes.map((scope) => this.keyOf(scope));
    if (this.#gaps.size === 0) this.nova.inbox.heard(keys, Date.now() - OVERLAP_MS);
    if (this.#running.size === 0) this.sweep();
  }

  /** Costs no request unless something is outstanding. What it cannot finish now, the next one will. */
  sweep(): void {
    const open = this.nova.inbox.open().filter(({ id }) => !this.queue.has(id)).map(({ channelId }) => channelId);
    for (const channelId of new Set([...this.#gaps.keys(), ...open])) {
      const hold = this.queue.hold(channelId);
      const work = (this.#running.get(channelId) ?? Promise.resolve()).then(() => this.#recover(channelId)).catch(
        (error) => {
          if (!this.nova.bot.signal.aborted) throw error;
        },
      ).finally(() => {
        if (this.#running.get(channelId) === work) this.#running.delete(channelId);
        hold[Symbol.dispose]();
        for (const { desk, wake } of this.nova.features) if (desk) wake?.();
      });
      this.#running.set(channelId, work);
    }
  }

  async #recover(channelId: string): Promise<void> {
    const gap = this.#gaps.get(channelId);
    const missed = gap &&
      await this.#readChannel(channelId, gap.guildId).catch((error) => isPassing(keepFailure(error)) ? undefined : []);
    if (missed && this.#gaps.get(channelId) === gap) this.#gaps.delete(channelId);
    await this.#resumeOpen(channelId, missed ?? []);
  }

  async #readChannel(channelId: string, guildId: string | undefined): Promise<Heard[]> {
    const { nova, listening } = this;
    const scope = scopeOf(channelId, guildId, listening);
    if (!scope) return [];
    const since = Math.max(nova.inbox.heardUntil(this.keyOf(scope)), Date.now() - REACH_MS);
    const messages = await this.#candidates(channelId, guildId, since);
    // A new session may not have described this server yet.
    if (guildId && !listening.ownRoles.has(guildId) && messages.some(({ mention_roles }) => mention_roles.length > 0)) {
      learnOwnRole(listening, guildId, (await nova.bot.server(guildId)).roles);
    }
    const requestedAt = new Map<string, number>();
    for (const message of messages) {
      const followsRequest =
        timeOf(message.id) - (requestedAt.get(message.author.id) ?? -Infinity) <= scope.batchWindowMs;
      const admission = this.sort(message, followsRequest);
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
        [...others].slice(0, MAX_MEMBERS).map(async (id) => [id, await this.#rolesOf(guildId, id)] as const),
      ),
    );
    return oldestFirst(found).map((message) => ({ ...message, member: members.get(message.author.id) }));
  }

  #mayBeMembers(message: Heard): boolean {
    const { nova: { community, inbox, self }, listening } = this;
    const { id, author, guild_id: guildId, channel_id: channelId } = message;
    if (
      (community.of(guildId)?.chat ?? "off") === "off" || author.id === self.id ||
      Date.now() - timeOf(id) > MEMBERS_REACH_MS
    ) return false;
    const mayAsk = isAddressed(message, listening) || community.isAlwaysOn(guildId, channelId) ||
      listening.isClaimed(channelId);
    return mayAsk && !inbox.outcomeOf(id);
  }

  /** Undefined if they have left. */
  async #rolesOf(guildId = "", userId: string): Promise<APIGuildMember | undefined> {
    const { bot, community } = this.nova;
    await community.learn(bot, guildId);
    return bot.member(guildId, userId).catch((error) =>
      isPassing(keepFailure(error)) ? Promise.reject(error) : undefined
    );
  }

  async #resumeOpen(channelId: string, fetched: Heard[]): Promise<void> {
    const open = this.nova.inbox.open().filter((request) =>
      request.channelId === channelId && !this.queue.has(request.id)
    );
    for (const requests of Map.groupBy(open, ({ askerId }) => askerId).values()) {
      await this.#resume(channelId, requests, fetched);
    }
  }

  /** All that one person has outstanding in a channel. */
  async #resume(channelId: string, requests: OpenRequest[], fetched: Heard[]): Promise<void> {
    const { nova, listening, queue } = this;
    const scope = scopeOf(channelId, requests[0]?.guildId, listening);
    const unanswered: OpenRequest[] = [];
    for (const request of scope ? requests : []) if (await this.#needsTurn(request)) unanswered.push(request);
    // One that has had a turn keeps its ID, and so its nonces.
    const first = unanswered.find(({ turns }) => turns > 0) ?? unanswered[0];
    if (!scope || !first) return;
    const messages = await this.#reread(unanswered, fetched).catch(keepFailure);
    const { guildId, askerId } = first;
    const member = askerId ? await this.#rolesOf(guildId, askerId).catch(keepFailure) : undefined;
    if (isPassing(messages) || isPassing(member)) return;
    const asker = member && "user" in member
      ? nova.community.askerOf({ guild_id: guildId, author: member.user, member })
      : undefined;
    if (askerId && !asker) return unanswered.forEach(({ id }) => nova.inbox.finish(id, "not-owner"));
    for (const { id } of unanswered) nova.inbox.merge(id, first.id);
    if (!Array.isArray(messages)) {
      return closeWithNotice(nova, first, "I was interrupted, and may not read your request again. Please repeat it.");
    }
    if (messages.length === 0) return nova.inbox.finish(first.id, "withdrawn");
    const addressed = unanswered.some((request) => request.addressed);
    queue.addBacklog({
      id: first.id,
      channelId,
      guildId,
      asker,
      scope,
      messages,
      addressed,
      again: first.again,
    });
  }

  /** Settles what was sent for a request, and ends it if anything was: the same answer cannot be written twice. */
  async #needsTurn(request: OpenRequest): Promise<boolean> {
    const { nova } = this;
    const { outbox, inbox } = nova;
    if (!await outbox.settle(nova.bot, request.id)) {
      const id = outbox.uncertain().find(({ requestId }) => requestId === request.id)?.id ?? "";
      await tellOwner(nova, request, doubtRemark(id, "my answer")).catch(ignoreFailure);
      return false;
    }
    const sent = outbox.sentCount(request.id, "answer");
    if (outbox.sentCount(request.id, "notice") > 0 || sent >= (request.expectedParts ?? Infinity)) {
      inbox.finish(request.id, sent > 0 ? "answered" : "failed");
    } else if (sent > 0) {
      await closeWithNotice(
        nova,
        request,
        "I was interrupted, so that answer may not be complete. Ask again for the rest.",
        { buttons: [retryButton(request.id)] },
      );
    } else if (request.turns >= MAX_TURNS) {
      await closeWithNotice(nova, request, "I was interrupted each time that I tried to answer. Ask again.");
    } else return true;
    changeReaction(nova.decorator, "DELETE", request.channelId, request.id, MARKS.working).catch(() => {});
    return false;
  }

  /** As they are now. One that was deleted has been withdrawn. */
  async #reread(requests: OpenRequest[], fetched: Heard[]): Promise<Heard[]> {
    const reading = requests.flatMap(({ channelId, guildId, messageIds, again }) =>
      messageIds.map(async (id): Promise<Heard[]> => {
        const message = fetched.find((one) => one.id === id) ??
          await this.nova.bot.message(again?.from ?? channelId, id)
            .catch((error) => keepFailure(error).kind === "not_found" ? undefined : Promise.reject(error));
        return message ? [{ ...message, guild_id: guildId }] : [];
      })
    );
    return oldestFirst((await Promise.all(reading)).flat());
  }
}
