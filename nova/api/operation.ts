import { UserError } from "../../host/user_error.ts";
import { parseUserJson } from "../../host/user_files.ts";
import { MAX_JSON_LENGTH } from "../../mcp/input/arguments.ts";
import type { CommandCall } from "./command.ts";
import { asCodeList } from "./wording.ts";

const MIN_ID_LENGTH = 4;

/** What a command that manages a list, such as `nova reminder`, was asked to do. */
export interface Operation<Name extends string> {
  /** The operation's name. Undefined if none was given. */
  operation?: Name;
  id?: string;
  configuration?: Record<string, unknown>;
}

/**
 * Parses an operation such as `add {…}` or `remove <id>`, from typed text or from a slash command's or the MCP tool's
 * fields.
 */
export function readOperation<Name extends string>({ value, fields }: CommandCall, names: Name[]): Operation<Name> {
  const [, word, rest = ""] = /^(?:([a-z]+)(?![\w-]))?\s*([^]*)$/i.exec(value) ?? [];
  const asked = `${fields.operation ?? word ?? ""}`.toLowerCase();
  const operation = names.find((name) => name === asked.replace(/^(cancel|delete)$/, "stop"));
  if (asked && !operation) throw new UserError(`The operation must be one of ${asCodeList(names)}.`);
  const [, before = "", json] = /^((?:[^{[`]|`[\w-]+`)*)([^]+)?$/.exec(rest) ?? [];
  const written = fields.configuration ?? json;
  const configuration = written === undefined ? undefined : readObject(written);
  const id = fields.id ?? configuration?.id ?? before.replace(/\bplease\b|[^\w\s-]/gi, "");
  if (typeof id === "object") throw new UserError('The id must be a text, such as "a1b2".');
  return { operation, id: `${id}`.trim().toLowerCase() || undefined, configuration };
}

/** Parses a JSON object as it is typed in Discord, which is often inside a code block. */
export function readObject(written: unknown): Record<string, unknown> {
  if ((typeof written === "string" ? written : JSON.stringify(written)).length > MAX_JSON_LENGTH) {
    throw new UserError(`That JSON is longer than ${MAX_JSON_LENGTH} characters.`);
  }
  const value = typeof written === "string"
    ? parseUserJson(written.trim().replace(/^`+(?!`)(?:jsonc?\b)?([^]*[^`])`+$/, "$1"), "That")
    : written;
  if (!value || typeof value !== "object" || Array.isArray(value)) throw new UserError("The JSON must be one { }.");
  return { ...value };
}

/**
 * The one item whose ID starts with `id`. Throws if there is none or several. `listCommand` is the command that lists
 * them.
 */
export function findById<Item extends { id: string }>(
  items: Item[],
  id: string | undefined,
  listCommand: string,
): Item {
  const [found, another] = items.filter((item) =>
    id && id.length >= MIN_ID_LENGTH && item.id.toLowerCase().startsWith(id)
  );
  if (found && !another) return found;
  if (another) throw new UserError("More than one ID starts like that. Give more of it.");
  if (id && id.length < MIN_ID_LENGTH) throw new UserError(`Give at least ${MIN_ID_LENGTH} characters of the ID.`);
  throw new UserError(`${id ? "There is none with that ID" : "That needs an ID"}. \`nova ${listCommand}\` lists them.`);
}

/** The start of a UUID: long enough to tell it from the others, and short enough to type on a phone. */
export function shortId({ id }: { id: string }): string {
  return id.slice(0, 8);
}
