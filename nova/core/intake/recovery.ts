import { asDiscordError, ignoreFailure } from "../../../gateway/protocol/errors.ts";
import { oldestFirst } from "../../../gateway/protocol/snowflake.ts";
import { changeReaction } from "../../../gateway/send/change.ts";
import type { Heard } from "../../api/turns.ts";
import { retryButton } from "../messaging/buttons.ts";
import { MARKS } from "../output/progress.ts";
import { closeWithNotice, doubtRemark, isPassing, tellOwner } from "../messaging/notices.ts";
import type { Nova } from "../environment.ts";
import { type Listening, scopeOf } from "../access/admission.ts";
import type { OpenRequest } from "../store/inbox.ts";
import { memberOf, type Missed } from "./catch_up.ts";
import type { Queue } from "../turns/queue.ts";

/** A request that has brought the listener down this often would only do so again. */
const MAX_TURNS = 5;

/** Brings each request that was missed or left unfinished to its one end. */
export class Recovery {
  /** The work under way in each channel. One that is slow holds up no other. */
  readonly #running = new Map<string, Promise<void>>();

  constructor(
    private readonly nova: Nova,
    private readonly listening: Listening,
    private readonly queue: Queue,
    readonly missed: Missed,
  ) {}

  /** After a new session, or a new scope. */
  catchUp(): void {
    this.missed.doubtAll();
    this.sweep();
  }

  heartbeat(): void {
    this.missed.heartbeat();
    if (this.#running.size === 0) this.sweep();
  }

  /** Costs no request unless something is outstanding. What it cannot finish now, the next one will. */
  sweep(): void {
    const open = this.nova.inbox.open().filter(({ id }) => !this.queue.has(id)).map(({ channelId }) => channelId);
    for (const channelId of new Set([...this.missed.channelIds, ...open])) {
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
    const fetched = await this.missed.read(channelId);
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
    const messages = await this.#reread(unanswered, fetched).catch(asDiscordError);
    const { guildId, askerId } = first;
    const member = askerId ? await memberOf(nova, guildId, askerId).catch(asDiscordError) : undefined;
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
    changeReaction(nova.bot.background, "DELETE", request.channelId, request.id, MARKS.working).catch(() => {});
    return false;
  }

  /** As they are now. One that was deleted has been withdrawn. */
  async #reread(requests: OpenRequest[], fetched: Heard[]): Promise<Heard[]> {
    const reading = requests.flatMap(({ channelId, guildId, messageIds, again }) =>
      messageIds.map(async (id): Promise<Heard[]> => {
        const message = fetched.find((one) => one.id === id) ??
          await this.nova.bot.message(again?.from ?? channelId, id)
            .catch((error) => asDiscordError(error).kind === "not_found" ? undefined : Promise.reject(error));
        return message ? [{ ...message, guild_id: guildId }] : [];
      })
    );
    return oldestFirst((await Promise.all(reading)).flat());
  }
}
