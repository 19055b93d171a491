import { modelLabel, QuotaError, stillLimited } from "../../../agents/mod.ts";
import { Bot } from "../../../gateway/bot.ts";
import { Discord } from "../../../gateway/discord.ts";
import { aborting } from "../../../host/wait.ts";
import { progressButtons } from "../messaging/buttons.ts";
import { Decoration } from "../output/progress.ts";
import type { Rule } from "../store/rules.ts";
import type { Nova } from "../environment.ts";
import { AttachmentReader } from "../chat/attachments.ts";
import { type Context, gatherContext } from "../chat/background.ts";
import type { Conversation, TurnRecord } from "../chat/conversation.ts";
import { reportFailure } from "./failure.ts";
import { ReadingScope } from "../access/reading_scope.ts";
import type { Request } from "../../api/turns.ts";
import type { ConversationSettings } from "../store/conversation_settings.ts";
import { takeTurn } from "../chat/chat_turn.ts";

/** Why a turn was stopped from outside. Its thread is still good after the first two. */
const STEERED = new Error("The owner has corrected the answer");
const STOPPED = new Error("The owner has stopped the answer");
const REVISED = new Error("The request has changed");

export interface Prepared {
  scope: ReadingScope;
  reader: Bot;
  context: Promise<Context>;
}

/** One request on its way to an answer. */
export class Job {
  readonly decoration: Decoration;
  readonly record: TurnRecord;
  /** What the owner has said with `nova steer`. */
  readonly corrections: string[] = [];
  /** When its batch closed, which is what the timings count from. */
  readyAt = performance.now();
  isRunning = false;
  /** Private data has come into this answer, so nothing more may leave the DM in it. */
  isSealed = false;
  readonly #heardAt = performance.now();
  readonly #ended = new AbortController();
  readonly #attachments: AttachmentReader;
  #prepared?: Prepared;
  #turn?: AbortController;

