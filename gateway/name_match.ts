import { UserError } from "../host/user_error.ts";
import { isId } from "./snowflake.ts";

const MAX_CANDIDATES_SHOWN = 20;

export function sameName(a: string | null | undefined, b: string): boolean {
  const fold = (name: string): string => name.normalize("NFC").trim().toLowerCase();
  return typeof a === "string" && fold(a) === fold(b);
}

export function listCandidates(candidates: string[]): string {
  const more = candidates.length - MAX_CANDIDATES_SHOWN;
  return candidates.slice(0, MAX_CANDIDATES_SHOWN).join("; ") + (more > 0 ? `; and ${more} more` : "");
}

/** The one match of a name. Several are listed, never guessed between. */
export function onlyMatch<Match>(
  matches: Match[],
  asked: string,
  label: (match: Match) => string,
  none: string,
): Match {
  const [match, another] = matches;
  if (match === undefined) throw new UserError(`There is no ${asked}. ${none}`);
  if (another === undefined) return match;
  throw new UserError(`More than one ${asked} exists. Give the ID of one: ${listCandidates(matches.map(label))}.`);
}

/** The ID in a bare ID or in a mention with this sigil. */
export function idIn(reference: string, sigil: string): string | undefined {
  const id = new RegExp(`^<${sigil}(\\d+)>$`).exec(reference)?.[1] ?? reference;
  return isId(id) ? id : undefined;
}

/** The sigil is optional, and may also be part of the name, as in a post called "#1042 cannot log in". */
export function hasName({ name }: { name?: string | null }, reference: string, sigil: string): boolean {
  return sameName(name, reference) || (reference.startsWith(sigil) && sameName(name, reference.slice(1)));
}
