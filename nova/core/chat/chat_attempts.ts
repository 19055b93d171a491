import { AgentError, ContentError, modelLabel, RejectedError } from "../../../agents/mod.ts";
import type { MessagePart } from "../../../gateway/send/compose.ts";
import { assertCanSend } from "../../../gateway/send/send.ts";
import type { Scope } from "../../../host/listener/scope.ts";
import { UserError } from "../../../host/user_error.ts";
import { abortable } from "../../../host/wait.ts";
import type { ConversationSettings } from "../../api/conversations.ts";
import { plainText } from "../../api/plain_text.ts";
import type { ChatTurnInfo } from "../../api/prompt.ts";
import type { Attempt } from "../../api/turns.ts";
import { assertAudience } from "../access/audience.ts";
import { ReadingScope } from "../access/reading_scope.ts";
import type { AnswerText } from "../turns/answer_text.ts";
import { Interruption, type Turn } from "../turns/turn.ts";
import { type ApprovedCall, makeApprovedCall } from "./approved_call.ts";
import { AttachmentReader } from "./attachments.ts";
import { type Background, gatherBackground, hasNothingToAsk, readFiles } from "./background.ts";
import type { Compaction } from "./compaction.ts";
import type { Conversation, TurnRecord } from "./conversation.ts";
import type { ConversationPool } from "./conversations.ts";
import type { ChatDependencies } from "./dependencies.ts";
import { Fallback } from "./fallback.ts";
import { readNotes } from "./notes.ts";
import { preparePrompt } from "./prepare_prompt.ts";
import { nextPrompt } from "./prompt.ts";
import { prepareFeatures } from "./prompt_fields.ts";
import { settingsOf } from "./settings.ts";
import { TurnAsides } from "./turn_asides.ts";
import { TurnTools, type TurnToolsOptions } from "./turn_tools.ts";

/** How much of a cut-off answer's end the model is shown: enough to find its place, or to stand in for what it lost. */
const CUT_OFF_SHOWN = { kept: 500, lost: 24_000 };

export interface ChatAttemptsOptions {
  conversations: ConversationPool;
  isTyped: boolean;
  /** Aborted when the turn is cancelled, or the listener stops. */
  signal: AbortSignal;
  /** The answer of the latest attempt. */
  answer(): AnswerText | undefined;
  fail: TurnToolsOptions["fail"];
  /** Records that a stage has been reached. */
  time(stage: string): void;
}

/** What attempts read of their turn. */
interface AttemptedTurn extends Pick<Turn, "request" | "output" | "isAddressed" | "corrections" | "phase"> {
  scope: Scope;
  conversation: Conversation;
  record: TurnRecord;
  words: string;
  info: ChatTurnInfo;
}

/** What is gathered for an attempt, as early as possible. */
interface Prepared {
  readingScope: ReadingScope;
  background: Promise<Background>;
  outdated: AbortController;
}

/** Asks Nova's own model for one turn's answer, and again after each correction, edit or added message. */
export class ChatAttempts {
  readonly #attachments: AttachmentReader;
  readonly fallback: Fallback;
  readonly #asides: TurnAsides;
  #prepared?: Prepared;
  /** What the latest attempt gathered. */
  background?: Background;
  /** The call that the turn began with. All attempts share it. */
  #approvedCall?: ApprovedCall;
  /** The model's context in the first attempt in which it had an outside tool change something. */
  #actedIn?: object;
  /** That of the agent session that the latest attempt asked. */
  compaction?: Compaction;
  /** How many messages have joined the request while it was being answered. */
  joinedCount = 0;
  /** Whether the model has finished, so that only sending is left. */
  isWritten = false;

  constructor(
    private readonly chat: ChatDependencies,
    private readonly turn: AttemptedTurn,
    private readonly options: ChatAttemptsOptions,
  ) {
    this.#attachments = new AttachmentReader(chat.plan, turn.conversation.runner, options.signal);
    this.fallback = new Fallback(chat, turn, {
      isTyped: options.isTyped,
      hasWritten: () => this.#answer?.isEmpty === false,
    });
    this.#asides = new TurnAsides(chat.messenger.notices, turn.request);
  }

  get isPrepared(): boolean {
    return this.#prepared !== undefined;
  }

