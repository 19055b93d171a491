import { type $ZodRawIssue, type $ZodType, type output, safeParse, toDotPath } from "zod/v4/core";
import { UserError } from "./user_error.ts";

const MAX_PROBLEMS_SHOWN = 4;

/**
 * Checks what a person or a model wrote, be it a settings file or a tool's arguments.
 * The error names each wrong key and what it takes. It never repeats a value, which may be secret.
 */
export function validate<Schema extends $ZodType>(
  schema: Schema,
  input: unknown,
  source: string,
  lineOf?: (path: PropertyKey[]) => number | undefined,
): output<Schema> {
  const result = safeParse(schema, input, { error: explain });
  if (result.success) return result.data;

  // A misspelt key is usually why a required one is missing, so it goes first.
  const problems = result.error.issues
    .toSorted((a, b) => Number(b.code === "unrecognized_keys") - Number(a.code === "unrecognized_keys"))
    .map((issue, index) => {
      const { path, message } = issue;
      const unknown = issue.code === "unrecognized_keys" ? issue.keys.slice(0, 1) : [];
      const line = index < MAX_PROBLEMS_SHOWN && lineOf?.([...path, ...unknown]);
      return `${toDotPath(path).slice(0, 200)} ${message}${line ? ` (line ${line})` : ""}`.trim();
    });
  const more = problems.length > MAX_PROBLEMS_SHOWN ? `; and ${problems.length - MAX_PROBLEMS_SHOWN} more` : "";
  throw new UserError(`${source}: ${problems.slice(0, MAX_PROBLEMS_SHOWN).join("; ")}${more}.`);
}

const TYPE_NAMES: Record<string, string> = {
  array: "a list in [ ]",
  boolean: "true or false",
  int: "a whole number",
  number: "a number",
  object: "an object in { }",
  record: "an object in { }",
  string: "a string",
};

const UNITS: Record<string, string> = { string: " character(s)", array: " item(s)" };

function explain(issue: $ZodRawIssue): string {
  switch (issue.code) {
    case "invalid_type":
      if (issue.input === undefined) return "is required";
      if (issue.expected === "string" && typeof issue.input === "number") {
        return "must be a string: put it in quotes, because an ID written as a number loses its last digits";
      }
      if (issue.expected === "object" && issue.input === true) {
        const keys = knownKeys(issue.inst).join(", ");
        return `must be an object: write {} in place of true${keys && ` (its keys are ${keys})`}`;
      }
      return `must be ${TYPE_NAMES[issue.expected] ?? issue.expected}${
        /^(true|false|-?[\d.]+)$/.test(typeof issue.input === "string" ? issue.input : "") ? ", without quotes" : ""
      }`;
    case "unrecognized_keys":
      return explainUnknownKeys(issue.keys, knownKeys(issue.inst));
    case "invalid_value":
      return `must be ${issue.values.map((value) => JSON.stringify(value)).join(" or ")}`;
    case "invalid_key":
      return `is not a valid key: it ${issue.issues[0]?.message}`;
    case "too_big":
      return `must be at most ${issue.maximum}${UNITS[issue.origin] ?? ""}`;
    case "too_small":
      return `must be at least ${issue.minimum}${UNITS[issue.origin] ?? ""}`;
    default:
      return "is not valid";
  }
}

function knownKeys(schema: $ZodRawIssue["inst"]): string[] {
  const definition = schema?._zod.def;
  return definition && "shape" in definition ? Object.keys(definition.shape ?? {}) : [];
}

function explainUnknownKeys(unknown: string[], known: string[]): string {
  const stem = (key: string): string =>
    key.toLowerCase().replace(/[^a-z]/g, "").replace("server", "guild").replace(/(ids?|s)$/, "");
  const meantBy = (key: string): string | undefined =>
    known.find((candidate) => stem(candidate) === stem(key) || candidate.toLowerCase() === `mcp${key}`);
  const shown = unknown.slice(0, MAX_PROBLEMS_SHOWN).map((key) => {
    const meant = meantBy(key);
    return JSON.stringify(key.slice(0, 40)) + (meant ? ` (did you mean "${meant}"?)` : "");
  });
  const list = unknown.every(meantBy) ? "" : `; the keys here are ${known.join(", ") || "none"}`;
  return `unknown key ${shown.join(", ")}${list}`;
}
