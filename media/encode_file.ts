const TABLE_NAME = /\.(csv|tsv|tab)[.\s]*$/i;
/** What makes a spreadsheet take a cell for a formula. East Asian versions of Excel also take the full-width signs. */
const FORMULA_SIGN = "[-+=@－＋＝＠]";
const NEGATIVE_NUMBER = String.raw`-\p{Sc}?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)? ?[%\p{Sc}]?`;
/** Where the decimal sign is a comma, `-1,5+SUM(A1)` is one formula, and not a number and a text. */
const GOES_ON_AS_CALL = String.raw`[,\t]\d* *[-+*\/&^=<>%][^;\r\n]{0,500}?(?:\||\w\()`;

export interface EncodedFile {
  data: Uint8Array;
  /** How the bytes differ from the text, in words for its writer. */
  note?: string;
}

/** A text file that a model wrote. A CSV or TSV file is made safe to open in a spreadsheet. */
export function encodeFile(name: string, text: string): EncodedFile {
  if (!TABLE_NAME.test(name)) return { data: new TextEncoder().encode(text) };
  const written = text.replace(/^\ufeff+/, "");
  const table = keepCellsText(written);
  const changedCells = table.length - written.length;
  // Without a byte-order mark, Excel reads the file in the system's legacy encoding.
  const mark = /\P{ASCII}/u.test(text) ? "\ufeff" : "";
  const note = [
    changedCells > 0 && `In ${name}, ${changedCells} cell(s) got a leading apostrophe, or they would run as formulas.`,
    mark && written === text && `${name} got a byte-order mark, so that Excel reads it as UTF-8.`,
  ].filter(Boolean).join(" ");
  return { data: new TextEncoder().encode(mark + table), note: note || undefined };
}

/**
 * Puts an apostrophe before each cell that would be a formula, and changes nothing else. The text is not parsed as a
 * table, because the reader's spreadsheet chooses the delimiter: split at semicolons, a comma-separated file has other
 * cells, and its quotes protect nothing. So a cell may start after any delimiter or line break.
 */
export function keepCellsText(table: string): string {
  const declared = /^"?sep=(.)"?\r?\n/iu.exec(table)?.[1] ?? "";
  const delimiter = String.raw`[,;|\t\r\n${RegExp.escape(declared)}]`;
  const [start, end] = [`(?<=^|${delimiter})`, `"? *(?:$|${delimiter})`];
  const harmless = `(?:-|${NEGATIVE_NUMBER}(?!${GOES_ON_AS_CALL}))${end}`;
  // Some spreadsheets trim a cell first, but those take only "=" for a formula.
  // It looks back from each sign, since looking ahead from each delimiter takes quadratic time when that is a space.
  const formula = new RegExp(`(?=${FORMULA_SIGN})(?<=${start}"*)(?!${harmless})|(?==)(?<=${start}[ "]*)`, "gu");
  const quotedCell = new RegExp(`${start}"[^"]*(?:""[^"]*)*"`, "gu");
  return table.replace(quotedCell, (cell) => cell.replace(/^"(?=[\t\r])/, `"'`)).replace(formula, "'");
}

/** Rows as a CSV file for a spreadsheet, in which no cell runs as a formula. An undefined cell is empty. */
export function csvOf(rows: (string | number | undefined)[][]): string {
  const quote = (cell: string | number = ""): string =>
    typeof cell === "number" || cell === "" ? `${cell}` : `"${cell.replaceAll('"', '""')}"`;
  // Without a byte-order mark, Excel reads the file in the system's legacy encoding.
  return `\ufeff${keepCellsText(rows.map((cells) => `${cells.map(quote).join(",")}\r\n`).join(""))}`;
}
