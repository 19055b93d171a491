// @ts-types="@types/html-to-text"
import { convert, type FormatCallback } from "html-to-text";

const HEADINGS = [1, 2, 3, 4, 5, 6];
const MAX_SPAN = 50;
const MAX_ROMAN = 3999;
const NOT_READ = [
  "nav",
  "svg",
  "template",
  "noscript",
  "iframe",
  "select",
  "[hidden]",
  "[aria-hidden=true]",
  "[style*='display:none']",
  "[style*='display: none']",
];

/** Formats a block on its own line, after a mark such as a heading's #. */
const marked: FormatCallback = (element, walk, builder, { mark, lineBreaks }) => {
  builder.openBlock({ leadingLineBreaks: lineBreaks });
  builder.addInline(mark);
  walk(element.children, builder);
  builder.closeBlock({ trailingLineBreaks: lineBreaks });
};

type Element = Parameters<FormatCallback>[0];

/**
 * Formats rows between pipes, without padding, which costs tokens. A merged cell leaves blanks, so columns stay
 * aligned.
 */
const table: FormatCallback = (element, walk, builder) => {
  const childrenNamed = (parent: Element, names: RegExp): Element[] =>
    parent.children.filter(({ name = "" }) => names.test(name));
  const rows = [element, ...childrenNamed(element, /^t(head|body|foot)$/)].flatMap((part) =>
    childrenNamed(part, /^tr$/)
  );
  const span = (written: unknown): number => Math.min(Math.max(1, Number(written) || 1), MAX_SPAN);
  const coveredUntil: number[] = [];
  builder.openBlock({ leadingLineBreaks: 2 });
  walk(element.children.filter(({ name = "" }) => !/^t(head|body|foot|r)$/.test(name)), builder);
  for (const [index, row] of rows.entries()) {
    builder.openBlock({ leadingLineBreaks: 1 });
    builder.addInline("|");
    let column = 0;
    for (const { children, attribs } of childrenNamed(row, /^t[dh]$/)) {
      for (; (coveredUntil[column] ?? 0) > index; column++) builder.addInline(" |");
      for (const child of children) {
        if (child.name === "p" || child === children[0]) builder.addInline(" ");
        walk(child.name === "p" ? child.children : [child], builder);
      }
      for (let more = span(attribs.colspan); more > 0; more--) {
        coveredUntil[column++] = index + span(attribs.rowspan);
        builder.addInline(" |");
      }
    }
    builder.closeBlock({ trailingLineBreaks: 1 });
  }
  builder.closeBlock({ trailingLineBreaks: 2 });
};

/** Numbers a list in digits where Roman numerals or letters have no such number, as browsers do. */
const numbered: FormatCallback = (element, walk, builder, options) => {
  const written = Number.parseInt(element.attribs.start);
  const start = Math.abs(written) < 2 ** 31 ? written : 1;
  const type = start >= 1 && start + element.children.length <= MAX_ROMAN + 1 ? element.attribs.type : "1";
  const list = { ...element, attribs: { start: `${start}`, type } };
  builder.options.formatters?.orderedList?.(list, walk, builder, options);
};

/** Formats an image as its alt text. One with none is dropped as decoration. */
const picture: FormatCallback = ({ attribs }, _walk, builder) => {
  if (attribs.alt) builder.addInline(`[image: ${attribs.alt}]`);
};

/**
 * Converts HTML to the text that a person would read, with headings, lists, table rows and links still recognisable.
 */
export function htmlToText(html: string, address?: URL): string {
  const base = URL.parse(/<base\s[^<>]*?href=["']?([^"'\s>]+)/i.exec(html)?.[1] ?? "", address) ?? address;
  const pathRewrite = (href: string): string => URL.parse(href, base)?.href ?? href;
  // The library looks a tag's name up in a plain object, and fails on the one name that every object has.
  return convert(html.replace(/<\/?constructor(?=[\s/>])/gi, "$&-"), {
    wordwrap: false,
    limits: {
      // This depth exceeds any real page's, and does not overflow the stack.
      maxDepth: 500,
      ellipsis: "[the rest is nested too deeply to read]",
      // The default silently drops everything past 16 million characters. Our callers have limits of their own.
      maxInputLength: Infinity,
    },
    formatters: { marked, table, numbered, picture },
    selectors: [
      ...HEADINGS.map((level) => (
        { selector: `h${level}`, format: "marked", options: { mark: `${"#".repeat(level)} `, lineBreaks: 2 } }
      )),
      { selector: "title", format: "marked", options: { mark: "", lineBreaks: 2 } },
      { selector: "table", format: "table" },
      { selector: "ol", format: "numbered" },
      ...["del", "s", "strike"].map((selector) => ({
        selector,
        format: "inlineSurround",
        options: { prefix: "~~", suffix: "~~" },
      })),
      { selector: "sup", format: "inlineSurround", options: { prefix: "^", suffix: "" } },
      ...["dt", "dd", "figcaption", "summary"].map((selector) => ({ selector, format: "block" })),
      ...NOT_READ.map((selector) => ({ selector, format: "skip" })),
      { selector: "img", format: "picture" },
      { selector: "a[href^='#']", format: "inline" },
      { selector: "a", options: { hideLinkHrefIfSameAsText: true, pathRewrite } },
    ],
    // Convert the whole document, to get its title, and because a page need not have a body tag.
    baseElements: { selectors: [] },
  }).replace(/\n{3,}/g, "\n\n").trim();
}
