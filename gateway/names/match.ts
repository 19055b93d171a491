import { distance } from "fastest-levenshtein";
import { UserError } from "../../host/user_error.ts";
import { isId } from "../protocol/snowflake.ts";
import { containsName, sameBareName, withoutDecoration } from "./decoration.ts";

const MAX_CANDIDATES_SHOWN = 20;
const MAX_NEAR_MATCHES = 5;

interface Named {
  name?: string | null;
}

export function sameName(a: string | null | undefined, b: string): boolean {
  const fold = (name: string): string => name.normalize("NFC").trim().toLowerCase();
  return typeof a === "string" && fold(a) === fold(b);
}

export function listCandidates(candidates: string[]): string {
  const more = candidates.length - MAX_CANDIDATES_SHOWN;
  return candidates.slice(0, MAX_CANDIDATES_SHOWN).join("; ") + (more > 0 ? `; and ${more} more` : "");
}

/** Returns the single match. Throws if there is none, or lists the candidates if there are several. */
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

/** Extracts the ID from a bare ID or from a mention with this sigil, with or without its angle brackets. */
export function idIn(reference: string, sigil: string): string | undefined {
  const [, bracketed, bare] = new RegExp(`^(?:<${sigil}(\\d+)>|${sigil}(\\d+))$`).exec(reference) ?? [];
  const id = bracketed ?? bare ?? reference;
  return isId(id) ? id : undefined;
}

/** Whether an item has this name. The sigil is optional, and may be part of the name, as in "#1042 cannot log in". */
export function hasName({ name }: Named, reference: string, sigil: string): boolean {
  return sameName(name, reference) || (reference.startsWith(sigil) && sameName(name, reference.slice(1)));
}

/** The items with exactly this name or, if there are none, those whose name differs from it only in decoration. */
export function allNamed<Item extends Named>(items: Item[], reference: string, sigil = ""): Item[] {
  const exact = items.filter((item) => hasName(item, reference, sigil));
  return exact.length > 0 ? exact : items.filter(({ name }) => sameBareName(name ?? "", reference));
}

/** The edit distance between two names, if it is small enough to be a typing mistake. */
export function typoDistance(name: string, typed: string): number | undefined {
  const [known, wanted] = [withoutDecoration(name), withoutDecoration(typed)];
  const allowed = wanted.length < 3 ? 0 : wanted.length < 5 ? 1 : wanted.length < 12 ? 2 : 3;
  const edits = distance(known, wanted);
  return wanted && edits <= allowed ? edits : undefined;
}

/** Returns "Did you mean …?" with the items whose name was perhaps mistyped or cut short, or "" if there are none. */
export function offerNearMatches<Item>(
  items: Item[],
  typed: string,
  namesOf: (item: Item) => (string | null | undefined)[],
  label: (item: Item) => string,
): string {
  // Typing mistakes come first, then the shortest names that contain what was typed.
  const rank = (name: string | null | undefined): number =>
    !name ? Infinity : typoDistance(name, typed) ?? (containsName(name, typed) ? 100 + name.length : Infinity);
  const near = items.map((item) => ({ item, rank: Math.min(...namesOf(item).map(rank)) }))
    .filter(({ rank }) => rank < Infinity).sort((a, b) => a.rank - b.rank).slice(0, MAX_NEAR_MATCHES);
  return near.length > 0 ? `Did you mean ${near.map(({ item }) => label(item)).join(" or ")}? ` : "";
}
