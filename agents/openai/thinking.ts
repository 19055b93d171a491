const [OPEN, CLOSE] = ["<think>", "</think>"];
/**
 * Matches the characters before a `</think>` that a sentence merely mentions. Real reasoning ends in a full stop or a
 * line break.
 */
const BEFORE_MENTIONED_TAG = /[\p{L},] | ["'“‘(]/u;
const LAST_THOUGHT = new RegExp(`^[^\`]*(?<!${BEFORE_MENTIONED_TAG.source})</think>`, "u");

/** Removes reasoning that ends in a lone `</think>` from the start of a finished text. */
export function withoutReasoning(text: string): string {
  return text.replace(LAST_THOUGHT, "");
}

/**
 * Takes reasoning out of a model's streamed text. Some servers leave it there, between `<think>` tags at the start.
 * Where the prompt's template holds the opening tag, only the closing one comes.
 */
export class ThinkingFilter {
  /**
   * `tagged`: inside `<think>`. `untagged`: reasoning with no opening tag, from a model that is known to think first.
   * `maybeAnswer`: text that is shown as the answer, unless a closing tag proves it to be reasoning.
   */
  #state: "start" | "tagged" | "untagged" | "maybeAnswer" | "answer" = "start";
  /** Text that has not been passed on. */
  #withheld = "";
  /** The last characters seen, kept because a closing tag may be split between deltas. */
  #tail = "";
  #isInCode = false;
  #answer = "";

  /**
   * With `thinksFirst`, all text is withheld until a closing tag or the end. Without it, text is passed on at once, and
   * `onLoneTag` is called if a closing tag then shows that it was reasoning.
   */
  constructor(private readonly thinksFirst: boolean, private readonly onLoneTag: () => void) {}

  /** All the text so far that is not reasoning. */
  get answer(): string {
    return this.#answer;
  }

  /** Takes the next delta, and returns the text that can be shown. */
  add(delta: string): string {
    if (this.#state === "answer") return this.#show(delta);
    if (this.#state === "start") {
      delta = (this.#withheld + delta).trimStart();
      const mayOpen = delta.length < OPEN.length && OPEN.startsWith(delta);
      this.#withheld = mayOpen ? delta : "";
      if (mayOpen) return "";
      this.#state = delta.startsWith(OPEN) ? "tagged" : this.thinksFirst ? "untagged" : "maybeAnswer";
    }
    const end = this.#endOfClosingTag(delta);
    if (end === undefined) {
      if (this.#state === "maybeAnswer") return this.#show(delta);
      if (this.#state === "untagged") this.#withheld += delta;
      return "";
    }
    if (this.#state === "maybeAnswer") this.onLoneTag();
    [this.#state, this.#withheld, this.#answer] = ["answer", "", ""];
    return this.#show(delta.slice(end));
  }

  /**
   * Returns withheld text that was the answer after all. Call it only if the model finished, or that text may be
   * cut-off reasoning.
   */
  end(): string {
    const withheld = this.#withheld;
    this.#withheld = "";
    return this.#show(withheld);
  }

  #show(text: string): string {
    const shown = this.#answer ? text : text.trimStart();
    this.#answer += shown;
    return shown;
  }

  /**
   * The position in `delta` just after the closing tag. Without an opening tag, one in backticks or in mid-sentence
   * does not count.
   */
  #endOfClosingTag(delta: string): number | undefined {
    const [tail, text] = [this.#tail, this.#tail + delta];
    this.#tail = text.slice(-1 - CLOSE.length);
    for (const { 0: found, index } of text.matchAll(/`|<\/think>/g)) {
      const end = index + found.length - tail.length;
      if (end <= 0) continue;
      if (found === "`") this.#isInCode = !this.#isInCode;
      else if (this.#state === "tagged") return end;
      else if (!this.#isInCode && !BEFORE_MENTIONED_TAG.test(text.slice(Math.max(index - 2, 0), index))) return end;
    }
  }
}
