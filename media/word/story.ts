import type { Comments } from "./comments.ts";
import { drawingText } from "./drawing.ts";
import { equationText } from "./equation.ts";
import { type Field, fieldMark, isPageNumber, textWithoutResult } from "./fields.ts";
import type { Notes } from "./notes.ts";
import type { Numbering } from "./numbering.ts";
import type { Part } from "./parts.ts";
import { labelled, labelledLines, linkTo, type Mark, type Span, spansText } from "./spans.ts";
import type { Styles } from "./styles.ts";
import { symbolsIn } from "./symbols.ts";
import type { Unread } from "../office/common/unread.ts";
import type { XmlElement } from "../office/common/xml.ts";
import { child, isOn, numberOf, valueOf } from "./xml.ts";

/** Word's own limit on a table's columns. */
const MAX_SPAN = 63;
const CHANGES = new Map(
  Object.entries({ ins: "inserted", del: "deleted", moveTo: "moved here", moveFrom: "moved away" }),
);
const CHARACTERS = new Map(Object.entries({ tab: "\t", ptab: "\t", br: "\n", cr: "\n", noBreakHyphen: "-" }));

/** What all the stories of a document share. */
export interface StoryContext {
  styles: Styles;
  numbering: Numbering;
  comments: Comments;
  notes: Notes;
  unread: Unread;
  /** The text of each web page or document that was put inside this one whole. */
  imported: Map<Part | undefined, string>;
}

export interface Block {
  text: string;
  isListItem?: boolean;
}

/** Reads one flow of text, which Word calls a story: the body, a header, a note, a comment or a text box. */
export class Story {
  /** The fields that have begun and not ended. One can hold others, and span paragraphs. */
  readonly #fields: Field[] = [];
  #spans: Span[] = [];

  constructor(private readonly context: StoryContext, private readonly part: Part) {}

  lines(container: XmlElement | undefined): string[] {
    return this.blocks(container).map(({ text }) => text);
  }

  blocks(container: XmlElement | undefined, marks: Mark[] = []): Block[] {
    return (container?.children() ?? []).flatMap((element): Block[] => {
      if (element.name === "p") return this.#paragraph(child(element, "pPr"), element.children(), marks);
      if (element.name === "tbl") return [{ text: this.#rows(element, marks).join("\n") }];
      if (element.name === "altChunk") return [{ text: this.#imported(element) }];
      if (element.name.startsWith("oMath")) return this.#paragraph(undefined, [element], marks);
      if (element.name.startsWith("commentRange")) this.context.comments.markRange(element);
      return element.name.endsWith("Pr") ? [] : this.blocks(element, this.#marksInside(element, marks));
    }).filter(({ text }) => text);
  }

  #paragraph(properties: XmlElement | undefined, content: XmlElement[], marks: Mark[]): Block[] {
    const { styles, numbering, comments } = this.context;
    this.#spans = [];
    for (const element of content) this.#inline(element, marks);
    comments.see(" ");
    const text = spansText(this.#spans).trim();

    // Word gives no number to a paragraph that is deleted, or that holds only a section break.
    const isUncounted = child(properties, "rPr", "del") ?? child(properties, "rPr", "moveFrom") ??
      (text ? undefined : child(properties, "sectPr"));
    const item = isUncounted ? undefined : numbering.next(properties);
    if (!text && (!item || item.label === "*")) return [];
    const numbered = item?.label ? `${item.label} ${text}`.trimEnd() : text;
    const level = styles.headingLevel(properties);
    if (level) return [{ text: `${"#".repeat(level)} ${numbered}` }];
    return [item ? { text: `${"  ".repeat(item.depth)} ${numbered}`, isListItem: true } : { text }];
  }

  /** Writes rows between pipes. A merged cell leaves blanks, so that columns stay aligned. */
  #rows(table: XmlElement, marks: Mark[]): string[] {
    const blanks = (count = 0): string => " |".repeat(Math.min(Math.max(count, 0), MAX_SPAN));
    return this.#unwrapped(table, "tr", marks).map(([row, marks]) => {
      const cells = this.#unwrapped(row, "tc", marks).map(([cell, marks]) => {
        const text = this.blocks(cell, marks).map(({ text }) => text.trim()).join(" ")
          .replaceAll("|\n|", "|<br>|").replace(/[\n\t]/g, " ").replaceAll("|", "\\|");
        return `${text && ` ${text}`} |${blanks((numberOf(cell, "tcPr", "gridSpan") ?? 1) - 1)}`;
      });
      return `|${blanks(numberOf(row, "trPr", "gridBefore"))}${cells.join("")}`;
    });
  }

