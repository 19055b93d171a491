import { numeral, startOf } from "../common/numerals.ts";
import { countOf, isTrue, type XmlElement } from "../common/xml.ts";

export const LEVELS = 10;

/** The counters of one list, or of a document's headings. */
export class Numbering {
  /** By level, from 1. */
  readonly #counts: number[] = [];

  constructor(private readonly style: XmlElement | undefined) {}

  /** Makes the next item at a level, and those below it, start again. */
  restart(level: number): void {
    this.#counts.splice(level);
  }

  /** Counts an item and returns its label, such as "2.1", "Clause 4" or "-". A level with no numbers has none. */
  next(level: number, startValue?: string): string {
    const previous = this.#counts.splice(level)[0];
    this.#counts[level] = startValue ? startOf(startValue) : previous === undefined ? this.#start(level) : previous + 1;
    const style = this.#styleAt(level);
    if (!style || !/^(list-level-style-number|outline-level-style)$/.test(style.name)) return "-";

    const { "style:num-prefix": prefix = "", "style:num-suffix": suffix = "", ...attributes } = style.attributes;
    // LibreOffice keeps Word's freer labels, such as "%1%(%2%)", in an attribute of its own.
    const template = attributes["loext:num-list-format"];
    if (template) return template.replace(/%(\d+)%/g, (_, at) => this.#numeral(Number(at))).trim();
    const shown = countOf(attributes["text:display-levels"], level);
    const numerals = Array.from({ length: shown }, (_, index) => this.#numeral(level - shown + 1 + index));
    return (prefix + (numerals.at(-1) ? numerals.filter(Boolean).join(".") : "") + suffix).trim();
  }

  #styleAt(level: number): XmlElement | undefined {
    return this.style?.children().find(({ attributes }) => Number(attributes["text:level"]) === level);
  }

  #start(level: number): number {
    return startOf(this.#styleAt(level)?.attributes["text:start-value"]);
  }

  #numeral(level: number): string {
    const { "style:num-format": first, "style:num-letter-sync": isDoubled } = this.#styleAt(level)?.attributes ?? {};
    if (!first) return "";
    const count = this.#counts[level] ??= this.#start(level);
    if (!isTrue(isDoubled) || !/^a$/i.test(first) || count < 1 || count > 260) return numeral(count, first);
    return numeral((count - 1) % 26 + 1, first).repeat(Math.ceil(count / 26));
  }
}

/** Finds the counters of each list in a document, in order. A list can go on from an earlier one. */
export class Lists {
  readonly #byId = new Map<string | undefined, Numbering>();
  readonly #latestByStyle = new Map<string | undefined, Numbering>();

  constructor(private readonly styles: Map<string | undefined, XmlElement>) {}

  open({ attributes }: XmlElement): Numbering {
    const { "text:style-name": style, "xml:id": id, "text:continue-list": continued } = attributes;
    const latest = isTrue(attributes["text:continue-numbering"]) ? this.#latestByStyle.get(style) : undefined;
    const numbering = this.#byId.get(continued) ?? latest ?? new Numbering(this.styles.get(style));
    if (id) this.#byId.set(id, numbering);
    this.#latestByStyle.set(style, numbering);
    return numbering;
  }
}
