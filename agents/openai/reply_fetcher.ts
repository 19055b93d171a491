import { OwnKeyRefusedError, type ServiceCall } from "../../host/metering.ts";
import { backOffMs, wait } from "../../host/wait.ts";
import { AgentError, BROKE_OFF, ContentError } from "../api/errors.ts";
import type { AgentTurn, TokenUsage } from "../api/turn.ts";
import { addUsage } from "../driver/conversions.ts";
import { OUTPUT_LIMIT } from "../driver/error_messages.ts";
import { StallError, StallTimer } from "../driver/stall_timer.ts";
import { ConnectionError, ServiceError } from "./errors.ts";
import type { AssistantMessage, History } from "./history.ts";
import type { ModelQuirks } from "./quirks.ts";
import type { Service } from "./service.ts";
import { ThinkingFilter } from "./thinking.ts";
import { estimateTokens } from "./tokens.ts";
import type { ModelRequest, ReplyReader, WireFormat } from "./wire_format.ts";

const MAX_RETRIES = 3;
/** How many times a request is made smaller after the service has said that it is too large. */
const MAX_SHRINKS = 4;
const RESERVED_ANSWER_TOKENS = 4096;
const ABOUT_IMAGES = /image|vision|multi-?modal|content.{0,40}(must be|should be|expected)( a)?( valid)? string/i;
const TAKES_NO_IMAGES = /not support|only supported|that support|unknown variant|multi-?modal|vision|string/i;
/** Matches a complaint about one particular image, as opposed to a model that takes no images. */
const BAD_IMAGE = /too (long|large|big|small)|exceed|\b(format|size|dimensions?|animated)\b|mime|media.type/i;
const IMAGES_OMITTED_NOTE = "[Images were left out here, because you cannot be shown them. Do not guess at them.]";

/** One model at one service, with the parts of a request that stay the same throughout a session. */
export interface ModelEndpoint {
  service: Service;
  format: WireFormat;
  apiKey?: string;
  billed: ServiceCall;
  request: Omit<ModelRequest, "messages" | "quirks">;
  quirks: ModelQuirks;
  contextTokens: number;
  /** Whether the owner reads this session's notices. Only then may they name settings and quote the service. */
  isForOwner: boolean;
}

/** By a session's request, the tokens of its instructions and tools, which are asked for several times in each turn. */
const prefixTokens = new WeakMap<ModelEndpoint["request"], number>();

function prefixTokensOf(request: ModelEndpoint["request"]): number {
  const { instructions, tools } = request;
  return prefixTokens.getOrInsertComputed(request, () => estimateTokens(instructions + JSON.stringify(tools)));
}

/** The tokens that a request's messages may take, beside the instructions, the tools and the answer. */
export function messageTokenBudget({ request, quirks, contextTokens }: ModelEndpoint): number {
  const context = Math.min(contextTokens, quirks.contextTokens ?? Infinity);
  return context - Math.min(RESERVED_ANSWER_TOKENS, context / 8) - prefixTokensOf(request);
}

/** Fetches the model's replies for one turn. A failed request is retried or adjusted where that can help. */
export class ReplyFetcher {
  usage: TokenUsage = {};
  readonly #deadline: number;
  #tokenBudget: number;
  #shrinks = 0;
  #hasAskedForSummary = false;
  /** What the model had written of the reply when its last request failed. */
  #partialText = "";
  /** The server's own key, if the last request was sent with one. */
  #ownKey?: string;

  constructor(
    private readonly endpoint: ModelEndpoint,
    private readonly history: History,
    private readonly turn: AgentTurn,
  ) {
    this.#deadline = performance.now() + (turn.budgetMs ?? Infinity);
    this.#tokenBudget = messageTokenBudget(endpoint);
  }

