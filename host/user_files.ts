import { parse, type ParseError, printParseErrorCode } from "jsonc-parser";
import { resolve } from "node:path";
import { messageOf, UserError } from "./user_error.ts";

const MAX_FILE_BYTES = 1024 * 1024;

/** Reads a file that a person wrote. Gives `undefined` when there is none. */
export function readUserFile(path: string): string | undefined {
  let bytes: Uint8Array;
  try {
    if (Deno.statSync(path).size > MAX_FILE_BYTES) throw new Error("it is larger than 1 MiB");
    bytes = Deno.readFileSync(path);
  } catch (cause) {
    if (cause instanceof Deno.errors.NotFound) return undefined;
    throw new UserError(`Cannot read ${path}: ${messageOf(cause)}`, { cause });
  }
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes).replace(/\r\n?/g, "\n");
  } catch (cause) {
    throw new UserError(`${path} is not UTF-8 text. Save it again with the encoding UTF-8.`, { cause });
  }
}

/** Reads the file that a variable names, which therefore has to exist. */
export function readNamedFile(path: string, variable: string): string {
  const text = readUserFile(path);
  if (text === undefined) {
    throw new UserError(`${variable} names ${resolve(path)}, which does not exist. Correct or unset it.`);
  }
  return text;
}

/** Parses JSON with comments and trailing commas. An error gives the place but never the text, which may be secret. */
export function parseUserJson(text: string, source: string): unknown {
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (!first) return value;

  const lines = text.slice(0, first.offset).split(/\r\n?|\n/);
  const code = printParseErrorCode(first.error);
  const problem = code.replace(/\B[A-Z]/g, " $&").toLowerCase();
  const fix = code === "InvalidEscapeCharacter" || code === "InvalidUnicode"
    ? "Write each backslash twice, or use forward slashes."
    : text.startsWith("```", first.offset)
    ? "Remove the lines of backticks around it."
    : /[{[:,]\s*[“”„‘’]|[“”‘’]\s*[}\]:,]/.test(text)
    ? 'It has curly quotes, as phones type them. Use straight double quotes (").'
    : code === "InvalidSymbol"
    ? 'Put keys and text in straight double quotes (").'
    : "Check the commas, quotes and brackets there.";
  const column = (lines.at(-1)?.length ?? 0) + 1;
  throw new UserError(`${source} is not valid JSON at line ${lines.length}, column ${column}: ${problem}. ${fix}`);
}
