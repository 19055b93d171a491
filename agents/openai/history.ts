import type { InputImage } from "../api/turn.ts";
import { cutToTokens, estimateTokens } from "./tokens.ts";

/** Earlier turns are paid for again in every request, however large the model's context is. */
const MAX_EARLIER_TOKENS = 20_000;
const PICTURE_TOKENS = 1000;
const MESSAGE_TOKENS = 8;
/** Enough for an error or a short answer, and for the note that says what was cut. */
const MIN_RESULT_TOKENS = 150;
const DROPPED = "[Dropped to save room. Call again if needed.]";
const NO_ANSWER = "[This turn ended without an answer.]";

export interface ToolCall {
  id: string;
  name: string;
  /** JSON, unless the model got it wrong. */
  arguments: string;
  /** Gemini's signature of its reasoning, which it wants back on the same call. */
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
  /** For Chat Completions: the fields that the service wants back as they came. They are never shown. */
  reasoning?: { reasoning_content?: string; reasoning_details?: object[]; thinking?: string };
  /** For Responses: the output items, to send back in place of `text` and `calls`. */
  items?: object[];
  /** What the service counted for it, reasoning included. */
  outputTokens?: number;
}

export interface ToolMessage {
  role: "tool";
  callId: string;
  text: string;
  /** The result as the tool gave it, while `text` is cut. */
  uncut?: string;
}

export type Message = Readonly<UserMessage | AssistantMessage | ToolMessage>;

const tokenCounts = new WeakMap<Message, number>();

/** A conversation for a service that keeps none. It loses only whole turns, so a call always has its result. */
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

  /** Whether the next turn will start by dropping something. `room` is the tokens that all the messages may take. */
  isFull(tokenBudget: number): boolean {
    return this.tokens > earlierTurnsBudget(tokenBudget);
  }

  /** Makes the current turn an earlier one. Its pictures go, then old tool results, and only then what was said. */
  startTurn(tokenBudget: number): void {
    this.dropPictures();
    this.endWithAssistantMessage();
    if (this.#current.length > 0) this.#earlier.push(this.#current);
    this.#current = [];
    if (this.isFull(tokenBudget)) this.#dropEarlierResults(earlierTurnsBudget(tokenBudget));
    if (!this.isFull(tokenBudget)) return;
    // Well under the limit, so that the next few turns start alike and can be cached. "Continue" needs the last one.
    while (this.#earlier.length > 1 && this.tokens > earlierTurnsBudget(tokenBudget) * 0.75) this.#earlier.shift();
  }

  /** Mistral's API, and many models' templates, refuse a prompt that follows another prompt or a tool's result. */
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

  /** Shrinks to `room` tokens, as far as that can be done without touching what was said in this turn. */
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

  /** Oldest first, until the history has at most this many tokens. */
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

/** The most that each may keep so that all fit in `room`, when those that need less leave the rest to the others. */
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
