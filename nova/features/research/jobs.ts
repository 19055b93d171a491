import { isText } from "../../../gateway/protocol/channel.ts";
import { linkTo } from "../../../gateway/protocol/links.ts";
import { compose } from "../../../gateway/send/compose.ts";
import { assertCanSend } from "../../../gateway/send/send.ts";
import { createThread } from "../../../gateway/send/thread_changes.ts";
import type { Scope } from "../../../host/listener/scope.ts";
import { UserError } from "../../../host/user_error.ts";
import { shorten, wholeCharacters } from "../../../mcp/results/size.ts";
import { closeWithNotice } from "../../core/messaging/notices.ts";
import type { Parts } from "../../core/runtime/parts.ts";
import type { Rule } from "../../core/store/rules.ts";
import { Records } from "../../core/store/store.ts";

const MAX_OPEN = 5;
const MAX_KEPT = 200;
const BUDGET = { timeoutMs: 600_000, maxToolCalls: 60 };
const BRIEF = "This is a research job in a thread of its own. Investigate thoroughly before you write: search in " +
  "several ways and read around the hits. Report your findings with links, and say what you could not establish.";
const CUT_OFF = "A restart cut this job off, and it is not run again. `/nova research` starts another.";
const ENDINGS: Partial<Record<Rule, ResearchJob["state"]>> = {
  answered: "completed",
  stopped: "cancelled",
  withdrawn: "cancelled",
};

export interface ResearchJob {
  id: string;
  accountId: string;
  guildId: string;
  channelId: string;
  threadId: string;
  /** Also its request's ID. */
  introMessageId: string;
  state: "queued" | "running" | "completed" | "failed" | "cancelled";
  createdAt: string;
  finishedAt: string | null;
  error: string | null;
  threadUrl: string;
}

/** Each job is a thread, and so a conversation with its own memory, whose first request the host makes. */
export class ResearchJobs {
  readonly #records: Records<ResearchJob>;
  /** Asked about every message of the owner's. */
  readonly threadIds: Set<string>;

  constructor(private readonly parts: Parts) {
    this.#records = new Records(parts.nova, "research_jobs");
    this.threadIds = new Set(this.all().map(({ threadId }) => threadId));
  }

  all(): ResearchJob[] {
    return this.#records.all();
  }

  async open(request: string, channelId: string, scope: Scope): Promise<ResearchJob> {
    const { nova: { bot, outbox, ownerId, settings }, queue } = this.parts;
    if (this.#unfinished().length >= MAX_OPEN) throw new UserError(`${MAX_OPEN} jobs are under way already.`);
    const [channel, owner] = await Promise.all([bot.channel(channelId), bot.cached.user(ownerId)]);
    const guildId = channel.guild_id;
    if (!guildId || !isText(channel)) {
      throw new UserError("Research needs a server's text channel to open a thread in.");
    }
    if (settings.of(scope, scope.place).paused) throw new UserError("I am paused in every server.");

    // The mention is what adds the owner to the thread.
    const content = `Research for <@${ownerId}>: ${shorten(request, 1800)}`;
    const [part] = compose({ content, pings: { mentions: [ownerId] } });
    const name = wholeCharacters(request.replace(/\s+/g, " "), 0, 90);
    const thread = await createThread(bot, channel, { name, parts: [part] });
    await assertCanSend(bot, thread, [part]);
    const id = crypto.randomUUID();
    const introMessageId = await outbox.send(bot, { requestId: id, kind: "aside", slot: 0, channel: thread, part }) ??
      "";
    const intro = await bot.message(thread.id, introMessageId);

    this.threadIds.add(thread.id);
    settings.change(thread.id, BUDGET);
    this.#records.save({
      id,
      accountId: bot.accountId,
      guildId,
      channelId,
      threadId: thread.id,
      introMessageId,
      state: "queued",
      createdAt: new Date().toISOString(),
      finishedAt: null,
      error: null,
      threadUrl: linkTo(guildId, thread.id),
    });
    queue.addAgain({
      id: introMessageId,
      channelId: thread.id,
      guildId,
      scope,
      messages: [{ ...intro, guild_id: guildId, author: owner, content: request }],
      addressed: true,
      again: { messageIds: [introMessageId], note: BRIEF },
    });
    return this.#records.get(id) as ResearchJob;
  }

  /** Its follow-ups too. False if nothing was under way. */
  stop({ threadId }: ResearchJob): boolean {
    const { queue } = this.parts;
    const working = queue.jobs.filter(({ request }) => request.channelId === threadId);
    for (const job of working) queue.cancel(job, "stopped");
    return working.length > 0;
  }

  markRunning(threadId: string): void {
    const job = this.#unfinished().find((one) => one.threadId === threadId);
    if (job) this.#records.save({ ...job, state: "running" });
  }

  /** Ends each job whose request has ended. `ended` is the request that has just done so, if any. */
  settle(ended?: { requestId: string; error?: string }): void {
    const { inbox } = this.parts.nova;
    for (const job of this.#unfinished()) {
      const outcome = inbox.outcomeOf(job.introMessageId) ?? "failed";
      if (outcome === "open") continue;
      const state = ENDINGS[outcome] ?? "failed";
      const error = ended && inbox.messagesOf(ended.requestId).includes(job.introMessageId) ? ended.error : undefined;
      this.#finish(job, state, state === "failed" ? error ?? CUT_OFF : null);
    }
  }

  /** At a start, before unfinished requests are taken up again. */
  recover(): void {
    const { nova } = this.parts;
    this.settle();
    for (const job of this.#unfinished()) {
      const request = nova.inbox.open().find(({ messageIds }) => messageIds.includes(job.introMessageId));
      if (!request || nova.outbox.sentCount(request.id, "answer") >= (request.expectedParts ?? Infinity)) continue;
      nova.inbox.finish(request.id, "failed");
      closeWithNotice(nova, request, CUT_OFF);
    }
    for (const { id } of this.all().slice(0, -MAX_KEPT)) this.#records.delete(id);
  }

  #unfinished(): ResearchJob[] {
    return this.all().filter(({ finishedAt }) => !finishedAt);
  }

  #finish(job: ResearchJob, state: ResearchJob["state"], error: string | null): void {
    this.#records.save({ ...job, state, error, finishedAt: new Date().toISOString() });
  }
}
