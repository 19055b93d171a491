import { AgentError, RejectedError } from "../../../agents/mod.ts";
import type { MessagePart } from "../../../gateway/send/compose.ts";
import { isOwner, principalOf } from "../../api/actor.ts";
import { type Button, type Notice, STATE_EMOJI } from "../../api/messenger.ts";
import { SpendingRefusedError } from "../../api/meter.ts";
import type { AnswerEnding, Output, TurnResult, TurnState } from "../../api/output.ts";
import { messagesOf } from "../../api/turns.ts";
import type { CoreMessenger } from "../messaging/messenger.ts";
import type { Statistics } from "../store/statistics.ts";
import { needsResubmit } from "../turns/queue.ts";
import type { Turn, TurnDependencies } from "../turns/turn.ts";
import { answerButtons, progressButtons, retryButton } from "./answer_buttons.ts";
import { AnswerMessages, type AnswerStyle } from "./answer_messages.ts";
import { Progress } from "./progress.ts";

export interface ChannelOutputDependencies extends TurnDependencies {
  messenger: CoreMessenger;
  statistics: Statistics;
}

export interface ChannelOutputOptions {
  /** The scope's place, under which its figures are counted. */
  place: string;
  style(): AnswerStyle;
  onSend(isFirst: boolean): void;
  /** Lines and buttons that offer the owner other models after this failure. */
  offerAfter(error: unknown): Notice | undefined;
  /** Whether to tell this member that too many are waiting. Telling each of a crowd would be a flood of its own. */
  mayTellOfCrowd(): boolean;
}

/** The usual output: the answer is posted in the audience's channel, with typing, reactions and a progress message. */
export class ChannelOutput implements Output {
  readonly progress: Progress;
  #messages?: AnswerMessages;
  #saidLength = 0;
  #hasSteps = false;

  constructor(
    private readonly dependencies: ChannelOutputDependencies,
    private readonly turn: Turn,
    private readonly options: ChannelOutputOptions,
  ) {
    const { request } = turn;
    const { statistics } = dependencies;
    let createdAt: number | undefined = performance.now();
    this.progress = new Progress(dependencies, {
      requestId: request.id,
      channelId: request.audience.channelId,
      message: messagesOf(request)[0],
      buttons: (isWorking) => isOwner(request.actor) ? progressButtons(request.id, isWorking) : [],
      count: (counter, error) => statistics.count(options.place, counter, error),
      onTyping() {
        if (createdAt) statistics.of(options.place).lastFirstActivityMs = Math.round(performance.now() - createdAt);
        createdAt = undefined;
      },
    });
  }

  showState(state: TurnState): void {
    const { progress, turn: { isAddressed } } = this;
    if (state === "stopping") return progress.finish();
    if (state === "deferred") return progress.finish(STATE_EMOJI.failed);
    progress.react(state === "waiting" && isAddressed ? STATE_EMOJI.waiting : undefined);
    if (state !== "waiting" && isAddressed) progress.startTyping();
    else progress.stopTyping();
  }

  showStep(words: string): (outcome: string) => void {
    this.#hasSteps = true;
    return this.progress.step(words);
  }

  onToolCall(): void {
    this.turn.request.live?.observer.onToolCall();
  }

  say(text: string, isStreamed: boolean): void {
    this.#saidLength += text.length;
    this.#answer().say(text, isStreamed);
  }

  post(parts: MessagePart[]): Promise<void> {
    return this.#answer().post(parts);
  }

  retract(): void {
    this.#messages?.dropOverflow();
  }

