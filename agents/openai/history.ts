import type { InputImage } from "../api/turn.ts";
import { cutToTokens, estimateTokens } from "./tokens.ts";

/** The cap on earlier turns, whatever the size of the context, since they are paid for again in every request. */
const MAX_EARLIER_TOKENS = 20_000;
const PICTURE_TOKENS = 1000;
/** A prompt's pictures stay for this many more turns, for follow-ups. Each request pays for them again. */
const PICTURE_TURNS = 3;
const MESSAGE_TOKENS = 8;
/** A tool result is never cut below this, which fits an error or a short answer, and the note about the cut. */
const MIN_RESULT_TOKENS = 150;
/** With less room than this, a summary is not worth waiting for. */
const MIN_SUMMARY_TOKENS = 300;
const DROPPED = "[Dropped to save room. Call again if needed.]";
const PICTURES_DROPPED = "[You no longer have this turn's images. Read their message again if needed.]";
const NO_ANSWER = "[This turn ended without an answer.]";
const SUMMARY_READ = "[Noted.]";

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

interface Turn {
  /** Empty for a summary, and for a turn that was given no ID. */
  id: string;
  messages: Message[];
}

const tokenCounts = new WeakMap<Message, number>();

/**
 * The messages of a conversation, since the service stores none. Only whole turns are dropped, so a tool call never
 * loses its result.
 */
export class History {
  #earlier: Turn[] = [];
  #current: Message[] = [];
  #currentId = "";

  get messages(): Message[] {
    return [...this.#earlier.flatMap(({ messages }) => messages), ...this.#current];
  }

  get turnIds(): string[] {
    return [...this.#earlier.map(({ id }) => id), ...this.#current.length > 0 ? [this.#currentId] : []];
  }

  /** The turns whose prompts have pictures that are recent enough for the next turn. */
  get idsKeepingPictures(): string[] {
    return [...this.#earlier, { id: this.#currentId, messages: this.#current }].slice(-PICTURE_TURNS)
      .filter(({ messages }) => messages.some((message) => holdsPictures(message) && message.text)).map(({ id }) => id);
  }

  get tokens(): number {
    return tokensOf(this.messages);
  }

  get hasPictures(): boolean {
    return this.#current.some(holdsPictures);
  }

  add(...messages: Message[]): void {
    this.#current.push(...messages);
  }

  clone(): History {
    const copy = new History();
    [copy.#earlier, copy.#current, copy.#currentId] = [[...this.#earlier], [...this.#current], this.#currentId];
    return copy;
  }

  /** Starts a new turn. To make room it drops old pictures and tool results. `tokenBudget` is for all the messages. */
  startTurn(tokenBudget: number, id = ""): void {
    // A message without text carries only a tool's pictures, which the model can ask for again.
    this.#current = this.#current.filter((message) => !holdsPictures(message) || message.text);
    this.endWithAssistantMessage();
    if (this.#current.length > 0) this.#earlier.push({ id: this.#currentId, messages: this.#current });
    [this.#current, this.#currentId] = [[], id];
    this.dropEarlierPictures(PICTURE_TURNS);
    this.#shrinkEarlierTurns(earlierTurnsBudget(tokenBudget));
  }

  /** The IDs of the oldest turns that the next one has no room for, even without pictures and tool results. */
  excessTurnIds(tokenBudget: number): string[] {
    const [next, maxTokens] = [this.clone(), earlierTurnsBudget(tokenBudget)];
    next.startTurn(tokenBudget);
    if (next.tokens <= maxTokens) return [];
    // Go well under the limit, so that the next few requests share a prefix that can be cached. Keep the last turn,
    // which "continue" needs.
    while (next.#earlier.length > 1 && next.tokens > maxTokens * 0.75) next.#earlier.shift();
    return this.turnIds.slice(0, -next.#earlier.length);
  }

  /** Drops earlier turns, but never the latest one. */
  dropTurns(ids: string[]): void {
    this.#earlier = this.#earlier.filter(({ id }) => !ids.includes(id));
  }

  /** Whether `fit` would drop turns, and leave room for a summary of them. */
  needsSummary(tokenBudget: number): boolean {
    if (!this.clone().fit(tokenBudget).hasDroppedTurns) return false;
    const bare = this.clone();
    bare.#earlier = [];
    bare.addSummary("");
    return !bare.fit(tokenBudget - MIN_SUMMARY_TOKENS).hasDroppedTurns;
  }

  /** Adds a summary of the earlier turns as the newest of them, which is the last to be dropped. */
  addSummary(text: string): void {
    const messages: Message[] = [{ role: "user", text, pictures: [] }, {
      role: "assistant",
      text: SUMMARY_READ,
      calls: [],
    }];
    this.#earlier.push({ id: "", messages });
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

  /** Removes the pictures of all but the last `turnsKept` earlier turns. False if those had none. */
  dropEarlierPictures(turnsKept = 0): boolean {
    const older = this.#earlier.slice(0, Math.max(0, this.#earlier.length - turnsKept));
    if (!older.some(({ messages }) => messages.some(holdsPictures))) return false;
    const bare = (message: Message): Message =>
      holdsPictures(message) ? { role: "user", text: `${message.text}\n${PICTURES_DROPPED}`, pictures: [] } : message;
    this.#earlier.splice(0, older.length, ...older.map((turn) => ({ ...turn, messages: turn.messages.map(bare) })));
    return true;
  }

  /** Shrinks the history towards `tokenBudget`. In the current turn only tool results are cut. */
  fit(tokenBudget: number): { hasDroppedTurns: boolean; hasCutResults: boolean } {
    const turnsBefore = this.#earlier.length;
    this.#shrinkEarlierTurns(tokenBudget);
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

  #shrinkEarlierTurns(maxTokens: number): void {
    this.#dropEarlierResults(maxTokens);
    for (let kept = PICTURE_TURNS - 1; kept >= 0 && this.tokens > maxTokens; kept--) this.dropEarlierPictures(kept);
  }

  /** Drops the tool results of earlier turns, oldest first, until the history has at most `maxTokens`. */
  #dropEarlierResults(maxTokens: number): void {
    for (const [index, turn] of this.#earlier.entries()) {
      if (this.tokens <= maxTokens) return;
      const messages = turn.messages.map((message): Message =>
        message.role === "tool" && message.text.length > DROPPED.length
          ? { role: "tool", callId: message.callId, text: DROPPED }
          : message
      );
      this.#earlier[index] = { ...turn, messages };
    }
  }
}

export function earlierTurnsBudget(tokenBudget: number): number {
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

function holdsPictures(message: Message): boolean {
  return message.role === "user" && message.pictures.length > 0;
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
