import { MESSAGE_LIMITS } from "../../gateway/limits.ts";
import { maskCode } from "../../gateway/markdown/code.ts";
import { LEADS_IN } from "../../gateway/markdown/split.ts";

/** Discord lets a channel take about five messages in five seconds. Past these, paragraphs share messages. */
const SHORT_BUBBLES = 3;
const LIST_ITEM = /^\s*([-*+]|\d+[.)]) /m;

/** Cuts streamed Markdown into messages, each as soon as it is sure to be whole. */
export class Bubbles {
  #text = "";
  #count = 0;

  /** Gives the bubbles that this delta has finished. */
  add(delta: string): string[] {
    const mayEndOne = /\n/.test(this.#text.slice(-6) + delta);
    this.#text += delta;
    const finished: string[] = [];
    for (let end; mayEndOne && (end = this.#nextEnd()) !== undefined; this.#count++) {
      finished.push(this.#text.slice(0, end).trim());
      this.#text = this.#text.slice(end).replace(/^\s*\n/, "");
    }
    return finished;
  }

  /** Gives what is left, now that the text is whole. */
  end(): string[] {
    const rest = this.#text.trim();
    this.#text = "";
    if (rest) this.#count++;
    return rest ? [rest] : [];
  }

  #nextEnd(): number | undefined {
    const prose = maskCode(this.#text);
    const ends = [...prose.matchAll(/(?<=\S)[ \t\r]*\n\s*\n/g)].filter(({ index, 0: gap }) => {
      const [before, after] = [prose.slice(0, index), prose.slice(index + gap.length)];
      if (LEADS_IN.test(before.slice(before.lastIndexOf("\n") + 1))) return false;
      // A list may go on after a blank line, and only the next line can tell.
      return !LIST_ITEM.test(before) || (after.length > 4 && !/^(\s|[-*+] |\d+[.)] )/.test(after));
    }).map(({ index }) => index);
    if (this.#count < SHORT_BUBBLES) return ends[0];
    if (this.#text.length <= MESSAGE_LIMITS.content) return undefined;
    return ends.findLast((end) => end <= MESSAGE_LIMITS.content) ?? ends[0];
  }
}
