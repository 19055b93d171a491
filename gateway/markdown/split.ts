import { MESSAGE_LIMITS } from "../limits.ts";
import { CODE_BLOCK, FENCE, INLINE_CODE, mask } from "./code.ts";

/** Discord's tags, links with their text, and bare addresses. Only one longer than a whole message is ever cut. */
const ATOM =
  /<(?:[@#][!&]?\d+|a?:\w+:\d+|t:-?\d+(?::\w)?|\/[^:<>\n]+:\d+)>|\[[^[\]\n]*\]\((?:[^()\n]|\([^()\n]*\))*\)|<?https?:\/\/\S+/g;
const EMPHASIS = /(\*\*|__|~~)(?=\S)[^\n]+?\1/g;
const SPOILER = /\|\|[^]+?\|\|/g;
const BLOCK_QUOTE = /^>>> [^]*/gm;

/** Where to cut, from the best to the worst. */
enum Seam {
  Paragraph,
  Line,
  Word,
  /** The same three, inside a span, come next. */
  InsideSpan,
  Grapheme = 6,
  InsideAtom = 10,
}

/** Formatting that ends with its message, so a cut inside has to close it and open it again. */
interface Span {
  start: number;
  end: number;
  open: string;
  close: string;
}

const graphemes = new Intl.Segmenter();

/** Cuts text into messages that each read well alone. Text that fits is returned as it is. */
export function splitMessage(whole: string, limit: number = MESSAGE_LIMITS.content): string[] {
  if (whole.length <= limit) return [whole];
  const cutter = new Cutter(closeLastFence(whole.trimEnd()), limit);
  return [...cutter.parts()].filter((part) => part.trim());
}

function closeLastFence(text: string): string {
  const last = text.match(CODE_BLOCK)?.at(-1);
  return last && !last.slice(FENCE.length).endsWith(FENCE) ? `${text}\n${FENCE}` : text;
}

class Cutter {
  readonly #spans: Span[] = [];
  /** For each position, whether a cut there would fall inside an atom, and whether inside a span. */
  readonly #inAtom: Uint8Array;
  readonly #inSpan: Uint8Array;

  constructor(private readonly text: string, private readonly limit: number) {
    this.#inAtom = new Uint8Array(text.length + 1);
    this.#inSpan = new Uint8Array(text.length + 1);
    const prose = mask(CODE_BLOCK, text);
    const plain = mask(INLINE_CODE, prose);

    for (const match of plain.matchAll(BLOCK_QUOTE)) this.#addSpan(match, ">>> ", "");
    for (const match of plain.matchAll(SPOILER)) this.#addSpan(match, "||", "||");
    for (const match of plain.matchAll(EMPHASIS)) {
      if (!match[0].includes("\0\0\0")) this.#addSpan(match, match[0].slice(0, 2), match[0].slice(0, 2));
    }
    for (const match of prose.matchAll(INLINE_CODE)) {
      const ticks = match[0].startsWith("``") ? "``" : "`";
      this.#addSpan(match, ticks, ticks);
    }
    for (const match of text.matchAll(CODE_BLOCK)) {
      const language = /^```([\w+#.-]{1,30})\r?\n/.exec(match[0])?.[1] ?? "";
      this.#addSpan(match, `${FENCE}${language}\n`, `\n${FENCE}`);
    }
    for (const { index, 0: atom } of text.matchAll(ATOM)) this.#inAtom.fill(1, index + 1, index + atom.length);
    this.#spans.sort((a, b) => a.start - b.start);
  }

  *parts(): Generator<string> {
    const { text, limit } = this;
    for (let start = 0; start < text.length;) {
      const open = this.#around(start).map((span) => span.open).join("");
      if (open.length + text.length - start <= limit) return yield open + text.slice(start);
      const cut = this.#bestCut(start, limit - open.length);
      const inCode = this.#around(cut).some((span) => span.open.startsWith(FENCE));
      const piece = text.slice(start, cut);
      yield open + (inCode ? piece : piece.trimEnd()) + this.#closing(cut);
      // In code every space counts, and only the line break that the fences replace goes.
      start = cut +
        ((inCode ? /^\r?\n/ : /^(?:\s*\n|[ \t]+(?![\p{M}\u200d]))/u).exec(text.slice(cut))?.[0].length ?? 0);
    }
  }

  #addSpan({ index: start, 0: { length } }: RegExpExecArray, open: string, close: string): void {
    const end = start + length;
    this.#spans.push({ start, end, open, close });
    this.#inSpan.fill(1, start + 1, end);
    // Neither marker may be cut, or left alone at the edge of a part.
    this.#inAtom.fill(1, start + 1, Math.min(end, start + open.length + 1));
    this.#inAtom.fill(1, Math.max(start + 1, end - close.length), end);
  }

  #around(position: number): Span[] {
    return this.#inSpan[position] ? this.#spans.filter(({ start, end }) => start < position && position < end) : [];
  }

  #closing(position: number): string {
    return this.#around(position).map(({ close }) => close).reverse().join("");
  }

  /** The last of the best seams that leave room to close what is open there. */
  #bestCut(start: number, room: number): number {
    // Two more, so that the last character in reach is whole and the boundary before it is a true one.
    const segments = graphemes.segment(this.text.slice(start, start + room + 2));
    let best: { position: number; seam: number } | undefined;
    for (const { index } of segments) {
      const position = start + index;
      if (index === 0) continue;
      const seam = this.#seamAt(position);
      if (seam <= (best?.seam ?? Infinity) && index + this.#closing(position).length <= room) best = { position, seam };
    }
    if (best) return best.position;
    // One grapheme is longer than a message. A character, at least, stays whole.
    const position = start + room - this.#closing(start + 1).length;
    return this.text.slice(start, position).isWellFormed() ? position : position - 1;
  }

  #seamAt(position: number): number {
    const next = this.text.slice(position, position + 8);
    // A word that began a message with one of these would become a heading, a quote or a list.
    const endsWord = /^[ \t](?![#>*-]+ )/.test(next) || /[。！？、，；]/.test(this.text.charAt(position - 1));
    const seam = /^\r?\n[ \t]*\r?\n/.test(next)
      ? Seam.Paragraph
      : /^\r?\n/.test(next)
      ? Seam.Line
      : endsWord
      ? Seam.Word
      : Seam.Grapheme;
    return seam + (this.#inSpan[position] ? Seam.InsideSpan : 0) + (this.#inAtom[position] ? Seam.InsideAtom : 0);
  }
}
