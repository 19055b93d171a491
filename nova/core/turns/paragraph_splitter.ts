import { maskCode } from "../../../gateway/markdown/code.ts";
import { LEADS_IN } from "../../../gateway/markdown/split.ts";
import { MESSAGE_LIMITS } from "../../../gateway/protocol/limits.ts";

/** Discord lets a channel take about five messages in five seconds. Past these, paragraphs share messages. */
const SINGLE_PARAGRAPHS = 3;
/** The messages of text in one answer. Whatever comes after them is better read as one file. */
export const MAX_TEXT_MESSAGES = 6;
const LIST_ITEM = /^[ \t]*([-*+]|\d+[.)]) /m;
/** What follows a line break decides whether it ends a piece, and this much of it is enough. */
const LOOK_AHEAD = 6;

/** Cuts streamed Markdown into pieces that each suit one message, as soon as a piece is sure to be whole. */
export class ParagraphSplitter {
  #text = "";
  /** The text's last characters. They are kept apart, since taking a slice of the growing text would copy all of it. */
  #tail = "";
  #count = 0;
  #searchedLength = 0;
  #hasUnsearchedBreak = false;

  /** Gives the pieces that this delta has finished. */
  add(delta: string): string[] {
    this.#hasUnsearchedBreak ||= (this.#tail + delta).includes("\n");
    this.#tail = (this.#tail + delta).slice(-LOOK_AHEAD);
    this.#text += delta;
    // A search reads all the text. A long block is searched again only when it has grown by a share, which is linear.
    const isDue = this.#searchedLength <= MESSAGE_LIMITS.content || this.#text.length > this.#searchedLength * 1.25;
    return this.#hasUnsearchedBreak && isDue ? this.#takeFinished() : [];
  }

  /** Gives what is left, now that the text is whole. */
  end(): string[] {
    const finished = this.#takeFinished();
    const rest = this.#text.trim();
    this.drop();
    if (rest) this.#count++;
    return rest ? [...finished, rest] : finished;
  }

  /** Forgets the text that is not in a finished piece. */
  drop(): void {
    [this.#text, this.#tail, this.#searchedLength] = ["", "", 0];
  }

  #takeFinished(): string[] {
    const finished: string[] = [];
    for (let end; this.#count < MAX_TEXT_MESSAGES && (end = this.#nextEnd()) !== undefined; this.#count++) {
      finished.push(this.#text.slice(0, end).trim());
      this.#text = this.#text.slice(end).replace(/^\s*\n/, "");
    }
    [this.#searchedLength, this.#hasUnsearchedBreak] = [this.#text.length, false];
    return finished;
  }

  #nextEnd(): number | undefined {
    const isShort = this.#count < SINGLE_PARAGRAPHS;
    if (!isShort && this.#text.length <= MESSAGE_LIMITS.content) return undefined;
    let last: number | undefined;
    for (const end of paragraphEnds(maskCode(this.#text))) {
      if (isShort || end > MESSAGE_LIMITS.content) return last ?? end;
      last = end;
    }
    return last;
  }
}

function* paragraphEnds(prose: string): Generator<number> {
  const listStart = prose.search(LIST_ITEM);
  for (const { index, 0: gap } of prose.matchAll(/(?<=\S)[ \t\r]*\n\s*\n/g)) {
    if (LEADS_IN.test(prose.slice(prose.lastIndexOf("\n", index - 1) + 1, index))) continue;
    // A list may go on after a blank line, and only the next line can tell.
    const next = prose.slice(index + gap.length);
    const isAfterList = listStart >= 0 && listStart < index;
    if (!isAfterList || (next.length > 4 && !/^(\s|[-*+] |\d+[.)] )/.test(next))) yield index;
  }
}
