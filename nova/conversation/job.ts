import { Bot } from "../../gateway/bot.ts";
import { Discord } from "../../gateway/discord.ts";
import { withOwnEmoji } from "../../gateway/emoji.ts";
import { DiscordError, withoutToolHints } from "../../gateway/errors.ts";
import { compareIds } from "../../gateway/snowflake.ts";
import { repliedTo } from "../../gateway/text/message_text.ts";
import { UserError } from "../../host/user_error.ts";
import { AgentError, fitToPost } from "../agents/agent.ts";
import { Answer } from "../delivery/answer.ts";
import { Decoration } from "../delivery/decoration.ts";
import { closeWithNotice, isPassing } from "../delivery/notice.ts";
import { plain } from "../delivery/progress_words.ts";
import type { Nova } from "../nova.ts";
import { type Context, gatherContext, writePrompt } from "./context.ts";
import { type Conversation, type ConversationSettings, settingsFor } from "./conversation.ts";
import { ReadingScope } from "./reading_scope.ts";
import type { Request } from "./request.ts";
import { TurnTools } from "./tools.ts";

/** Why a turn was stopped from outside. */
const REVISED = new Error("The request has changed");
const CANCELLED = new Error("The request was withdrawn");

interface Prepared {
  scope: ReadingScope;
  reader: Bot;
  context: Promise<Context>;
}

/** One request on its way to an answer. */
export class Job {
  readonly decoration: Decoration;
  /** When its batch closed, which is what the timings count from. */
  readyAt = performance.now();
  readonly #settings: ConversationSettings;
  readonly #heardAt = performance.now();
  #prepared?: Prepared;
  #turn?: AbortController;
  #isCancelled = false;

