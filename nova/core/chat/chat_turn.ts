import type { Scope } from "../../../host/listener/scope.ts";
import { isOwner } from "../../api/actor.ts";
import type { IncomingMessage } from "../../api/messages.ts";
import type { Output, TurnOutcome } from "../../api/output.ts";
import type { ChatTurnInfo } from "../../api/prompt.ts";
import { type Attempt, inputOf, type Lane, messagesOf, type TurnInput, type TurnRequest } from "../../api/turns.ts";
import { conversationKey } from "../store/conversation_settings.ts";
import { needsResubmit, type Queue } from "../turns/queue.ts";
import { Turn } from "../turns/turn.ts";
import { ChatAttempts } from "./chat_attempts.ts";
import type { Conversation, TurnRecord } from "./conversation.ts";
import type { ConversationPool } from "./conversations.ts";
import type { ChatDependencies } from "./dependencies.ts";
import { CHAT_LANES, type Pacing } from "./pacing.ts";
import { partsOf } from "./request_parts.ts";
import { channelOutputFor } from "./turn_output.ts";

export interface ChatTurnOptions {
  conversations: ConversationPool;
  pacing: Pacing;
  scope: Scope;
  isAddressed: boolean;
  /** Whether the request is the actor's own new messages, and not made by a button, a command or a feature. */
  isTyped: boolean;
}

/** A turn that Nova's own model answers. */
export class ChatTurn extends Turn {
  readonly output: Output;
  readonly lane: Lane;
  readonly scope: Scope;
  readonly conversation: Conversation;
  readonly record: TurnRecord;
  /** When it joined the line, which is what the timings count from. */
  readyAt = performance.now();
  readonly #attempts: ChatAttempts;

  constructor(
    private readonly chat: ChatDependencies,
    request: TurnRequest,
    private readonly options: ChatTurnOptions,
  ) {
    super(chat, request, options.isAddressed);
    const { id, actor, audience } = request;
    const { owner, featureThreads, members } = CHAT_LANES;
    this.scope = options.scope;
    this.lane = !isOwner(actor) ? members : chat.features.ownsChannel(audience.channelId) ? featureThreads : owner;
    this.conversation = options.conversations.use(this.conversationKey, { ...audience, actor });
    this.conversation.endsWhenIdle = request.endsConversation ?? false;
    this.record = { requestId: id, model: "", tools: [], stages: {}, messages: 0 };
    this.#attempts = new ChatAttempts(chat, this, {
      ...options,
      signal: AbortSignal.any([this.cancelled, chat.signal]),
      answer: () => this.answer,
      fail: (error) => this.fail(error),
      time: (stage) => this.#time(stage),
    });
    this.output = request.output ?? channelOutputFor(chat, this, {
      ...options,
      place: this.scope.place,
      conversation: this.conversation,
      record: this.record,
      background: () => this.#attempts.background,
      time: (stage) => this.#time(stage),
      offerAfter: (error) => this.#attempts.fallback.offerAfter(error),
    });
  }

  /** A conversation keeps what it has read, so its name is never shared between two people or two channels. */
  override get conversationKey(): string {
    const { audience, actor, conversation } = this.request;
    return conversationKey(audience, actor) + (conversation ? ` #${conversation}` : "");
  }

  /** All that the actor has typed for this turn. */
  get words(): string {
    const typed = this.request.input.flatMap((one) =>
      "message" in one ? one.message.content : one.isLive ? [] : one.text
    );
    return [...typed, ...this.corrections].join("\n");
  }

  /** This turn as features see it. */
  get info(): ChatTurnInfo {
    const { request, conversationKey, isAddressed, conversation: { exposure } } = this;
    const parts = partsOf(request, this.#attempts.background, this.corrections);
    return { request, conversationKey, isAddressed, exposure, parts };
  }

  /** Starts on all that the prompt needs, so that it is ready when the turn runs. */
  prepare(): void {
    this.#attempts.prepare();
  }

  /** Whether it is in its batch window, and has begun to prepare. */
  get isPreparedEarly(): boolean {
    return this.phase === "preparing" && this.#attempts.isPrepared;
  }

  override revise(input: TurnInput[]): void {
    this.#attempts.dropPrepared();
    super.revise(input);
  }

  /**
   * Whether a new message can still join this request. Once the model has finished, a crash would leave the request
   * counted as answered, so the message needs a turn of its own. So it does if recovery could not read it again.
   */
  get canBeJoined(): boolean {
    const { request } = this;
    return this.isAttempting && !this.#attempts.isWritten && request.afterCrash === "rerun" && !needsResubmit(request);
  }

  /** Steers the answer with a message that the inbox has as part of this request. */
  join(message: IncomingMessage): void {
    this.#continueWith(inputOf([...messagesOf(this.request), message]));
  }

  /** The same for words that came in no message. False if it is too late. */
  extend(more: TurnInput): boolean {
    const isOpen = this.phase === "waiting" || (this.isAttempting && !this.#attempts.isWritten);
    if (isOpen) this.#continueWith([...this.request.input, more]);
    return isOpen;
  }

  #continueWith(input: TurnInput[]): void {
    this.request.input = input;
    this.#attempts.dropPrepared();
    if (this.isRunning) this.#attempts.joinedCount++;
    this.interrupt();
  }

  override onWait(): void {
    // What was gathered will be out of date.
    this.#attempts.dropPrepared();
    super.onWait();
  }

  override startsAt(): number {
    const { channelId } = this.request.audience;
    const owners = chatTurnsIn(this.chat.queue).filter(({ request }) => isOwner(request.actor));
    // A channel takes only a message a second, and the owner's go first. Members have limits of their own.
    if (!isOwner(this.request.actor)) {
      return owners.some(({ request }) => request.audience.channelId === channelId && !request.output) ? Infinity : 0;
    }
    if (this.request.live) return 0;
    const running = owners.filter(({ isRunning, scope }) => isRunning && scope.place === this.scope.place);
    return this.options.pacing.nextAnswerAt(channelId, this.scope, running.length);
  }

  override run(): Promise<void> {
    this.#time("waiting");
    this.conversation.addRecord(this.record);
    this.conversation.exposure.isSealed = false;
    const running = super.run();
    this.chat.events.emit("turnStart", this.request, this.info);
    return running;
  }

  protected override onFailure(cause: string): void {
    this.chat.statistics.count(this.scope.place, "errors", cause);
  }

  protected override onRunEnd(outcome?: TurnOutcome): void {
    const { chat: { statistics, log }, request: { id, actor, audience: { channelId } }, options } = this;
    // Silence is no reply, so it starts no cooldown.
    if (isOwner(actor) && !this.request.live && (this.isAddressed || this.record.messages > 0)) {
      options.pacing.recordAnswer(channelId, this.scope);
    }
    this.#attempts.compaction?.afterTurn();
    queueMicrotask(() => options.conversations.closeIdle());
    if (outcome !== "answered" && outcome !== "silent") return;
    statistics.count(this.scope.place, "replyBatches");
    log.info("answered", { requestId: id, channelId, ms: this.#time("total") });
  }

  protected respond(attempt: Attempt): Promise<void> {
    return this.#attempts.respond(attempt);
  }

  #time(stage: string): number {
    return this.record.stages[stage] = this.chat.statistics.time(stage, performance.now() - this.readyAt);
  }
}

/** The turns of Nova's own model that have not ended, the running ones first. */
export function chatTurnsIn(queue: Queue): ChatTurn[] {
  return queue.turns.filter((turn) => turn instanceof ChatTurn);
}
