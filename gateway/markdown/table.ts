import { Lexer, type MarkedToken } from "marked";

/** What may be a table: a header, a row of dashes, and the lines with a pipe that follow, all indented or quoted alike. */
export const TABLE = /^((?:> )?[ \t]*)(?=\S)(?=.*\|).+\r?\n\1(?=.*\|)(?=.*-)[-:| \t]+$(?:\r?\n\1(?=.*\|).+)*/dgm;

export function bold(text: string): string {
  return text.includes("*") ? text : `**${text}**`;
}

/**
 * Gives each row a bold first cell and a bullet for each other one. Columns in a code block would wrap on a phone,
 * misalign with CJK text and emoji, and lose their links.
 */
export function tableAsList(source: string, lead: string): string {
  const lines = source.split(/\r?\n/).map((line) => line.slice(lead.length));
  const header = cellsOf(lines.slice(0, 2).join("\n"));
  if (!header) return source;

  const labelled = (cell: string, column: number): string => header[column] ? `${header[column]}: ${cell}` : cell;
  const rows = lines.slice(2).map(rowCells).filter((cells) => cells.some(Boolean));
  const records = rows.map((cells) =>
    cells.flatMap((cell, column) => {
      // A column that is empty all the way down still has its heading to show.
      if (!cell && (!header[column] || rows.some((row) => row[column]))) return [];
      return [column === 0 ? bold(labelled(cell, 0).trim()) : `- ${labelled(cell, column).trim()}`];
    })
  );
  const unused = header.slice(Math.max(0, ...rows.map(({ length }) => length))).filter(Boolean);
  return [...unused.length > 0 ? [bold(unused.join(" · "))] : [], ...records.flat()].map((line) => lead + line)
    .join("\n");
}

/** The header's cells, if GitHub's rules make this a table. */
function cellsOf(head: string): string[] | undefined {
  const [token] = new Lexer().blockTokens(head) as MarkedToken[];
  return token?.type === "table" ? token.header.map(({ text }) => tidy(text)) : undefined;
}

/** The lexer would drop the cells past the header's count. A pipe inside code or a spoiler is meant as text. */
function rowCells(line: string): string[] {
  const inner = line.trim().replace(/^\|/, "").replace(/(?<!\\)\|$/, "");
  const cells = `${inner}|`.matchAll(/((?:\\\||`[^`]*`|(?<=^|\s)\|\|[^|\s][^|]*\|\||[^|])*)\|/gy);
  return [...cells].map(([, cell = ""]) => tidy(cell.replaceAll("\\|", "|")));
}

function tidy(cell: string): string {
  return cell.replace(/<br ?\/?>/gi, " / ").trim();
}
