import { findNodeAtLocation, parse, type ParseErrorCode, parseTree, printParseErrorCode, visit } from "jsonc-parser";
import { concat } from "./bytes.ts";
import { resolve } from "./path.ts";
import { messageOf, UserError } from "./user_error.ts";

export const MAX_FILE_BYTES = 1024 * 1024;
export const MAX_JSON_DEPTH = 64;

/** Reads a small UTF-8 file that a person wrote. Returns undefined if it does not exist. */
export function readUserFile(path: string, maxBytes = MAX_FILE_BYTES): string | undefined {
  let bytes: Uint8Array;
  try {
    bytes = readSmallFile(path, maxBytes);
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

/**
 * Reads up to `maxBytes`, counting as it goes, since a pipe, such as a password manager's, has no size
 * beforehand.
 */
function readSmallFile(path: string, maxBytes: number): Uint8Array {
  using file = Deno.openSync(path);
  const chunks: Uint8Array[] = [];
  const buffer = new Uint8Array(16 * 1024);
  for (let size = 0, count; (count = file.readSync(buffer)) !== null;) {
    if ((size += count) > maxBytes) throw new Error(`it is larger than ${maxBytes / 2 ** 20} MiB`);
    chunks.push(buffer.slice(0, count));
  }
  return concat(chunks);
}

/** Reads the file that a variable names. Throws if it does not exist. */
export function readNamedFile(path: string, variable: string): string {
  const text = readUserFile(path);
  if (text === undefined) {
    throw new UserError(`${variable} names ${resolve(path)}, which does not exist. Correct or unset it.`);
  }
  return text;
}

/** Parses JSON with comments and trailing commas. An error gives the place but never the text, which may be secret. */
export function parseUserJson(text: string, source: string): unknown {
  const options = { allowTrailingComma: true, allowEmptyContent: true };
  let depth = 0;
  const enter = (): void => {
    if (++depth > MAX_JSON_DEPTH) throw new UserError(`${source} is nested more than ${MAX_JSON_DEPTH} levels deep.`);
  };
  const leave = (): void => void depth--;
  // A first pass stops at the first error or at too deep a nesting. `parse` alone goes on past errors, and recurses
  // until the stack overflows.
  visit(text, {
    onObjectBegin: enter,
    onArrayBegin: enter,
    onObjectEnd: leave,
    onArrayEnd: leave,
    onError(error, offset) {
      throw syntaxError(text, source, error, offset);
    },
  }, options);
  return parse(text, [], options);
}

/** The line of a value in valid JSON or, if it is missing, of the nearest value that would hold it. */
export function lineOf(text: string, path: PropertyKey[]): number | undefined {
  const root = parseTree(text, [], { allowTrailingComma: true });
  const steps = path.filter((step) => typeof step !== "symbol");
  const node = root && steps.map((_, index) => findNodeAtLocation(root, steps.slice(0, index + 1))).findLast(Boolean);
  return node && text.slice(0, node.offset).split("\n").length;
}

function syntaxError(text: string, source: string, error: ParseErrorCode, offset: number): UserError {
  const lines = text.slice(0, offset).split(/\r\n?|\n/);
  const code = printParseErrorCode(error);
  const problem = code.replace(/\B[A-Z]/g, " $&").toLowerCase();
  const column = (lines.at(-1)?.length ?? 0) + 1;
  const fix = suggestFix(code, text, offset);
  return new UserError(`${source} is not valid JSON at line ${lines.length}, column ${column}: ${problem}. ${fix}`);
}

function suggestFix(code: string, text: string, offset: number): string {
  if (code === "InvalidEscapeCharacter" || code === "InvalidUnicode") {
    return "Write each backslash twice, or use forward slashes.";
  }
  if (text.startsWith("```", offset)) return "Remove the lines of backticks around it.";
  if (/[{[:,]\s*[“”„‘’]|[“”‘’]\s*[}\]:,]/.test(text)) {
    return 'It has curly quotes, as phones type them. Use straight double quotes (").';
  }
  if (code === "InvalidSymbol") return 'Put keys and text in straight double quotes (").';
  return "Check the commas, quotes and brackets there.";
}
