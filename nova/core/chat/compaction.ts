import type { AgentSession } from "../../../agents/mod.ts";
import { UserError } from "../../../host/user_error.ts";
import { abortable } from "../../../host/wait.ts";
import type { ConversationInfo } from "../../api/conversations.ts";
import type { Exposure } from "../../api/exposure.ts";
import type { Summary, SummaryRequest } from "../../api/prompt.ts";
import { visibleText } from "../../api/visible_text.ts";
import { traceOf } from "../event_bus.ts";
import type { OpenFeatures } from "../open_features.ts";
import type { ChatDependencies } from "./dependencies.ts";

/** The share of its time limit that a turn may spend waiting for a summary. */
const MAX_WAIT_SHARE = 1 / 4;

interface CompactedConversation {
  key: string;
  info: ConversationInfo;
  exposure: Exposure;
  forgetShown(): void;
}

/** Has the features sum up the turns that leave one agent session's context, and drops those only afterwards. */
export class Compaction {
  /** For an agent that compacts by itself: the requests since it last did. */
  readonly #requestIds = new Set<string>();
  /** What the session held when the turn under way was asked, to tell afterwards whether it has lost any of that. */
  #heldAtPrompt = new Set<string>();
  /** Whether a summary that a turn has waited for is still under way. No other turn waits for it. */
  #isAwaited = false;
  /** The turns that have been summed up, and leave before the next prompt. */
  #summarisedIds: string[] = [];

  constructor(
    private readonly dependencies: ChatDependencies,
    private readonly conversation: CompactedConversation,
    private readonly session: AgentSession,
  ) {}

  get heldRequestIds(): ReadonlySet<string> {
    const { turns } = this.session;
    return turns ? new Set(turns.ids) : this.#requestIds;
  }

  /** Call it before a prompt is written, so that the prompt repeats what the dropped turns had shown. */
  dropSummarised(): void {
    if (this.#summarisedIds.length === 0) return;
    this.session.turns?.drop(this.#summarisedIds.splice(0));
    this.conversation.forgetShown();
  }

  onPrompt(requestId: string): void {
    if (!this.session.turns) this.#requestIds.add(requestId);
    this.#heldAtPrompt = this.#heldAtPrompt.union(this.heldRequestIds);
  }

  onForget(): void {
    this.#requestIds.clear();
    this.conversation.forgetShown();
  }

  /** Starts a summary if turns have left or are due to. Nobody waits for it: until it is done, those that fit stay. */
  async afterTurn(): Promise<void> {
    const excess = this.session.turns?.excess() ?? [];
    const hasLostTurns = !this.#heldAtPrompt.isSubsetOf(this.heldRequestIds);
    this.#heldAtPrompt.clear();
    if (excess.length === 0 && !hasLostTurns) return;
    if (await this.#summarise(this.heldRequestIds.difference(new Set(excess)))) this.#summarisedIds = excess;
  }

  /** A prompt to stand in for the turns that must leave in mid-turn. Undefined if there is none in time. */
  async summaryNow(timeoutMs: number, signal: AbortSignal): Promise<string | undefined> {
    if (this.#isAwaited) return undefined;
    this.#isAwaited = true;
    const { promise, resolve } = Promise.withResolvers<Summary[] | void>();
    using _ = this.dependencies.clock.after(timeoutMs * MAX_WAIT_SHARE, resolve);
    this.#summarise(new Set()).then(resolve).finally(() => this.#isAwaited = false);
    const summaries = await abortable(promise, signal) || [];
    if (summaries.length === 0) return undefined;
    for (const { exposure } of summaries) this.conversation.exposure.inherit(exposure);
    return visibleText(JSON.stringify(Object.assign({}, ...summaries.map(({ fields }) => fields))));
  }

  /** Undefined if a feature failed. A feature reports a failure that it expects, which is a `UserError`, itself. */
  async #summarise(keptRequestIds: ReadonlySet<string>): Promise<Summary[] | undefined> {
    const { dependencies: { features, log, signal }, conversation: { key, info }, session } = this;
    const request = { conversationKey: key, conversation: info, historyTokens: session.turns?.maxTokens };
    try {
      return await gatherSummaries(features, { ...request, keptRequestIds, isAskedFor: false });
    } catch (error) {
      if (!(error instanceof UserError) && !signal.aborted) log.error("a feature's summary failed", traceOf(error));
      return undefined;
    }
  }
}

export async function gatherSummaries(features: OpenFeatures, request: SummaryRequest): Promise<Summary[]> {
  const summaries = await Promise.all(features.all.map((feature) => feature.summarise?.(request)));
  return summaries.filter((summary) => summary !== undefined);
}
