import { isText } from "../../../gateway/protocol/channel.ts";
import { linkTo } from "../../../gateway/protocol/links.ts";
import { compose } from "../../../gateway/send/compose.ts";
import { assertCanSend } from "../../../gateway/send/send.ts";
import { createThread } from "../../../gateway/send/thread_changes.ts";
import { UserError } from "../../../host/user_error.ts";
import { shorten, wholeCharacters } from "../../../mcp/results/size.ts";
import type { FeatureContext } from "../../api/context.ts";
import type { Records } from "../../api/store.ts";

const MAX_OPEN = 5;
const MAX_KEPT = 200;
const BUDGET = { timeoutMs: 600_000, maxToolCalls: 60 };
const INSTRUCTIONS =
  "This is a research job in a thread of its own. Investigate thoroughly before you write: search in " +
  "several ways and read around the hits. Report your findings with links, and say what you could not establish.";
const INTERRUPTED_NOTICE = "A restart cut this job off, and it is not run again. `/nova research` starts another.";
const STATE_BY_OUTCOME: Partial<Record<string, ResearchJob["state"]>> = {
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
  /** The ID of the thread's first message, which is also the ID of the job's request. */
  introMessageId: string;
  state: "queued" | "running" | "completed" | "failed" | "cancelled";
  createdAt: string;
  finishedAt: string | null;
  error: string | null;
  threadUrl: string;
}

/**
 * Starts and tracks research jobs. Each job is a thread, and so a conversation of its own, whose first request Nova
 * submits itself.
 */
export class ResearchJobs {
  readonly #records: Records<ResearchJob>;
  /** The jobs' threads. They are kept in memory, since every message of the owner's is checked against them. */
  readonly threadIds: Set<string>;

  constructor(private readonly context: FeatureContext) {
    this.#records = context.store.records("research_jobs");
    this.threadIds = new Set(this.all().map(({ threadId }) => threadId));
  }

  all(): ResearchJob[] {
    return this.#records.all();
  }

  async open(request: string, channelId: string, byTool?: boolean): Promise<ResearchJob> {
    const { discord: { bot }, owner, messenger, conversations, turns } = this.context;
    if (this.#unfinished().length >= MAX_OPEN) throw new UserError(`${MAX_OPEN} jobs are under way already.`);
    const [channel, author] = await Promise.all([bot.channel(channelId), bot.cached.user(owner.id)]);
    const guildId = channel.guild_id;
    if (!guildId || !isText(channel)) {
      throw new UserError("Research needs a server's text channel to open a thread in.");
    }
    // A thread that does not exist yet has only the settings of every server.
    if (conversations.isPaused({ channelId: "new thread", guildId })) {
      throw new UserError("I am paused in every server.");
    }

    // The mention is what adds the owner to the thread.
    const content = `Research for <@${owner.id}>: ${shorten(request, 1800)}`;
    const [part] = compose({ content, pings: { mentions: [owner.id] } });
    const name = wholeCharacters(request.replace(/\s+/g, " "), 0, 90);
    const thread = await createThread(bot, channel, { name, parts: [part] });
    await assertCanSend(bot, thread, [part]);
    const id = crypto.randomUUID();
    const introMessageId = await messenger.post(id, thread.id, { text: content, pings: true }) ?? "";
    const intro = await bot.message(thread.id, introMessageId);

    this.threadIds.add(thread.id);
    conversations.changeSettings(thread.id, BUDGET);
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
    turns.submit({
      id: introMessageId,
      actor: owner,
      audience: { channelId: thread.id, guildId },
      input: [{ message: { ...intro, guild_id: guildId, author, content: request }, byTool }],
      note: INSTRUCTIONS,
      afterCrash: { report: INTERRUPTED_NOTICE },
    });
    return this.#records.get(id) as ResearchJob;
  }

  /** Stops a job and any follow-up in its thread. Returns false if nothing was under way. */
  stop({ threadId }: ResearchJob): boolean {
    const turns = this.context.turns.all().filter(({ request }) => request.audience.channelId === threadId);
    for (const turn of turns) turn.stop();
    return turns.length > 0;
  }

  markRunning(requestId: string): void {
    const job = this.#unfinished().find(({ introMessageId }) => introMessageId === requestId);
    if (job) this.#records.save({ ...job, state: "running" });
  }

  /** Ends the job of a request that has ended, if there is one. */
  end(requestId: string, { outcome, cause = INTERRUPTED_NOTICE }: { outcome: string; cause?: string }): void {
    const job = this.#unfinished().find(({ introMessageId }) => introMessageId === requestId);
    const state = STATE_BY_OUTCOME[outcome] ?? "failed";
    const error = state === "failed" ? cause : null;
    if (job) this.#records.save({ ...job, state, error, finishedAt: new Date().toISOString() });
  }

  /**
   * At start-up, ends each job whose request finished just as the previous listener stopped, and deletes the oldest
   * jobs.
   */
  recover(): void {
    for (const { introMessageId } of this.#unfinished()) {
      const outcome = this.context.turns.outcomeOf(introMessageId) ?? "failed";
      if (outcome !== "open") this.end(introMessageId, { outcome });
    }
    for (const { id } of this.all().slice(0, -MAX_KEPT)) this.#records.delete(id);
  }

  #unfinished(): ResearchJob[] {
    return this.all().filter(({ finishedAt }) => !finishedAt);
  }
}
