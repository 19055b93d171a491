import { UserError } from "../../host/user_error.ts";
import { parseUserJson } from "../../host/user_files.ts";
import { MAX_JSON_LENGTH } from "../../mcp/input/arguments.ts";
import type { CommandCall } from "./command.ts";
import { inCode } from "./nearest.ts";

const MIN_ID_LENGTH = 4;

export interface Operation<Name extends string> {
  /** Undefined if none was named. */
  operation?: Name;
  id?: string;
  configuration?: Record<string, unknown>;
}

/** `add {…}` or `remove <id>`, whether typed or given as a slash command's or the MCP tool's fields. */
export function readOperation<Name extends string>({ value, fields }: CommandCall, names: Name[]): Operation<Name> {
  const [, word, rest = ""] = /^(?:([a-z]+)(?![\w-]))?\s*([^]*)$/i.exec(value) ?? [];
  const asked = `${fields.operation ?? word ?? ""}`.toLowerCase();
  const operation = names.find((name) => name === asked.replace(/^(cancel|delete)$/, "stop"));
  if (asked && !operation) throw new UserError(`The operation must be one of ${inCode(names)}.`);
  const [, before = "", json] = /^((?:[^{[`]|`[\w-]+`)*)([^]+)?$/.exec(rest) ?? [];
  const written = fields.configuration ?? json;
  const configuration = written === undefined ? undefined : readObject(written);
  const id = fields.id ?? configuration?.id ?? before.replace(/\bplease\b|[^\w\s-]/gi, "");
  return { operation, id: `${id}`.trim().toLowerCase() || undefined, configuration };
}

/** JSON as it is typed in Discord, which is often in a code block. */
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

/** The one thing whose ID starts like this. */
export function findById<Thing extends { id: string }>(things: Thing[], id: string | undefined, what: string): Thing {
  const [found, another] = things.filter((thing) =>
    id && id.length >= MIN_ID_LENGTH && thing.id.toLowerCase().startsWith(id)
  );
  if (found && !another) return found;
  if (another) throw new UserError("More than one ID starts like that. Give more of it.");
  if (id && id.length < MIN_ID_LENGTH) throw new UserError(`Give at least ${MIN_ID_LENGTH} characters of the ID.`);
  throw new UserError(`${id ? "There is none with that ID" : "That needs an ID"}. \`nova ${what}\` lists them.`);
}

/** Enough of a UUID to tell it from the others, and to type on a phone. */
export function shortId({ id }: { id: string }): string {
  return id.slice(0, 8);
}
