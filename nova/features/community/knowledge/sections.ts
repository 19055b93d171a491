import { Lexer, type Links, type Token } from "marked";
import { wholeCharacters } from "../../../../mcp/results/size.ts";
import { cutTo } from "../../../api/excerpt.ts";
import { type Content, MAX_STEPS_LENGTH, MAX_TITLE_LENGTH } from "./entries.ts";

export type Section = Pick<Content, "title" | "steps">;

const FRONT_MATTER = /^---[ \t]*\n(?=[\w-]+:)([^]*?)\n---[ \t]*(?:\n|$)/;
/** Room in a title for " (part 12)". */
const PART_LABEL_LENGTH = 11;
/** Where a block that is too long for one entry may be cut, the best first. */
const BREAKS = ["\n", ". ", "。", " "];

/** Cuts Markdown into entries: one for the text under each heading, in parts if it is too long. */
export function sectionsOf(markdown: string, documentTitle: string): Section[] {
  const text = markdown.replace(/^\uFEFF/, "").replaceAll("\0", "").replace(/\r\n?/g, "\n").trimStart();
  const frontTitle = FRONT_MATTER.exec(text)?.[1]?.match(/^title:(.*)/m)?.[1]?.trim().replace(/^["']|["']$/g, "");
  // Only blocks are lexed, so that a "#" in a code block is no heading. Their text stays as it was written.
  const lexer = new Lexer();
  const blocks = lexer.blockTokens(text.replace(FRONT_MATTER, ""), []);
  const groups: { title: string; blocks: string[] }[] = [{ title: frontTitle || documentTitle, blocks: [] }];
  let path: { depth: number; name: string }[] = [];
  for (const block of blocks) {
    if (block.type === "heading") {
      path = [...path.filter(({ depth }) => depth < block.depth), { depth: block.depth, name: plainLine(block.text) }];
      groups.push({ title: titleOf(path.map(({ name }) => name).filter(Boolean)) || documentTitle, blocks: [] });
    } else if (!isInvisible(block)) groups.at(-1)?.blocks.push(block.raw);
  }
  return groups.flatMap(({ title, blocks }) => inParts(title, [...blocks, definitionsFor(blocks, lexer.tokens.links)]));
}

/** The addresses of a section's `[text][label]` links, which a document often lists far away. */
function definitionsFor(blocks: string[], links: Links): string {
  const labels = new Set(Array.from(blocks.join("").matchAll(/\[([^[\]]+)\]/g), ([, label = ""]) => label));
  const lines = [...labels].flatMap((label) => {
    const address = links[label.toLowerCase()]?.href;
    return address ? [`[${label}]: ${address}`] : [];
  });
  return lines.length > 0 ? `${blocks.at(-1)?.endsWith("\n") ? "" : "\n"}\n${lines.join("\n")}` : "";
}

/** One entry, or several if the blocks are too long for one. None if there is no text. */
export function inParts(title: string, blocks: string[]): Section[] {
  const parts = [""];
  for (const piece of blocks.flatMap(piecesOf)) {
    if (`${parts.at(-1)}${piece}`.length > MAX_STEPS_LENGTH) parts.push(piece);
    else parts[parts.length - 1] += piece;
  }
  const texts = parts.map((part) => part.replace(/^\s*\n/, "").trimEnd()).filter(Boolean);
  return texts.map((steps, index) => ({
    title: index === 0
      ? cutTo(title, MAX_TITLE_LENGTH)
      : `${cutTo(title, MAX_TITLE_LENGTH - PART_LABEL_LENGTH)} (part ${index + 1})`,
    steps,
  }));
}

/** A title for a message's text: its first line that has words, or that line's first sentence if it is long. */
export function titleFrom(text: string): string {
  const line = text.split("\n").map(plainLine).find((one) => /[\p{L}\p{N}]/u.test(one)) ?? "";
  return cutTo(line.length > MAX_TITLE_LENGTH ? line.split(/(?<=[.?!])\s/)[0] ?? line : line, MAX_TITLE_LENGTH);
}

/** "Install › Linux". The outer headings give way if the title would be too long. */
function titleOf(names: string[]): string {
  const title = names.join(" › ");
  return title.length > MAX_TITLE_LENGTH && names.length > 1 ? titleOf(names.slice(1)) : title;
}

/** A line without its marks, mentions and links' addresses. */
function plainLine(line: string): string {
  return line.slice(0, 5 * MAX_TITLE_LENGTH).replace(/!?\[([^\]]*)\]\([^)]*\)/g, "$1")
    .replace(/<(@[!&]?\d+|#\d+|a?:\w+:\d+)>|\{#[\w-]+\}|\*\*|\b__|__\b|`|^\s*(#+|-#|>+|[-*]) /g, "")
    .replace(/\s+/g, " ").trim();
}

function isInvisible({ type, raw }: Token): boolean {
  return type === "hr" || type === "def" || (type === "html" && /^\s*<!--(?:(?!-->)[^])*-->\s*$/.test(raw));
}

function piecesOf(block: string): string[] {
  const pieces: string[] = [];
  let rest = block;
  while (rest.length > MAX_STEPS_LENGTH) {
    const room = wholeCharacters(rest, 0, MAX_STEPS_LENGTH);
    const end = BREAKS.map((mark) => room.lastIndexOf(mark) + mark.length).find((at) => at > room.length / 2);
    pieces.push(room.slice(0, end));
    rest = rest.slice(end ?? room.length);
  }
  return [...pieces, rest];
}
