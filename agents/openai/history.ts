import type { InputImage } from "../api/turn.ts";
import { cutToTokens, estimateTokens } from "./tokens.ts";

/** The cap on earlier turns, whatever the size of the context, since they are paid for again in every request. */
const MAX_EARLIER_TOKENS = 20_000;
const PICTURE_TOKENS = 1000;
const MESSAGE_TOKENS = 8;
/** A tool result is never cut below this, which fits an error or a short answer, and the note about the cut. */
const MIN_RESULT_TOKENS = 150;
const DROPPED = "[Dropped to save room. Call again if needed.]";
const NO_ANSWER = "[This turn ended without an answer.]";

export interface ToolCall {
  id: string;
  name: string;
  /** JSON, unless the model got it wrong. */
  arguments: string;
  /** Gemini's reasoning signature, which must be sent back with the same call. */
  extraContent?: unknown;
}

export interface UserMessage {
  role: "user";
  /** Empty when the message only carries the pictures of tool results. */
  text: string;
  pictures: InputImage[];
}

export interface AssistantMessage {
  role: "assistant";
  text: string;
  calls: ToolCall[];
  /** For Chat Completions: reasoning fields that must be sent back unchanged. They are never shown. */
  reasoning?: { reasoning_content?: string; reasoning_details?: object[]; thinking?: string };
  /** For Responses: the output items, to send back in place of `text` and `calls`. */
  items?: object[];
  /** The service's token count for this message, reasoning included. */
  outputTokens?: number;
}

export interface ToolMessage {
  role: "tool";
  callId: string;
  text: string;
  /** The tool's full result. Set only when `text` has been cut. */
  uncut?: string;
}

export type Message = Readonly<UserMessage | AssistantMessage | ToolMessage>;

const tokenCounts = new WeakMap<Message, number>();

/**
 * The messages of a conversation, since the service stores none. Only whole turns are dropped, so a tool call never
 * loses its result.
 */
export class History {
  #earlier: Message[][] = [];
  #current: Message[] = [];

  get messages(): Message[] {
    return [...this.#earlier.flat(), ...this.#current];
  }

  get tokens(): number {
    return tokensOf(this.messages);
  }

  get hasPictures(): boolean {
    return this.#current.some((message) => message.role === "user" && message.pictures.length > 0);
  }

  add(...messages: Message[]): void {
    this.#current.push(...messages);
  }

  clone(): History {
    const copy = new History();
    [copy.#earlier, copy.#current] = [[...this.#earlier], [...this.#current]];
    return copy;
  }

  /**
   * Whether the next turn will start by dropping something. `tokenBudget` is what all the messages together may take.
   */
  isFull(tokenBudget: number): boolean {
    return this.tokens > earlierTurnsBudget(tokenBudget);
  }

  /** Starts a new turn. To make room it drops pictures first, then old tool results, and only then whole turns. */
  startTurn(tokenBudget: number): void {
    this.dropPictures();
    this.endWithAssistantMessage();
    if (this.#current.length > 0) this.#earlier.push(this.#current);
    this.#current = [];
    if (this.isFull(tokenBudget)) this.#dropEarlierResults(earlierTurnsBudget(tokenBudget));
    if (!this.isFull(tokenBudget)) return;
    // Go well under the limit, so that the next few requests share a prefix that can be cached. Keep the last turn,
    // which "continue" needs.
    while (this.#earlier.length > 1 && this.tokens > earlierTurnsBudget(tokenBudget) * 0.75) this.#earlier.shift();
  }

  /**
   * Adds a placeholder answer if one is missing. Mistral's API and many chat templates refuse a user message that
   * follows another user message or a tool result.
   */
  endWithAssistantMessage(): void {
    const last = this.#current.at(-1);
    if (last && last.role !== "assistant") this.add({ role: "assistant", text: NO_ANSWER, calls: [] });
  }

  /** Removes the current turn's pictures. A `note` tells the model that they were there. */
  dropPictures(note?: string): void {
    this.#current = this.#current.flatMap((message): Message[] => {
      if (message.role !== "user" || message.pictures.length === 0) return [message];
      const text = [message.text, note].filter(Boolean).join("\n");
      return text ? [{ role: "user", text, pictures: [] }] : [];
    });
  }

  /** Shrinks the history towards `tokenBudget`. In the current turn only tool results are cut. */
  fit(tokenBudget: number): { hasDroppedTurns: boolean; hasCutResults: boolean } {
    const turnsBefore = this.#earlier.length;
    this.#dropEarlierResults(tokenBudget);
    const results = this.#current.filter((message) => message.role === "tool");
    const resultTokens = tokensOf(results);
    const resultsBudget = (): number => tokenBudget - (this.tokens - resultTokens);
    while (this.#earlier.length > 0 && resultsBudget() < Math.min(resultTokens, tokenBudget / 3)) this.#earlier.shift();

    const share = Math.max(fairShare(results.map((one) => tokensOf([one])), resultsBudget()), MIN_RESULT_TOKENS);
    const hasCutResults = results.some((result) => tokensOf([result]) > share);
    this.#current = this.#current.map((message) => {
      if (message.role !== "tool" || tokensOf([message]) <= share) return message;
      const { uncut = message.text } = message;
      return { ...message, uncut, text: cutToTokens(uncut, share - MESSAGE_TOKENS) };
    });
    return { hasDroppedTurns: this.#earlier.length < turnsBefore, hasCutResults };
  }

  /** Drops the tool results of earlier turns, oldest first, until the history has at most `maxTokens`. */
  #dropEarlierResults(maxTokens: number): void {
    for (const [index, turn] of this.#earlier.entries()) {
      if (this.tokens <= maxTokens) return;
      this.#earlier[index] = turn.map((message) =>
        message.role === "tool" && message.text.length > DROPPED.length
          ? { role: "tool", callId: message.callId, text: DROPPED }
          : message
      );
    }
  }
}

function earlierTurnsBudget(tokenBudget: number): number {
  return Math.min(MAX_EARLIER_TOKENS, tokenBudget * 0.6);
}

/**
 * The largest cap on each size that makes all of them fit in `tokenBudget`. Sizes under the cap leave more for the
 * others.
 */
function fairShare(sizes: number[], tokenBudget: number): number {
  for (const [index, size] of sizes.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(tokenBudget / (sizes.length - index));
    if (size > share) return share;
    tokenBudget -= size;
  }
  return Infinity;
}

function tokensOf(messages: Message[]): number {
  return messages.reduce((sum, message) => sum + tokenCounts.getOrInsertComputed(message, countTokens), 0);
}

function countTokens(message: Message): number {
  const text = MESSAGE_TOKENS + estimateTokens(message.text);
  if (message.role === "tool") return text;
  if (message.role === "user") return text + message.pictures.length * PICTURE_TOKENS;
  const calls = message.calls.map(({ name, arguments: input }) => `${name} ${input}`).join(" ");
  return Math.max(
    text + estimateTokens(calls + (message.reasoning?.reasoning_content ?? "")),
    message.outputTokens ?? 0,
  );
}