  async flush(how: AnswerEnding): Promise<void> {
    const messages = how === "finished" ? this.#answer() : this.#messages;
    const closing = messages?.close(how);
    if (how === "finished" && messages) {
      this.progress.stopTyping();
      const { store, inbox } = this.dependencies;
      // The outbox's write before each send takes this to the disk.
      store.unsyncedTransaction(() => inbox.expectParts(this.turn.request.id, messages.parts));
    }
    await closing;
    if (this.#messages === messages) this.#messages = undefined;
  }

  async end(result: TurnResult): Promise<void> {
    const { outcome } = result;
    const { id, actor, audience, live } = this.turn.request;
    const isDone = outcome === "answered" || outcome === "silent";
    this.progress.finish(isDone ? STATE_EMOJI.done : outcome === "failed" ? STATE_EMOJI.failed : undefined);
    const notice = outcome === "failed" ? this.#failureNotice(result) : outcome === "too-many" && this.#refusal(result);
    live?.observer.onEnd(result, notice || undefined);
    if (notice) await this.dependencies.messenger.notices.close(id, principalOf(actor).id, audience, notice);
  }

  #refusal({ cause = "" }: TurnResult): Notice | undefined {
    const { isAddressed, request } = this.turn;
    this.dependencies.statistics.count(this.options.place, "skipped");
    return isAddressed && (isOwner(request.actor) || this.options.mayTellOfCrowd())
      ? { text: cause, buttons: this.#retry }
      : undefined;
  }

  #failureNotice({ cause, error }: TurnResult): Notice | undefined {
    const { isAddressed, request } = this.turn;
    const isPartial = this.dependencies.messenger.outbox.sentCount(request.id, "answer") > 0;
    // Without an error, recovery has ended the request and said why. If nobody asked, nobody is owed an apology.
    if (!error || (!isAddressed && !request.live && !isPartial)) return undefined;
    const lead = isPartial ? "That answer is not complete." : "I could not answer.";
    if (error instanceof SpendingRefusedError) {
      if (!error.claimPost() && !isPartial) return undefined;
      return { text: isPartial ? `${lead} ${error.message}` : error.message, buttons: this.#retry };
    }
    // A turn that the service refused is no longer there to go on from.
    const canContinue = isPartial && error instanceof AgentError && !(error instanceof RejectedError);
    const advice = canContinue ? ' Say "continue" for the rest.' : "";
    // The cause is the owner's business, and so is which model may stand in.
    if (!isOwner(request.actor)) return { text: `${lead}${advice || " Try again later."}`, buttons: this.#retry };
    const { text = "", buttons = [] } = this.#retry.length > 0 && this.options.offerAfter(error) || {};
    return { text: `${lead} ${cause}${advice}${text}`, buttons: [...buttons, ...this.#retry] };
  }

  get #retry(): Button[] {
    const { id, retry } = this.turn.request;
    return retry ? [retry] : this.#canAskAgain ? [retryButton(id)] : [];
  }

  /** A button asks again by reading the request's messages from Discord. */
  get #canAskAgain(): boolean {
    return !needsResubmit(this.turn.request);
  }

  #answer(): AnswerMessages {
    const { turn, options, dependencies: { bot, features, statistics, store, messenger: { outbox, buttons } } } = this;
    const { id, actor, audience, live } = turn.request;
    return this.#messages ??= new AnswerMessages({
      ...options.style(),
      bot,
      outbox,
      requestId: id,
      buttons: () => {
        const answer = { length: this.#saidLength, hasSteps: this.#hasSteps, canAskAgain: this.#canAskAgain };
        const offered = isOwner(actor) ? answerButtons(id, features.all, answer) : [];
        // The outbox's write takes these to the disk, or else that of the request's end.
        return store.unsyncedTransaction(() => buttons.issue(audience.channelId, offered));
      },
      onSend: (isFirst, isStreamed) => {
        statistics.health.noteSend();
        statistics.count(options.place, "sentMessages");
        if (isStreamed) statistics.count(options.place, "streamedMessages");
        if (isFirst) this.progress.onAnswerStart();
        options.onSend(isFirst);
      },
      onFailure(error) {
        statistics.health.noteSend(error);
        if (live) live.observer.onPostFailure();
        else turn.fail(error);
      },
    });
  }
}
