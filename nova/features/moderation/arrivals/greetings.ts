// The templates of welcomes and goodbyes.
import type { APIUser } from "discord-api-types/v10";
import { displayName } from "../../../../gateway/text/names.ts";
import { asCodeList } from "../../../api/wording.ts";
import { nameText } from "../records/wording.ts";

export type GreetingKind = "welcome" | "goodbye";

const KNOWN = ["user", "name", "server"];
/** One word in braces, as other bots write theirs too. A backslash before it keeps it as text. */
const PLACEHOLDER = /(?<![\\{])\{\{?\s*([\p{L}\p{N}_$][\p{L}\p{N}_.:$-]*)\s*\}\}?/gu;
const MAX_NAMED = 5;

export function fillGreeting(kind: GreetingKind, template: string, user: APIUser, serverName: string): string {
  const name = nameText(displayName(user));
  const values = new Map([
    // A mention of someone who has left shows as a number.
    ["user", kind === "welcome" ? `<@${user.id}>` : name],
    ["name", name],
    ["server", nameText(serverName)],
  ]);
  return template.replace(PLACEHOLDER, (whole, word: string) => values.get(word.toLowerCase()) ?? whole);
}

/** The first few placeholders that would be posted as they are written. */
export function unknownPlaceholders(template: string): string[] {
  const words = Array.from(template.matchAll(PLACEHOLDER), ([, word = ""]) => word);
  const unknown = words.filter((word) => !KNOWN.includes(word.toLowerCase())).map((word) => `{${word.slice(0, 40)}}`);
  return [...new Set(unknown)].slice(0, MAX_NAMED);
}

export function placeholderProblem(template: string): string | undefined {
  const unknown = unknownPlaceholders(template);
  if (unknown.length === 0) return undefined;
  return `Nova does not know ${asCodeList(unknown)}. ` +
    "Use `{user}` for a mention, `{name}` for the person's name, or `{server}`. A backslash before a brace keeps it.";
}
