import type { Picture } from "../../media/image.ts";
import { dataUrlOf } from "./agent.ts";

/** About 16,000 tokens of earlier turns, which leaves a small local model room for this one. */
const MAX_EARLIER_CHARACTERS = 64_000;

export interface ToolCall {
  id: string;
  type: "function";
  function: { name: string; arguments: string };
}

export interface ChatMessage {
  role: "user" | "assistant" | "tool";
  content: string | null | { type: string; text?: string }[];
  tool_calls?: ToolCall[];
  tool_call_id?: string;
}

/** A conversation for a service that keeps none. It shrinks by whole turns, so a call never loses its result. */
export class ChatHistory {
  #turns: ChatMessage[][] = [];

  get messages(): ChatMessage[] {
    return this.#turns.flat();
  }

  get isFull(): boolean {
    return this.#isOver(MAX_EARLIER_CHARACTERS);
  }

  /** Gives the new turn's messages, to be added to. */
  startTurn(prompt: string, pictures: Picture[], continues = false): ChatMessage[] {
    if (!continues) this.#makeRoom();
    const turn: ChatMessage[] = [{
      role: "user",
      content: pictures.length > 0 ? [{ type: "text", text: prompt }, ...pictures.map(imagePart)] : prompt,
    }];
    this.#turns.push(turn);
    return turn;
  }

  replace(messages: ChatMessage[]): void {
    this.#turns = [messages];
  }

  #isOver(characters: number): boolean {
    return JSON.stringify(this.#turns).length > characters;
  }

  #makeRoom(): void {
    // Images go first, then old tool results, and only then what was said.
    this.#turns = this.#turns.map((turn) =>
      turn.flatMap((message) => {
        if (!Array.isArray(message.content)) return [message];
        const text = message.content[0]?.text;
        return text ? [{ ...message, content: text }] : [];
      })
    );
    for (const message of this.messages) {
      if (message.role === "tool" && this.isFull) message.content = "[Dropped to save room. Call again if needed.]";
    }
    // Well under the limit, so that the next few turns start alike and can be cached.
    const room = this.isFull ? MAX_EARLIER_CHARACTERS * 0.75 : Infinity;
    while (this.#isOver(room)) this.#turns.shift();
  }
}

export function imagePart(picture: Picture): { type: string; image_url: { url: string } } {
  return { type: "image_url", image_url: { url: dataUrlOf(picture) } };
}
