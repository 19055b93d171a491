import { distance } from "fastest-levenshtein";
import { UserError } from "../../../../host/user_error.ts";
import { visibleText } from "../../../api/visible_text.ts";

/** With its library and its length, a name then fits the 100 characters of a suggestion. */
export const MAX_NAME_LENGTH = 60;

const QUOTED = /^(?:"([^"]*)"|'(.*)'|[“„](.*)[”“]|[‘](.*)[’]|«(.*)»|「(.*)」|`+([^`]*)`+|\*\*(.*)\*\*)$/;

/** A name as it is stored: one line, without the quotes that were typed around it. */
export function tidyName(typed: string): string {
  const line = visibleText(typed.toWellFormed()).normalize().replace(/[\s\p{Cc}]+/gu, " ").trim();
  return (QUOTED.exec(line)?.slice(1).find((inside) => inside !== undefined) ?? line).trim();
}

/** The same, or else a `UserError` that says what is wrong with it. */
export function readName(typed: string): string {
  const name = tidyName(typed);
  if (!/[\p{L}\p{N}\p{S}\p{P}]/u.test(name)) throw new UserError("A song needs a name.");
  if (name.length > MAX_NAME_LENGTH) {
    throw new UserError(`A song's name can have up to ${MAX_NAME_LENGTH} characters, and that has ${name.length}.`);
  }
  return name;
}

/** The words of a name, without case, accents or punctuation. A name with no letter or digit is its own word. */
function wordsOf(name: string): string[] {
  const plain = tidyName(name).normalize("NFKD").replace(/[\u0300-\u036f\ufe0f'’]/g, "").normalize().toLowerCase()
    .replaceAll("&", " and ").replaceAll("ß", "ss");
  return plain.match(/[\p{L}\p{N}\p{M}]+/gu) ?? (plain ? [plain] : []);
}

const keyOf = (name: string): string => wordsOf(name).join("");

/** Whether nobody could tell two names apart by typing or saying them. */
export const isSameName = (one: string, other: string): boolean => keyOf(one) === keyOf(other);

/** The rest of a sentence that has the whole of a name in it, in plain words. Undefined if it has not. */
export function besidesName(sentence: string, name: string): string | undefined {
  const own = wordsOf(name).join(" ");
  const [said, sought] = /[a-z\d]/.test(own)
    ? [` ${wordsOf(sentence).join(" ")} `, ` ${own} `]
    : [`${wordsOf(sentence).join(" ")} ${sentence.replace(/[\p{L}\p{N}\ufe0f]/gu, "")}`, own];
  return said.includes(sought) ? said.replace(sought, " ") : undefined;
}

/** The name itself if it is free, or else with the first number that makes it so. */
export function freeName(name: string, taken: string[]): string {
  for (let number = 1;; number++) {
    const suffix = number === 1 ? "" : ` ${number}`;
    const numbered = name.slice(0, MAX_NAME_LENGTH - suffix.length).toWellFormed().trimEnd() + suffix;
    if (!taken.some((other) => isSameName(other, numbered))) return numbered;
  }
}

const FILLERS = new Set(["the", "a", "my", "our", "song", "track", "clip", "one", "called", "named", "please", "mp3"]);

export interface NameMatch<Item> {
  /** Several if the words fit them equally well, and none if they fit nothing. */
  found: Item[];
  /** Whether the words are the whole name, and not a part or a misspelling of it. */
  isExact: boolean;
}

/** Finds what typed or spoken words name: by the whole name, or else by some of its words, or else as a typo. */
export function matchName<Item extends { name: string }>(typed: string, items: Item[]): NameMatch<Item> {
  const all = wordsOf(typed.slice(0, 4 * MAX_NAME_LENGTH));
  const key = all.join("");
  if (!key) return { found: [], isExact: false };
  const exact = items.filter(({ name }) => keyOf(name) === key);
  if (exact.length > 0) return { found: exact, isExact: true };

  const withoutFillers = (words: string[]): string[] => words.filter((word) => !FILLERS.has(word));
  const words = withoutFillers(all);
  const core = words.join("");
  const digitsOf = (text: string): string => text.replace(/\D/g, "");
  const tests: ((own: string[]) => boolean)[] = [
    (own) => own.join("") === core,
    (own) => words.every((word) => own.includes(word)),
    (own) => words.every((word) => own.some((one) => one.startsWith(word))),
    // Chinese and Japanese have no spaces to find a word by.
    (own) => (core.length > 3 || /[^\p{ASCII}]/u.test(core)) && own.join("").includes(core),
    // "Take 2" is no typo of "Take 3".
    (own) => digitsOf(core) === digitsOf(own.join("")) && distance(core, own.join("")) <= Math.floor(core.length / 4),
  ];
  for (const test of core ? tests : []) {
    const found = items.filter(({ name }) => test(withoutFillers(wordsOf(name))));
    if (found.length > 0) return { found, isExact: false };
  }
  return { found: [], isExact: false };
}

/** For autocomplete: those whose names have what has been typed so far, or else the nearest. */
export function completeName<Item extends { name: string }>(typed: string, items: Item[]): Item[] {
  const key = keyOf(typed);
  const having = items.filter(({ name }) => keyOf(name).includes(key));
  return having.length > 0 ? having : matchName(typed, items).found;
}
