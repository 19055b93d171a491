import { MESSAGE_LIMITS } from "../protocol/limits.ts";
import { DISCORD_BLOCK, FENCE, INLINE_CODE, mask } from "./code.ts";

/**
 * Matches text that must stay in one piece: tags, links and URLs. An atom is cut only if it is longer than a message.
 */
const ATOM =
  /<(?:[@#][!&]?\d+|a?:\w+:\d+|t:-?\d+(?::\w)?|\/[^:<>\n]+:\d+)>|\[(?:[^[\]\n]|\[[^[\]\n]*\])*\]\((?:[^()\n]|\([^()\n]*\))*\)|<?https?:\/\/\S+/g;
/** Matches emphasis within one paragraph. The longer marks come first, since a shorter one may lie inside them. */
const EMPHASES = [/(\*\*\*?|__|~~)(?=[^\s*])(?:.|\n(?!\n))+?\1/g, /(?<![*\w])(\*)(?=[^\s*])[^*\n]+\*(?!\*)/g];
const SPOILER = /\|\|(?=\S)[^]+?\|\|/g;
const QUOTE = /^(>>> )[^]*|^(> ).+/gm;
/** Matches a lead-in: a heading, or a line that introduces what follows. A message should not end with one. */
export const LEADS_IN = /(?:^|\n)(?:#{1,6} .*|\*\*[^*\n]+\*\*|.*[:：][*_~|]*)$/;
/** More lead-ins in a row than this are a list of labels or headings, which introduce nothing. */
const MAX_LEAD_INS = 5;

/** How good a position is for a cut: lower is better. The `Inside…` values are penalties added to the others. */
enum CutRank {
  Paragraph,
  Line,
  /** A cut before an indented line, or after an empty one. */
  AwkwardLine,
  /** A cut just after a lead-in. */
  LeadInLine,
  Word,
  /** Added for a cut inside formatting. */
  InsideSpan,
  Grapheme = 10,
  /** Added for a cut between the start of a lead-in and the first words that it introduces. */
  InsideLeadIn = 16,
  InsideAtom = 32,
}

/** A stretch of formatting. Formatting ends with its message, so a cut inside must close it and open it again. */
interface Span {
  start: number;
  end: number;
  open: string;
  close: string;
}

/** Made at its first use, since the first `Intl` object in a process takes 10 ms. */
let segmenter: Intl.Segmenter | undefined;

/** Cuts text into messages that each read well alone. Text that fits is returned as it is. */
export function splitMessage(whole: string, limit: number = MESSAGE_LIMITS.content): string[] {
  if (whole.length <= limit) return [whole];
  const splitter = new Splitter(closeLastFence(whole.trimEnd()), limit);
  return [...splitter.parts()].filter((part) => part.trim());
}

/** Closes an unclosed code block, which Discord would show as ordinary Markdown. */
export function closeLastFence(text: string): string {
  const last = text.match(DISCORD_BLOCK)?.at(-1);
  return last && !last.slice(FENCE.length).endsWith(FENCE) ? `${text}\n${FENCE}` : text;
}

class Splitter {
  readonly #spans: Span[] = [];
  /** For each position, whether a cut there would fall inside an atom, a span or a lead-in. */
  readonly #inAtom: Uint8Array;
  readonly #inSpan: Uint8Array;
  readonly #inLeadIn: Uint8Array;

  constructor(private readonly text: string, private readonly limit: number) {
    this.#inAtom = new Uint8Array(text.length + 1);
    this.#inSpan = new Uint8Array(text.length + 1);
    this.#inLeadIn = new Uint8Array(text.length + 1);
    const prose = mask(DISCORD_BLOCK, text);
    const plain = mask(INLINE_CODE, prose);

    for (const match of plain.matchAll(QUOTE)) this.#addSpan(match, match[1] ?? "> ", "");
    for (const match of plain.matchAll(SPOILER)) this.#addSpan(match, "||", "||");
    for (const match of EMPHASES.flatMap((pattern) => [...plain.matchAll(pattern)])) {
      const { index, 0: { length }, 1: mark = "" } = match;
      if (!prose.slice(index, index + length).includes("\0")) this.#addSpan(match, mark, mark);
    }
    for (const match of prose.matchAll(INLINE_CODE)) {
      const ticks = match[0].startsWith("``") ? "``" : "`";
      this.#addSpan(match, ticks, ticks);
    }
    for (const match of text.matchAll(DISCORD_BLOCK)) {
      const language = /^```([\w+#.-]{1,30})\r?\n/.exec(match[0])?.[1] ?? "";
      this.#addSpan(match, `${FENCE}${language}\n`, `\n${FENCE}`);
    }
    for (const { index, 0: atom } of text.matchAll(ATOM)) this.#inAtom.fill(1, index + 1, index + atom.length);
    this.#spans.sort((a, b) => a.start - b.start);
    this.#markLeadIns(prose);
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
      // In code every space counts, so drop only the line break that the fences replace.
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

  #markLeadIns(prose: string): void {
    const fewWords = Math.ceil(this.limit / 10);
    const endOf = ({ index, 0: line }: RegExpExecArray): number => index + line.length;
    let leadIns: RegExpExecArray[] = [];
    for (const line of prose.matchAll(/^.*[^\s>].*/gm)) {
      if (LEADS_IN.test(line[0].trimEnd())) {
        leadIns.push(line);
        continue;
      }
      const [first, last] = [leadIns.at(leadIns.length > MAX_LEAD_INS ? -1 : 0), leadIns.at(-1)];
      leadIns = [];
      if (!first || !last) continue;
      // If a lead-in would leave little room for what follows, keep only its last words with that text.
      const start = endOf(last) - first.index > this.limit * 0.75 ? endOf(last) - fewWords : first.index;
      this.#inLeadIn.fill(1, start + 1, Math.min(endOf(line), line.index + fewWords));
    }
  }

  #around(position: number): Span[] {
    return this.#inSpan[position] ? this.#spans.filter(({ start, end }) => start < position && position < end) : [];
  }

  #closing(position: number): string {
    return this.#around(position).map(({ close }) => close).reverse().join("");
  }

  /** Returns the last best-ranked position that leaves room to close the formatting that is open there. */
  #bestCut(start: number, room: number): number {
    // Segment two extra units, so that the last character in reach is whole and the boundary before it is real.
    const segments = (segmenter ??= new Intl.Segmenter()).segment(this.text.slice(start, start + room + 2));
    let best: { position: number; rank: number } | undefined;
    for (const { index } of segments) {
      const position = start + index;
      if (index === 0) continue;
      const rank = this.#rankAt(position);
      if (rank <= (best?.rank ?? Infinity) && index + this.#closing(position).length <= room) best = { position, rank };
    }
    if (best) return best.position;
    // A single grapheme is longer than a message, so cut it, but not inside a surrogate pair.
    const position = start + room - this.#closing(start + 1).length;
    return this.text.slice(start, position).isWellFormed() ? position : position - 1;
  }

  #rankAt(position: number): number {
    const inside = (this.#inSpan[position] ? CutRank.InsideSpan : 0) +
      (this.#inLeadIn[position] ? CutRank.InsideLeadIn : 0) +
      (this.#inAtom[position] ? CutRank.InsideAtom : 0);
    const next = this.text.slice(position, position + 8);
    if (/^\r?\n/.test(next)) return inside + this.#rankAtLineEnd(position, next);
    // Do not cut before a mark that would turn the next message's first line into a heading, a quote or a list.
    const endsWord = /^[ \t](?![#>*-]+ )/.test(next) || /[。！？、，；]/.test(this.text.charAt(position - 1));
    return inside + (endsWord ? CutRank.Word : CutRank.Grapheme);
  }

  #rankAtLineEnd(position: number, next: string): number {
    const { text } = this;
    const line = text.slice(text.lastIndexOf("\n", position - 1) + 1, position).trimEnd();
    // In code, a line that starts with # is a comment.
    if (this.#inSpan[position] ? line.endsWith(":") : LEADS_IN.test(line)) return CutRank.LeadInLine;
    if (!line && !this.#inSpan[position]) return CutRank.AwkwardLine;
    if (/^\r?\n[ \t]+\S/.test(next)) return CutRank.AwkwardLine;
    return /^\r?\n[ \t]*\r?\n/.test(next) ? CutRank.Paragraph : CutRank.Line;
  }
}