  /** Starts on the background, the agent session and the features' work, so that all are ready when the turn runs. */
  prepare(): Prepared {
    this.dropPrepared();
    const { chat, turn: { request, conversation } } = this;
    const info = { ...request.audience, actor: request.actor };
    const readingScope = new ReadingScope(chat, info, conversation.exposure, () => this.turn.words, request.live);
    const background = gatherBackground(request, readingScope.reader, chat, this.#attachments);
    const prepared = this.#prepared = { readingScope, background, outdated: new AbortController() };
    // The features come second, since their work blocks, and would hold up typing. The attempt reports any failure.
    background.then(() => this.#prepareFeatures(prepared), () => {});
    if (!conversation.isBusy) this.#openSessionEarly().catch(() => {});
    return prepared;
  }

  /** Has the next attempt gather its background afresh. */
  dropPrepared(): void {
    this.#prepared?.outdated.abort();
    this.#prepared = undefined;
  }

  async respond(attempt: Attempt): Promise<void> {
    const { conversation } = this.turn;
    conversation.isBusy = true;
    this.isWritten = false;
    try {
      if (this.turn.request.approvedCallId) await this.#makeApprovedCall(this.turn.request.approvedCallId);
      attempt.signal.throwIfAborted();
      await this.fallback.ask(this.#settings, attempt.signal, (settings) => this.#askModel(attempt, settings));
      [conversation.unfinishedAnswer, conversation.isHistoryRefused] = [undefined, false];
    } catch (error) {
      const interruption = attempt.signal.reason instanceof Interruption ? attempt.signal.reason : undefined;
      // The session holds words that were since edited or deleted. After any other failure it goes on.
      if (interruption?.kind === "revised") conversation.closeSession();
      else if (!interruption) conversation.unfinishedAnswer ??= "";
      throw error;
    } finally {
      conversation.isBusy = false;
    }
  }

  get #answer(): AnswerText | undefined {
    return this.options.answer();
  }

  get #settings(): ConversationSettings {
    const { audience, actor, limits } = this.turn.request;
    return { ...settingsOf(this.chat, { ...audience, actor }, this.turn.scope), ...limits };
  }

  #prepareFeatures({ readingScope: { mayRead }, outdated: { signal: outdated } }: Prepared): void {
    if (this.turn.phase !== "preparing" || outdated.aborted || this.options.signal.aborted) return;
    prepareFeatures(this.chat, { ...this.turn.info, mayRead, outdated });
  }