  constructor(private readonly nova: Nova, readonly request: Request, readonly conversation: Conversation) {
    const { decorator: bot, outbox, statistics } = nova;
    const { id: requestId, channelId, scope } = request;
    this.#settings = settingsFor(nova, scope, channelId);
    let isShown = false;
    this.decoration = new Decoration({
      bot,
      outbox,
      channelId,
      requestId,
      count: (event, error) => statistics.count(scope.place, event, error),
      onShown: () => {
        if (!isShown) statistics.of(scope.place).lastFirstActivityMs = Math.round(performance.now() - this.#heardAt);
        isShown = true;
      },
    });
    this.decoration.clearOld(request.messages);
  }

  /** Starts on the context and the thread, so that both are ready when the batch closes. */
  prepare(): Prepared {
    const { nova: { bot, self, accounts, plan: { configuration } }, request, conversation: { links } } = this;
    const words = request.messages.map(({ content }) => content).join("\n");
    const scope = new ReadingScope({
      ...request,
      discord: new Discord(accounts, bot.signal),
      bot,
      selfId: self.id,
      words,
      links,
    });
    const reader = new Bot(bot.account, bot.signal, scope.guard);
    const context = gatherContext(
      request,
      reader,
      configuration.apiUrl,
      configuration.settings.timeZone || Temporal.Now.timeZoneId(),
    );
    // The turn meets the same failures, and reports them.
    context.catch(() => {});
    this.conversation.thread(this.#settings).catch(() => {});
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

  cancel(): void {
    this.#isCancelled = true;
    this.#turn?.abort(CANCELLED);
    this.decoration.finish("cancelled");
    this.nova.inbox.finish(this.request.id);
  }

  /** Leaves the request open only if Discord is out of reach, or the listener is stopping. */
  async run(): Promise<void> {
    const { nova, request, decoration } = this;
    const { place } = request.scope;
    this.#time("waiting");
    nova.inbox.begin(request);
    decoration.mark(undefined);
    if (request.addressed) decoration.startTyping();
    for (;;) {
      const turn = this.#turn = new AbortController();
      const failure = await this.#answer(turn).then(() => undefined, (error) => turn.signal.reason ?? error);
      if (failure) this.conversation.retire();
      if (failure === REVISED && !this.#isCancelled) continue;
      this.#turn = undefined;
      if (this.#isCancelled || nova.bot.signal.aborted) return decoration.finish("cancelled");

      decoration.finish(failure ? "failed" : "done");
      if (failure) return this.#report(failure);
      nova.inbox.finish(request.id);
      nova.statistics.count(place, "replyBatches");
      nova.log.info("answered", { requestId: request.id, channelId: request.channelId, ms: this.#time("total") });
      return;
    }
  }

  async #answer(turn: AbortController): Promise<void> {
    const { nova, request, conversation, decoration } = this;
    const { bot, outbox, self } = nova;
    const { timeoutMs } = this.#settings;
    const signal = AbortSignal.any([turn.signal, bot.signal]);
    const late = new UserError(`The model did not finish within ${timeoutMs / 1000} s, so I stopped it.`);
    const budget = setTimeout(() => turn.abort(late), timeoutMs);
    using _ = { [Symbol.dispose]: () => clearTimeout(budget) };

    const { scope, reader, context: gathering } = this.#prepared ?? this.prepare();
    const [context, thread] = await Promise.all([gathering, conversation.thread(this.#settings)]);
    signal.throwIfAborted();
    const { seenUpTo, links } = conversation;
    links.learn([context.asked, request.scope.gifUrls]);
    const prompt = writePrompt(request, context, {
      seenUpTo,
      selfId: self.id,
      isCorrection: outbox.sentCount(request.id, "answer") > 0,
      gifUrls: request.scope.gifUrls,
      isNoise: ({ id, author }) =>
        author.id === self.id && ["aside", ...seenUpTo ? ["answer"] : []].includes(outbox.kindOf(id) ?? ""),
    });
    conversation.seenUpTo = context.asked.at(-1)?.id;
    this.#time("context");

    const answer = this.#openAnswer(context, turn);
    const stage = { request, context, answer, bot, reader, selfId: self.id, fileSizes: [] };
    const giveUp = (error: Error): void => turn.abort(error);
    const tools = new TurnTools({
      offered: conversation.tools,
      runner: conversation.runner,
      scope,
      links,
      decoration,
      stage,
      limits: this.#settings,
      signal,
      giveUp,
    });
    signal.addEventListener("abort", () => answer.abandon());
    try {
      conversation.usage = await thread.answer({
        prompt,
        signal,
        callTool: (name, input) => tools.call(name, input),
        onText: (delta) => {
          if (delta.trim()) tools.owesAnswer = false;
          answer.write(delta);
        },
        onTextLost: () => void (answer.dropText() || giveUp(new UserError("The model's answer broke off. Ask again."))),
        onTextEnd: () => answer.endText(),
        onWebSearch: (query) => decoration.step(`Searched the web${query ? ` for '${plain(query)}'` : ""}`),
      });
    } catch (error) {
      await answer.abandon();
      throw error;
    }
    clearTimeout(budget);
    decoration.stopTyping();
    this.#time("model");
    if (request.addressed && (tools.owesAnswer || (answer.isEmpty && !tools.hasActed))) {
      throw new UserError("The model gave no answer. Ask again.");
    }
    if (!signal.aborted) nova.inbox.expect(request.id, answer.parts);
    await answer.drained();
    signal.throwIfAborted();
  }

  #openAnswer({ channel, guild, recent }: Context, turn: AbortController): Answer {
    const { nova: { bot, outbox, statistics }, request, conversation, decoration } = this;
    const { id: requestId, messages, scope: { place } } = request;
    const lastId = messages.at(-1)?.id ?? requestId;
    const isBuried = (): boolean =>
      [conversation.latestId, ...recent?.map(({ id }) => id) ?? []].some((id) =>
        id && compareIds(id, lastId) > 0 && outbox.kindOf(id) !== "aside"
      );
    return new Answer({
      bot,
      outbox,
      channel,
      requestId,
      // A reply needs the permission to read history.
      replyTo: () =>
        request.guildId && recent && (messages.length > 1 || messages.some(repliedTo) || isBuried())
          ? lastId
          : undefined,
      polish: (text) => withOwnEmoji(text, guild?.emojis),
      mayPreview: (text) => conversation.links.covers(text),
      onSend: (isFirst, isStreamed) => {
        statistics.count(place, "sentMessages");
        if (isStreamed) statistics.count(place, "streamedMessages");
        if (!isFirst) return;
        decoration.answering();
        statistics.of(place).lastFirstResponseMs = this.#time("firstSend");
      },
      onFailure: (error) => turn.abort(error),
    });
  }

  async #report(failure: unknown): Promise<void> {
    const { nova, request } = this;
    const cause = failure instanceof DiscordError
      ? withoutToolHints(failure.message)
      : failure instanceof UserError
      ? failure instanceof AgentError ? failure.message : fitToPost(failure.message)
      : "Something went wrong inside Nova. Its log says where.";
    nova.statistics.count(request.scope.place, "errors", cause);
    const at = failure instanceof Error && !(failure instanceof UserError)
      ? failure.stack?.match(/^\s+at .*/m)?.[0].trim()
      : undefined;
    nova.log.warn("turn failed", {
      requestId: request.id,
      kind: failure instanceof DiscordError ? failure.kind : failure instanceof Error ? failure.name : "",
      cause: failure instanceof AgentError ? cause : undefined,
      at,
    });
    if (isPassing(failure)) return;
    // Nobody asked, so nobody is owed an apology.
    if (!request.addressed && nova.outbox.sentCount(request.id, "answer") === 0) return nova.inbox.finish(request.id);
    const isPartial = nova.outbox.sentCount(request.id, "answer") > 0;
    await closeWithNotice(
      nova,
      request,
      `${isPartial ? "That answer is not complete." : "I could not answer."} ${cause}`,
    );
  }

  #time(stage: string): number {
    return this.nova.statistics.time(stage, performance.now() - this.readyAt);
  }
}
