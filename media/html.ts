// @ts-types="@types/html-to-text"
import { convert, type FormatCallback } from "html-to-text";

const HEADINGS = [1, 2, 3, 4, 5, 6];
const NOT_READ = ["nav", "svg", "template", "noscript", "iframe", "select", "[hidden]", "[aria-hidden=true]"];

/** A block on its own line, after a mark such as a heading's. */
const marked: FormatCallback = (element, walk, builder, { mark, lineBreaks }) => {
  builder.openBlock({ leadingLineBreaks: lineBreaks });
  builder.addInline(mark);
  walk(element.children, builder);
  builder.closeBlock({ trailingLineBreaks: lineBreaks });
};

/** Padding cells into columns would cost tokens and say nothing. */
const cell: FormatCallback = (element, walk, builder) => {
  const paragraphs = element.children.flatMap((child) => child.name === "p" ? [child.children] : [[child]]);
  for (const children of paragraphs) {
    if (element.children.some(({ name }) => name === "p")) builder.addInline(" ");
    walk(children, builder);
  }
  builder.addInline(" | ");
};

const picture: FormatCallback = ({ attribs }, _walk, builder) => {
  if (attribs?.alt) builder.addInline(`[image: ${attribs.alt}]`);
};

/** What a person would read, with headings, lists, table rows and links still recognisable. */
export function htmlToText(html: string, base?: URL): string {
  const pathRewrite = (href: string): string => URL.parse(href, base)?.href ?? href;
  return convert(html, {
    wordwrap: false,
    // Deeper than any real page, and short of overflowing the stack.
    limits: { maxDepth: 500 },
    formatters: { marked, cell, picture },
    selectors: [
      ...HEADINGS.map((level) => (
        { selector: `h${level}`, format: "marked", options: { mark: `${"#".repeat(level)} `, lineBreaks: 2 } }
      )),
      { selector: "title", format: "marked", options: { mark: "", lineBreaks: 2 } },
      { selector: "tr", format: "marked", options: { mark: "| ", lineBreaks: 1 } },
      ...["td", "th"].map((selector) => ({ selector, format: "cell" })),
      ...["dt", "dd", "figcaption", "summary"].map((selector) => ({ selector, format: "block" })),
      ...NOT_READ.map((selector) => ({ selector, format: "skip" })),
      { selector: "img", format: "picture" },
      { selector: "a[href^='#']", format: "inline" },
      { selector: "a", options: { hideLinkHrefIfSameAsText: true, pathRewrite } },
    ],
    // The whole document, for its title, and because a page need not write its body tag.
    baseElements: { selectors: [] },
  }).replace(/\n{3,}/g, "\n\n").trim();
}