  /** Finds a table's rows or a row's cells, which content controls can wrap. */
  #unwrapped(parent: XmlElement, name: string, marks: Mark[]): [XmlElement, Mark[]][] {
    return parent.children().flatMap((one): [XmlElement, Mark[]][] =>
      one.name === name ? [[one, marks]] : this.#unwrapped(one, name, this.#marksInside(one, marks))
    );
  }

  #inline(element: XmlElement, marks: Mark[]): void {
    const { name, attributes } = element;
    if (name === "r") return this.#run(element, marks);
    if (name === "oMath") return this.#add(equationText(element).trim(), [...marks, labelled("equation")], true);
    if (name.startsWith("commentRange")) return this.context.comments.markRange(element);
    if (name === "subDoc") return this.#add(this.context.unread.mark("embedded document"), marks);
    if (name.endsWith("Pr")) return;
    const box = name === "sdt" ? child(element, "sdtPr", "checkbox") : undefined;
    if (box) return this.#add(isOn(box, "checked") ? "☒" : "☐", marks);

    if (name === "fldSimple") {
      this.#fields.push({ instruction: attributes.instr ?? "", isInResult: true, hasResult: false });
    }
    const inner = this.#marksInside(element, marks);
    for (const one of element.children()) this.#inline(one, inner);
    if (name === "fldSimple") this.#endField(marks);
  }

  /** Adds the mark of a tracked change, a link or a content control. */
  #marksInside(element: XmlElement, marks: Mark[]): Mark[] {
    const { name, attributes: { author, anchor, id = "" } } = element;
    const change = CHANGES.get(name);
    if (change) return [...marks, labelled(author ? `${change} by ${author}` : change)];
    const address = name === "hyperlink" && this.part.relations.get(id)?.target;
    if (address) return [...marks, linkTo(anchor ? `${address}#${anchor}` : address)];
    if (name !== "sdt") return marks;
    const title = valueOf(element, "sdtPr", "alias");
    if (isOn(element, "sdtPr", "showingPlcHdr")) {
      return [...marks, labelled(title ? `field ${title}, not filled in` : "field, not filled in")];
    }
    // A titled control around whole paragraphs is a template's part, such as its title, and not an answer.
    return title && child(element, "sdtContent", "r") ? [...marks, labelled(`field ${title}`)] : marks;
  }

  #run(run: XmlElement, outer: Mark[]): void {
    const { styles, comments, notes, unread } = this.context;
    const properties = child(run, "rPr");
    const property = (name: string): XmlElement | undefined =>
      child(properties, name) ?? styles.property(valueOf(properties, "rStyle"), "rPr", name);
    const marks = properties ? [...outer, ...formatMarks(property)] : outer;

    for (const element of run.children()) {
      const { name, attributes } = element;
      if (name === "t" || name === "delText") {
        this.#addText(symbolsIn(element.text, property("rFonts")?.attributes.ascii), marks);
      } else if (CHARACTERS.has(name)) this.#addText(CHARACTERS.get(name) ?? "", marks);
      else if (name === "sym" || name === "symEx") {
        const code = Number.parseInt(attributes.char ?? "", 16);
        const shown = code >= 0 && code <= 0x10ffff ? symbolsIn(String.fromCodePoint(code), attributes.font) : "";
        this.#addText(
          /^\P{Co}+$/u.test(shown) ? shown : unread.mark("symbol", attributes.font && `in the font ${attributes.font}`),
          marks,
        );
      } else if (name === "instrText" || name === "delInstrText") {
        const field = this.#fields.at(-1);
        if (field) field.instruction += element.text;
      } else if (name === "fldChar") this.#fieldBoundary(element, outer);
      else if (name === "footnoteReference" || name === "endnoteReference") this.#add(notes.refer(element), outer);
      else if (name === "commentReference") this.#add(comments.take(attributes.id), [], true);
      else if (name === "ruby") {
        for (const one of child(element, "rubyBase")?.children() ?? []) this.#inline(one, outer);
        for (const one of child(element, "rt")?.children() ?? []) this.#inline(one, [...outer, ["(", ")"]]);
      } else if (/^(drawing|pict|object|contentPart)$/.test(name)) {
        const textBox = (box: XmlElement) => labelledLines("text box", new Story(this.context, this.part).lines(box));
        this.#add(drawingText(element, { part: this.part, unread, textBox }), outer, true);
      }
    }
  }

  #fieldBoundary(element: XmlElement, marks: Mark[]): void {
    const { fldCharType } = element.attributes;
    const field = this.#fields.at(-1);
    if (fldCharType === "begin") {
      this.#fields.push({ instruction: "", form: child(element, "ffData"), isInResult: false, hasResult: false });
    } else if (fldCharType === "end") this.#endField(marks);
    else if (field) field.isInResult = true;
  }

  #endField(marks: Mark[]): void {
    const field = this.#fields.pop();
    if (!field || field.hasResult) return;
    const text = textWithoutResult(field);
    if (text !== undefined) return this.#addText(text, marks);
    // An empty result is a result, and a field inside another's instruction is not shown.
    if (field.isInResult || this.#fields.some(({ isInResult }) => !isInResult)) return;
    this.#add(this.context.unread.mark("uncalculated field", field.instruction), marks);
  }

  /** Adds the document's own words, which a comment may be about. */
  #addText(text: string, marks: Mark[]): void {
    const unfinished = this.#fields.findLast(({ isInResult }) => !isInResult);
    if (unfinished) return void (unfinished.instruction += text);
    this.context.comments.see(text);
    this.#add(text, marks);
  }

  #add(text: string, marks: Mark[], isApart = false): void {
    if (!text || this.#fields.some(isPageNumber)) return;
    for (const field of this.#fields) field.hasResult = true;
    const last = this.#spans.at(-1);
    const needsSpace = isApart || (last?.isApart && /^[\p{L}\p{N}]/u.test(text));
    if (needsSpace && last?.text.at(-1)?.trim()) this.#spans.push({ text: " ", marks: [] });
    const links = this.#fields.map(fieldMark).filter((mark) => mark !== undefined);
    this.#spans.push({ text, marks: links.length > 0 ? [...links, ...marks] : marks, isApart });
  }

  #imported({ attributes: { id = "" } }: XmlElement): string {
    const text = this.context.imported.get(this.part.relations.get(id)?.part);
    return text ?? this.context.unread.mark("embedded document");
  }
}

/** The marks of the formatting that changes what text means. */
function formatMarks(property: (name: string) => XmlElement | undefined): Mark[] {
  const marks: Mark[] = [];
  if (isOn(property("vanish"))) marks.push(labelled("hidden"));
  if (isOn(property("strike")) || isOn(property("dstrike"))) marks.push(["~~", "~~"]);
  if (valueOf(property("vertAlign")) === "superscript") marks.push(["^", ""]);
  return marks;
}
