import { visibleText } from "../../api/visible_text.ts";

const LINK = /https?:\/\/[^\s<>"`]+/gi;
const MAX_KEPT = 20_000;

/**
 * The links that other people wrote, in what a conversation has read. Only these are ever fetched, by Nova or by
 * Discord's previews, because a link of the model's own making could carry what it has read to anyone.
 */
export class KnownLinks {
  readonly #links = new Set<string>();
  readonly #ownMessages = new Set<string>();

  constructor(private readonly selfId: string) {}

  /** From all the text in a value, but not from Nova's own messages, whose links the model may have made up. */
  learn(value: unknown): void {
    if (typeof value === "string") {
      for (const link of (value.includes("://") && visibleText(value).match(LINK)) || []) this.#add(link);
    } else if (value && typeof value === "object") {
      const { id = "", author }: { id?: string; author?: { id?: string } } = value;
      if (author?.id === this.selfId) this.#ownMessages.add(id);
      else for (const inner of Object.values(value)) this.learn(inner);
    }
  }

  isOwnMessage(messageId: unknown): boolean {
    return this.#ownMessages.has(`${messageId}`);
  }

  has(link: string): boolean {
    return this.#links.has(link);
  }

  /** Whether every link in a text is known. */
  covers(text: string): boolean {
    // Discord reads a link up to the next space or bracket, quotes and all.
    const links = text.match(/https?:\/\/[^\s<]+/gi) ?? [];
    return links.length === text.split("://").length - 1 &&
      links.every((link) => readings(link).slice(0, 3).some((one) => this.has(one)));
  }

  #add(link: string): void {
    for (const reading of readings(link)) this.#links.add(reading);
    for (const oldest of this.#links.values().take(Math.max(0, this.#links.size - MAX_KEPT))) {
      this.#links.delete(oldest);
    }
  }
}

/** A link, and the same without each mark that may belong to the sentence around it. */
function readings(link: string): string[] {
  const marks = /[.,;:!?'"`>*_~|)\]。、）]{0,4}$/.exec(link)?.[0].length ?? 0;
  return Array.from({ length: marks + 1 }, (_, count) => link.slice(0, link.length - count));
}
