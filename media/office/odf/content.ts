import { comment, joined, linked, struck, tableRow } from "../common/layout.ts";
import { assertWithinTextLimit } from "../common/text_limit.ts";
import type { Unread } from "../common/unread.ts";
import { countOf, isTrue, type XmlElement } from "../common/xml.ts";
import { LEVELS, Lists, Numbering } from "./lists.ts";
import { type MediaTypes, objectKind, partPath } from "./manifest.ts";

/** The most that a space, or a row or cell of a table in a text, is repeated. */
const MAX_REPEATS = 64;
/** Stops styles that inherit from each other. */
const MAX_STYLE_DEPTH = 20;
/** Declarations, templates and stored copies, none of which is on the page. */
const NOT_SHOWN = /^(tracked-changes|forms|number|ruby-text|binary-data|event-listeners)$|-(decls|source)$/;

interface ListPlace {
  numbering: Numbering;
  level: number;
}

/** Turns the paragraphs, lists, tables and drawings that all OpenDocument formats share into text, in their order. */
export class Content {
  /** The footnotes and endnotes met so far. */
  readonly notes: string[] = [];
  readonly #lists: Lists;
  readonly #struckStyles: Set<string | undefined>;
  readonly #headings: Numbering | undefined;
  readonly #deletions: Map<string | undefined, XmlElement | undefined>;
  #repeatedCharacters = 0;

