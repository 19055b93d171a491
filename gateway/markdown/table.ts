import { Lexer, type MarkedToken } from "marked";
import { INLINE_CODE, mask } from "./code.ts";

/**
 * Matches a possible table: a header, a row of dashes and the following lines with a pipe, all indented or quoted
 * alike.
 */
export const TABLE = /^((?:> )?[ \t]*)(?=\S)(?=.*\|).+\r?\n\1(?=.*\|)(?=.*-)[-:| \t]+$(?:\r?\n\1(?=.*\|).+)*/dgm;

/**
 * Headings are repeated in each row only if the table grows by at most this factor, or stays under `ALWAYS_ROOM_FOR`.
 */
const MAX_GROWTH = 1.5;
const ALWAYS_ROOM_FOR = 4000;

export function bold(text: string): string {
  return /\*/.test(text.replaceAll("**", "")) ? text : `**${text.replace(/(`[^`]*`)|\*\*/g, "$1")}**`;
}

/**
 * Gives each row a bold first cell and a bullet for each other one, or a single line if the table is large.
 * Columns in a code block would wrap on a phone, misalign with CJK text and emoji, and lose their links.
 */
export function tableAsList(source: string, lead: string): string {
  const lines = source.split(/\r?\n/).map((line) => line.slice(lead.length));
  const header = headerOf(lines.slice(0, 2).join("\n"));
  if (!header) return source;
  const rows = lines.slice(2).map((line) => cellsOf(line, header.length)).filter((cells) => cells.some(Boolean));

  const repeatedLength = source.length + rows.length * (header.join("").length + 2 * header.length);
  const isWhole = header.every((heading, column) => !heading || rows.some((cells) => cells[column]));
  const shown = isWhole && repeatedLength <= Math.max(ALWAYS_ROOM_FOR, source.length * MAX_GROWTH)
    ? asRecords(header, rows)
    : [bold(header.join(" · ")), ...rows.map((cells) => cells.map((cell) => cell || "–").join(" · "))];
  return shown.map((line) => (lead + line).trimEnd() || lead).join("\n");
}

function asRecords(header: string[], rows: string[][]): string[] {
  const labelled = (cell: string, column: number): string => header[column] ? `${header[column]}: ${cell}` : cell;
  return rows.flatMap(([first, ...others], index) => [
    ...index > 0 ? [""] : [],
    bold(labelled(first || "–", 0)),
    ...others.flatMap((cell, column) => cell ? [`- ${labelled(cell, column + 1)}`] : []),
  ]);
}

/** Returns the header's cells, if the text is a table by GitHub's rules. */
function headerOf(head: string): string[] | undefined {
  const [token] = new Lexer().blockTokens(head) as MarkedToken[];
  return token?.type === "table" ? token.header.map(({ text }) => tidy(text)) : undefined;
}

/**
 * Splits a row into cells, without the lexer, which drops cells past the header's count. If there are too many cells, a
 * pipe in inline code is taken as text.
 */
function cellsOf(line: string, width: number): string[] {
  const inner = line.trim().replace(/^\|/, "").replace(/(?<!\\)\|$/, "");
  const PIPE = /(?<!\\)\|/;
  const pieces = (inner.split(PIPE).length > width ? mask(INLINE_CODE, inner) : inner).split(PIPE);
  let start = 0;
  return pieces.map(({ length }) => tidy(inner.slice(start, (start += length + 1) - 1).replaceAll("\\|", "|")));
}

function tidy(cell: string): string {
  return cell.replace(/(`[^`]*`)|<br ?\/?>/gi, (_, code) => code ?? " / ").trim();
}