  async #openSessionEarly(): Promise<void> {
    const settings = this.#settings;
    if (!this.chat.usageLimits.of(settings)) await this.turn.conversation.session(settings, this.turn.request.actor);
  }

  /** The call comes first, so it needs no model. A correction does not cut it off, and only a stop does. */
  async #makeApprovedCall(proposalId: string): Promise<void> {
    const { chat, turn: { request }, options: { signal } } = this;
    const { readingScope, background: gathering } = this.#prepared ?? this.prepare();
    const background = await abortable(gathering, signal);
    await assertAudience(request, background.channel, chat.owner);
    signal.throwIfAborted();
    const options = this.#toolOptions(background, readingScope, this.#settings, signal);
    // Every attempt's prompt has this call, so no model can forget it.
    this.#approvedCall ??= await makeApprovedCall(chat, proposalId, { ...options, onAct() {} });
  }

  async #askModel({ signal, ask }: Attempt, settings: ConversationSettings): Promise<void> {
    const { chat, turn: { request, conversation, record } } = this;
    record.model = modelLabel(settings);
    const { readingScope, background: gathering } = this.#prepared ?? this.prepare();
    const [gathered, session] = await abortable(
      Promise.all([gathering, conversation.session(settings, request.actor)]),
      signal,
    );
    await assertAudience(request, gathered.channel, chat.owner);
    const attached = await readFiles(this.#attachments, request, gathered, session.turns?.maxFileTokens);
    const background = this.background = { ...gathered, attached };
    // As the turn's own refusal, it is posted no more often than its gate allows, and can be retried.
    if (attached.refusal && hasNothingToAsk(background)) throw attached.refusal;
    const { text: notes, warnings } = readNotes(chat.features, conversation, this.turn);
    const skipped = [
      ...attached.skipped.map((what) => `I skipped ${what}.`),
      ...attached.cut.map((name) => `${name} is more than I read at once, so I have begun with its start.`),
    ];
    if (this.turn.isAddressed) await this.#asides.tellSkipped([...skipped, ...warnings], this.joinedCount);
    signal.throwIfAborted();
    if (hasNothingToAsk(background)) return void (this.isWritten = true);
    const compaction = this.compaction = conversation.compactionOf(session);
    const { scope, corrections, isAddressed } = this.turn;
    const [isJoined, approvedCall] = [this.joinedCount > 0, this.#approvedCall];
    const notices = new Set<string>();
    const addNotice = (line: string): void => void notices.add(line);
    const subject = await preparePrompt(
      chat,
      { request, conversation, scope, corrections, isJoined, isAddressed, background, settings, notes, approvedCall },
      { info: this.turn.info, session, reader: this.#attachments, mayRead: readingScope.mayRead, addNotice, signal },
    );
    signal.throwIfAborted();

    // If a new session is refused right after another failure, any message that it started with may be the cause.
    const isNewAfterFailure = !conversation.shown.upTo && conversation.unfinishedAnswer !== undefined;
    const prompt = nextPrompt(chat, subject);
    compaction.onPrompt(request.id);
    this.options.time("context");
    const tools = new TurnTools(this.#toolOptions(background, readingScope, settings, signal), approvedCall?.record);
    const message = `The model did not finish within ${settings.timeoutMs / 1000} s, so I stopped it.`;
    try {
      const { usage } = await ask(session, {
        ...prompt,
        id: request.id,
        budgetMs: settings.timeoutMs,
        onForget: () => compaction.onForget(),
        summarise: () => compaction.summaryNow(settings.timeoutMs, signal),
        onNotice: addNotice,
        onText: (delta) => void (delta.trim() && (tools.owesAnswer = false)),
        callTool: (name, input) => (this.#answer?.sayRest(), this.turn.output.onToolCall?.(), tools.call(name, input)),
        onWebSearch: (query) => {
          conversation.exposure.addOthersText();
          record.tools.push({ name: "web search", ms: 0 });
          this.turn.output.showStep?.(`Searched the web${query ? ` for '${plainText(query)}'` : ""}`);
        },
      }, { ms: settings.timeoutMs, message });
      record.usage = usage;
    } catch (error) {
      if ((signal.reason ?? error) instanceof AgentError && this.#answer?.isEmpty === false) {
        const shown = CUT_OFF_SHOWN[session.keepsCutOffText && session.isAlive ? "kept" : "lost"];
        conversation.unfinishedAnswer = this.#answer.text.slice(-shown).toWellFormed() || conversation.unfinishedAnswer;
        await this.#asides.tellNotices(notices);
      }
      if (error instanceof RejectedError) conversation.files.onRefusal(subject.files);
      if (error instanceof ContentError) conversation.onContentRefused(background, isNewAfterFailure);
      throw error;
    }
    this.options.time("model");
    await this.#closeAnswer(tools, signal);
    if (this.turn.isAddressed || !this.#answer?.isEmpty) await this.#asides.tellNotices(notices);
  }

  async #closeAnswer(tools: TurnTools, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    this.isWritten = true;
    this.#answer?.sayRest();
    // An earlier attempt may have said all that there is to say.
    const isEmpty = this.#answer?.isEmpty && this.chat.messenger.outbox.sentCount(this.turn.request.id, "answer") === 0;
    const isSilent = isEmpty && !tools.hasActed && !this.turn.request.maySayNothing;
    const isMissing = this.turn.isAddressed && (tools.owesAnswer || isSilent);
    await this.#answer?.close(isMissing ? "cut-off" : "finished");
    if (isMissing) throw new UserError("The model gave no answer. Ask again.");
    signal.throwIfAborted();
  }

  #toolOptions(
    { channel, guild, recent = [] }: Background,
    readingScope: ReadingScope,
    limits: ConversationSettings,
    signal: AbortSignal,
  ): TurnToolsOptions {
    const { chat: { bot, inbox }, turn: { request, conversation, words } } = this;
    const post = async (parts: MessagePart[]): Promise<void> => {
      // Checked first, since a refusal in the answer's own queue would end the answer.
      await assertCanSend(bot, channel, parts);
      // After a correction or an edit, `answer` belongs to the next attempt.
      signal.throwIfAborted();
      await this.#answer?.post(parts);
    };
    const [{ isTyped }, { parts }, { keptFiles, modelContext }] = [this.options, this.turn.info, conversation];
    const mayRepeatAction = inbox.turnCount(request.id) > 1 || (this.#actedIn ?? modelContext) !== modelContext;
    return {
      conversation,
      readingScope,
      limits,
      timeZone: this.chat.preferences.timeZone,
      signal,
      output: this.turn.output,
      uses: this.turn.record.tools,
      fail: (error) => this.options.fail(error),
      propose: (draft) => this.chat.approvals.propose(draft),
      exposeDirect: (record) => this.options.conversations.directExposure.inherit(record),
      onAct: () => this.#actedIn ??= modelContext,
      context: {
        request,
        scope: this.turn.scope,
        agent: limits.agent,
        words,
        parts,
        isTyped,
        mayRepeatAction,
        channel,
        guild,
        recent,
        bot,
        keptFiles,
        post,
      },
    };
  }
}