  /** `roots` are the elements that hold the document's styles and tracked changes. */
  constructor(roots: XmlElement[], private readonly mediaTypes: MediaTypes, private readonly unread: Unread) {
    const all = (name: string): XmlElement[] => roots.flatMap((root) => root.descendants(name));
    this.#lists = new Lists(new Map(all("list-style").map((style) => [style.attributes["style:name"], style])));
    this.#struckStyles = struckStyles(all("style"));
    this.#headings = all("outline-style").map((style) => new Numbering(style))[0];
    this.#deletions = new Map(
      all("changed-region").map((
        one,
      ) => [one.attributes["text:id"] ?? one.attributes["xml:id"], one.child("deletion")]),
    );
  }

  /** The text of each paragraph, list, table or drawing in an element. */
  blocks(parent: XmlElement | undefined): string[] {
    return (parent?.children() ?? []).flatMap((element) => this.block(element)).filter((text) => text.trim());
  }

  text(parent: XmlElement | undefined): string {
    return this.blocks(parent).join("\n");
  }

  block(element: XmlElement): string[] {
    const { name, attributes } = element;
    switch (name) {
      case "p":
        return [this.#inline(element).trim()];
      case "h":
        return [this.#heading(element)];
      case "list":
        return [this.#list(element, { numbering: this.#lists.open(element), level: 1 })];
      case "table":
        return [this.#table(element)];
      case "frame":
        return [this.#frame(element)];
      case "a":
        return [linked(this.text(element), attributes["xlink:href"])];
      case "annotation":
        return [comment(element.child("creator")?.text, this.text(element))];
      case "section":
        return attributes["text:display"] === "none" ? [`[hidden: ${this.text(element)}]`] : this.blocks(element);
      default:
        return NOT_SHOWN.test(name) ? [] : this.blocks(element);
    }
  }

  isStruck(style: string | undefined): boolean {
    return this.#struckStyles.has(style);
  }

  #inline({ nodes, attributes }: XmlElement): string {
    const pieces = nodes.map((node) => typeof node === "string" ? node.replace(/[ \t\r\n]+/g, " ") : this.#span(node));
    return struck(pieces.join(""), this.isStruck(attributes["text:style-name"]));
  }

  #span(element: XmlElement): string {
    const { name, qualifiedName, attributes } = element;
    if (qualifiedName.startsWith("draw:") || name === "annotation") return ` ${joined(this.block(element))} `;
    switch (name) {
      case "s":
        return " ".repeat(countOf(attributes["text:c"], MAX_REPEATS));
      case "tab":
        return "\t";
      case "line-break":
        return "\n";
      case "a": {
        const address = attributes["xlink:href"];
        return linked(this.#inline(element), address?.startsWith("#") ? undefined : address);
      }
      case "note": {
        const mark = `[^${element.child("note-citation")?.text ?? this.notes.length + 1}]`;
        this.notes.push(`${mark}: ${this.text(element.child("note-body"))}`);
        return mark;
      }
      case "change": {
        const id = attributes["text:change-id"];
        const deletion = this.#deletions.get(id);
        this.#deletions.delete(id);
        const text = joined(
          deletion?.children().filter(({ name }) => name !== "change-info").flatMap((one) => this.block(one)) ?? [],
        );
        return text && `[deleted: ${text}]`;
      }
      default:
        return NOT_SHOWN.test(name) ? "" : this.#inline(element);
    }
  }

  /** `label` is given for a heading in a list, which numbers it. */
  #heading(heading: XmlElement, label?: string): string {
    const { attributes } = heading;
    const level = countOf(attributes["text:outline-level"], LEVELS);
    const start = isTrue(attributes["text:restart-numbering"]) ? attributes["text:start-value"] : undefined;
    label ??= isTrue(attributes["text:is-list-header"]) ? "" : this.#headings?.next(level, start);
    const text = joined([label !== "-" && label, this.#inline(heading).trim()], " ");
    return text && `${"#".repeat(level)} ${text}`;
  }

  #list(list: XmlElement, { numbering, level }: ListPlace): string {
    const indent = "  ".repeat(level - 1);
    return joined(
      list.children().flatMap((item) => {
        const parts = item.children().filter(({ name }) => name !== "number" && name !== "soft-page-break");
        // An item that only holds a deeper list has no label, and is not counted.
        const isCounted = item.name === "list-item" && parts[0] && parts[0].name !== "list";
        const label = isCounted ? numbering.next(level, item.attributes["text:start-value"]) : "";
        return parts.map((part, index) => {
          if (part.name === "list") {
            if (index > 0 && !isTrue(part.attributes["text:continue-numbering"])) numbering.restart(level + 1);
            return this.#list(part, { numbering, level: Math.min(level + 1, LEVELS) });
          }
          if (part.name === "h") return this.#heading(part, index === 0 ? label : "");
          const text = joined(this.block(part));
          return text && indent + (index === 0 && label ? `${label} ` : "  ") + text;
        });
      }),
    );
  }

  #table(table: XmlElement): string {
    return table.descendants("table-row").flatMap((row) => {
      const cells = row.children().filter(({ name }) => name.endsWith("table-cell"))
        .flatMap((cell) => this.#repeated(this.text(cell), cell.attributes["table:number-columns-repeated"]));
      return this.#repeated(tableRow(cells), row.attributes["table:number-rows-repeated"]);
    }).join("\n");
  }

  #repeated(text: string, times: string | undefined): string[] {
    const count = countOf(times, MAX_REPEATS);
    this.#repeatedCharacters += (count - 1) * text.length;
    // The repeats of tables inside tables multiply, so waiting for the whole text could take for ever.
    assertWithinTextLimit(this.#repeatedCharacters);
    return Array(count).fill(text);
  }

  /** A frame holds one thing, and then perhaps a picture of it for programs that cannot show it. */
  #frame(frame: XmlElement): string {
    const description = frame.child("desc")?.text || frame.child("title")?.text;
    const [content] = frame.children();
    switch (content?.name) {
      case "image":
        return joined([this.unread.mark("picture", description), this.text(content)]);
      case "object":
      case "object-ole":
        return this.unread.mark(
          objectKind(this.mediaTypes.get(partPath(content.attributes["xlink:href"]))),
          description,
        );
      case "plugin":
        return this.unread.mark("audio or video clip", description);
      default:
        return content ? joined(this.block(content)) : "";
    }
  }
}

/** The names of the styles that strike text through, by themselves or by what they inherit. */
function struckStyles(styles: XmlElement[]): Set<string | undefined> {
  const byName = new Map(styles.map((style) => [style.attributes["style:name"] ?? "", style]));
  const isStruck = (name = "", depth = 0): boolean => {
    const style = name && depth < MAX_STYLE_DEPTH ? byName.get(name) : undefined;
    if (!style) return false;
    const line = style.child("text-properties")?.attributes["style:text-line-through-style"];
    return line ? line !== "none" : isStruck(style.attributes["style:parent-style-name"], depth + 1);
  };
  return new Set(byName.keys().filter((name) => isStruck(name)));
}