  /**
   * Fetches the next reply and adds it to the history. If it is cut off, its partial text is added before this throws.
   */
  async next(): Promise<AssistantMessage> {
    try {
      const reply = await this.#requestUntilAnswered();
      // Many services refuse an empty message.
      if (reply.text || reply.calls.length > 0) this.history.add(reply);
      return reply;
    } catch (error) {
      if (this.#partialText) this.history.add({ role: "assistant", text: this.#partialText, calls: [] });
      if (!(error instanceof ServiceError)) throw error;
      if (this.#ownKey && error.isAboutAccount) throw new OwnKeyRefusedError();
      throw error.toAgentError(this.#ownKey ?? this.endpoint.apiKey);
    }
  }

  async #requestUntilAnswered(): Promise<AssistantMessage> {
    const { endpoint, turn } = this;
    const quirks = endpoint.quirks.clone();
    for (let retries = 0;;) {
      try {
        const reply = await this.#request(quirks);
        const { effort } = endpoint.request;
        if (endpoint.quirks.effortToSend(effort) && !quirks.effortToSend(effort)) {
          turn.onNotice?.(`This model does not take the effort "${effort}", so I will ask it without one.`);
        }
        endpoint.quirks.copyFrom(quirks);
        return reply;
      } catch (error) {
        turn.signal.throwIfAborted();
        if (!(error instanceof ServiceError && this.#adaptTo(error, quirks))) await this.#waitToRetry(error, retries++);
        // The listener aborts the turn if it has already shown some of the lost text.
        if (this.#partialText) turn.onTextLost();
        turn.signal.throwIfAborted();
      }
    }
  }

  /** Waits before a retry. Throws `error` if it is not temporary, or if the wait would not fit in the turn's budget. */
  async #waitToRetry(error: unknown, retries: number): Promise<void> {
    const isRetryable = error instanceof ServiceError
      ? error.isRetryable
      : error instanceof ConnectionError || (error instanceof StallError && retries === 0);
    const waitMs = (error instanceof ServiceError ? error.retryAfterMs : undefined) ?? backOffMs(retries + 1);
    // Wait for at most half of the time left, since the retry needs time too.
    if (!isRetryable || retries >= MAX_RETRIES || waitMs > (this.#deadline - performance.now()) / 2) throw error;
    await wait(waitMs, this.turn.signal);
  }

  /** Adjusts the next request so that the service may accept it. Returns false if nothing can be adjusted. */
  #adaptTo(error: ServiceError, quirks: ModelQuirks): boolean {
    const { endpoint, history, turn } = this;
    if (error.kind === "overflow") return this.#shrink(error, quirks);
    // llama.cpp refuses what it does not support with a 500.
    if (error.kind !== "rejected" && error.status !== 500) return false;
    // A service may limit the images of a whole request, so those of earlier turns go first.
    if (ABOUT_IMAGES.test(error.text) && history.dropEarlierPictures()) return true;
    if (!history.hasPictures || !ABOUT_IMAGES.test(error.text)) return quirks.adaptTo(error, endpoint.request.effort);
    quirks.takesImages = BAD_IMAGE.test(error.detail) || !TAKES_NO_IMAGES.test(error.text);
    if (!quirks.takesImages) return true;
    history.dropPictures(IMAGES_OMITTED_NOTE);
    const notice = "I went on without the images, which the model's server refused";
    turn.onNotice?.(endpoint.isForOwner ? error.withDetail(notice, this.#ownKey ?? endpoint.apiKey) : `${notice}.`);
    return true;
  }

  #shrink({ contextTokens }: ServiceError, quirks: ModelQuirks): boolean {
    const { endpoint, history } = this;
    if (contextTokens) endpoint.quirks.contextTokens = quirks.contextTokens = contextTokens;
    const before = history.tokens;
    const tokenBudget = messageTokenBudget(endpoint);
    // If the request should have fitted, the estimate was too low for this model.
    this.#tokenBudget = tokenBudget < before ? tokenBudget : before * 0.6;
    const smaller = history.clone();
    smaller.fit(this.#tokenBudget);
    return smaller.tokens < before && this.#shrinks++ < MAX_SHRINKS;
  }

  async #fit(): Promise<void> {
    if (!this.#hasAskedForSummary && this.history.needsSummary(this.#tokenBudget)) {
      this.#hasAskedForSummary = true;
      const summary = await this.turn.summarise?.();
      if (summary) this.history.addSummary(summary);
    }
    const { hasDroppedTurns, hasCutResults } = this.history.fit(this.#tokenBudget);
    if (hasDroppedTurns) this.turn.onForget?.();
    if (hasCutResults) {
      this.turn.onNotice?.("What I read did not all fit in the model's context, so it saw only a part.");
    }
  }

  async #request(quirks: ModelQuirks): Promise<AssistantMessage> {
    const { endpoint: { service, format, request, billed }, history, turn } = this;
    if (history.hasPictures && !quirks.takesImages) {
      history.dropPictures(IMAGES_OMITTED_NOTE);
      turn.onNotice?.("This model cannot see images, so I went on without them.");
    }
    await this.#fit();

    turn.signal.throwIfAborted();
    const call = turn.meter.begin(billed);
    this.#ownKey = call.ownKey;
    const reader = format.newReader();
    const filter = new ThinkingFilter(quirks.thinksFirst, () => this.#noteThinksFirst(quirks));
    const stall = new StallTimer(turn.budgetMs);
    const show = (text: string): void => void (text && turn.onText(text));
    let [isComplete, hasBegun, written] = [false, false, ""];
    stall.restart("waiting");
    try {
      const isDone = await service.stream(
        format,
        { ...request, messages: history.messages, quirks },
        {
          // Keep-alives count only before the text starts: a proxy also sends them when its provider has stalled in
          // mid-text.
          onLine: () => void (reader.activity === "waiting" && stall.restart("waiting")),
          onEvent(event) {
            const text = reader.read(event);
            [hasBegun, written] = [true, written + text];
            show(filter.add(text));
            stall.restart(reader.activity);
          },
        },
        AbortSignal.any([turn.signal, stall.signal]),
        call.ownKey,
      ).catch((error) => {
        // After the reply has ended only the usage figures are missing, which is no reason to fail.
        if (reader.ending && (error instanceof ConnectionError || error instanceof StallError)) return false;
        throw error;
      });
      const { ending = isDone ? "complete" : "broken" } = reader;
      if (ending === "broken") throw new ConnectionError(BROKE_OFF);
      if (ending === "length") throw new AgentError(OUTPUT_LIMIT);
      if (ending === "filtered") throw new ContentError("The service's content filter stopped the answer.");
      show(filter.end());
      isComplete = true;
    } catch (error) {
      this.#partialText = filter.answer;
      if (error instanceof ServiceError && error.isTurnedAway) call.report({ dollars: 0 });
      throw error;
    } finally {
      stall.stop();
      call.report({ ...reader.usage, dollars: reader.dollars });
      const isUnreported = (hasBegun || turn.signal.aborted) && reader.usage.inputTokens === undefined;
      call.settle(
        isComplete ? "done" : turn.signal.aborted ? "interrupted" : "failed",
        isUnreported ? this.#estimateUsage(written, reader.message) : undefined,
      );
      this.usage = addUsage(this.usage, reader.usage);
    }
    this.#partialText = "";
    return { role: "assistant", ...reader.message, text: filter.answer, outputTokens: reader.usage.outputTokens };
  }

  /** Nova's own count of a request and of its reply so far. It cannot see the service's cache, or hidden reasoning. */
  #estimateUsage(text: string, { calls, reasoning = {} }: ReplyReader["message"]): TokenUsage {
    const thoughts = reasoning.reasoning_content ?? reasoning.thinking ??
      reasoning.reasoning_details?.map((detail) => "text" in detail ? detail.text : "").join("");
    return {
      inputTokens: prefixTokensOf(this.endpoint.request) + this.history.tokens,
      outputTokens: estimateTokens([text, thoughts, ...calls.map((call) => call.arguments)].join(" ")),
    };
  }

  #noteThinksFirst(quirks: ModelQuirks): void {
    this.endpoint.quirks.thinksFirst = quirks.thinksFirst = true;
    this.turn.onTextWasReasoning?.();
    if (!this.endpoint.isForOwner) return;
    this.turn.onNotice?.(
      "This model writes its reasoning into its answer. I will hold that back until I restart. " +
        'To make it permanent, add `"thinksFirst": true` to `agent` in nova.json.',
    );
  }
}