  constructor(readonly nova: Nova, readonly request: Request, readonly conversation: Conversation) {
    const { bot, outbox, statistics, buttons } = nova;
    const { id: requestId, channelId, scope, messages } = request;
    this.record = { requestId, model: "", tools: [], stages: {}, messages: 0 };
    this.#attachments = new AttachmentReader(
      nova,
      conversation.runner,
      AbortSignal.any([this.#ended.signal, bot.signal]),
    );
    let isShown = false;
    this.decoration = new Decoration({
      bot: bot.background,
      clock: nova.clock,
      outbox,
      channelId,
      requestId,
      messageId: messages[0]?.id ?? requestId,
      messageChannelId: request.again?.from ?? channelId,
      buttons: (isWorking) =>
        request.asker ? undefined : buttons.issue(channelId, progressButtons(requestId, isWorking)),
      count: (event, error) => statistics.count(scope.place, event, error),
      onShown: () => {
        if (!isShown) statistics.of(scope.place).lastFirstActivityMs = Math.round(performance.now() - this.#heardAt);
        isShown = true;
      },
    });
    if (!request.again) this.decoration.clearOld(messages);
  }

  /** What the owner has typed for this request. */
  get words(): string {
    return [...this.request.messages.map(({ content }) => content), ...this.corrections].join("\n");
  }

  /** Starts on the context and the thread, so that both are ready when the batch closes. */
  prepare(): Prepared {
    const { nova: { bot, self, ownerId, accounts, plan: { configuration } }, request, conversation } = this;
    const scope = new ReadingScope({
      ...request,
      discord: new Discord(accounts, bot.signal),
      bot,
      selfId: self.id,
      ownerId,
      words: () => this.words,
      links: conversation.links,
      onRead: (guildId) => request.guildId || this.nova.sources.add(guildId),
    });
    const reader = new Bot(bot.account, bot.signal, scope.guard);
    const context = gatherContext(request, reader, configuration, this.#attachments);
    // The turn meets the same failures, and reports them.
    context.catch(() => {});
    if (!conversation.isBusy && !this.nova.limits.liftsAt(this.#settings)) {
      conversation.thread(this.#settings, request.asker).catch(() => {});
    }
    return this.#prepared = { scope, reader, context };
  }

  /** What was gathered is out of date. */
  forgetContext(): void {
    this.#prepared = undefined;
  }

  /** The request's messages have changed, so a turn under way starts again. */
  revise(): void {
    this.forgetContext();
    this.#turn?.abort(REVISED);
  }

  /** Interrupts the turn and goes on in the same thread, which works alike on every back end. False if it is too late. */
  steer(correction: string): boolean {
    if (this.isRunning && !this.#turn) return false;
    this.corrections.push(correction);
    this.#turn?.abort(STEERED);
    return true;
  }

  cancel(outcome: Rule): void {
    this.#turn?.abort(outcome === "stopped" ? STOPPED : REVISED);
    this.#ended.abort();
    this.decoration.finish("cancelled");
    this.nova.inbox.finish(this.request.id, outcome);
  }

  /** Leaves the request open only if Discord is out of reach, or the listener is stopping. */
  async run(): Promise<void> {
    const { nova, request, decoration, conversation } = this;
    this.time("waiting");
    nova.inbox.begin(request);
    conversation.record(this.record);
    for (const feature of nova.features) feature.onTurn?.(request);
    decoration.mark(undefined);
    if (request.addressed) decoration.startTyping();
    this.isRunning = conversation.isBusy = true;
    const { failure, settings } = await this.#takeTurns();
    conversation.isBusy = false;
    if (this.#ended.signal.aborted || nova.bot.signal.aborted) return decoration.finish("cancelled");

    decoration.finish(failure ? "failed" : "done");
    if (failure) return reportFailure(nova, request, failure, settings);
    nova.inbox.finish(request.id, this.record.messages > 0 || request.addressed ? "answered" : "silent");
    nova.statistics.count(request.scope.place, "replyBatches");
    nova.log.info("answered", { requestId: request.id, channelId: request.channelId, ms: this.time("total") });
  }

  time(stage: string): number {
    return this.record.stages[stage] = this.nova.statistics.time(stage, performance.now() - this.readyAt);
  }

  get #settings(): ConversationSettings {
    const { nova: { settings, community }, request } = this;
    return request.asker
      ? settings.forMember(request, community.of(request.guildId)?.model)
      : settings.of(request.scope, request.channelId);
  }

  async #takeTurns(): Promise<{ failure: unknown; settings: ConversationSettings }> {
    const { nova: { limits, log }, request, conversation } = this;
    const tried = new Set<string>();
    for (let settings = this.#settings;;) {
      const turn = this.#turn = new AbortController();
      const failure = await this.#takeTurn(settings, turn).then(
        () => undefined,
        (error) => turn.signal.reason ?? error,
      );
      this.#turn = undefined;
      // The thread holds words that were since edited or deleted. After any other failure it goes on.
      if (failure === REVISED) conversation.retire();
      else if (!failure) conversation.unfinishedAnswer = undefined;
      else if (failure !== STEERED && failure !== STOPPED) conversation.unfinishedAnswer ??= "";
      if (this.#ended.signal.aborted) return { failure, settings };
      if (failure === STEERED || failure === REVISED) continue;
      if (!(failure instanceof QuotaError)) return { failure, settings };

      if (failure.liftsAt) limits.record(settings, failure.liftsAt);
      tried.add(modelLabel(settings));
      // Nobody is waiting on a turn that nobody asked for, so there is nobody to offer a choice to.
      const next = !request.addressed && limits.alternativesTo(settings).find((other) => !tried.has(modelLabel(other)));
      if (!next || this.record.messages > 0) return { failure, settings };
      log.info("fell back", { from: modelLabel(settings), to: modelLabel(next) });
      settings = { ...settings, ...next, effort: undefined };
    }
  }

  async #takeTurn(settings: ConversationSettings, turn: AbortController): Promise<void> {
    const liftsAt = this.nova.limits.liftsAt(settings);
    if (liftsAt) throw stillLimited(liftsAt);
    this.record.model = modelLabel(settings);
    const prepared = this.#prepared ?? this.prepare();
    const [context, thread] = await aborting(
      Promise.all([prepared.context, this.conversation.thread(settings, this.request.asker)]),
      turn.signal,
    );
    await takeTurn(this, { ...prepared, context, thread, settings }, turn);
  }
}
