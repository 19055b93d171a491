import type { Channel } from "../../gateway/protocol/channel.ts";

/** Not inside some other link, which anyone might have handed to the owner. */
export function howNamed(words: string, { id, name }: Pick<Channel, "id" | "name">): "id" | "name" | undefined {
  const own = words.replace(
    /https?:[^\s>)]+/g,
    (link) => /^https:\/\/(\w+\.)?discord\.com\/channels(\/\d+)+$/.test(link) ? link : "",
  );
  if (own.includes(id)) return "id";
  const written = name && new RegExp(`(?<![^\\s("'])#${RegExp.escape(name)}(?![\\p{L}\\p{N}_-])`, "iu");
  return written && written.test(own) ? "name" : undefined;
}

export function hasWord(words: string, word: string): boolean {
  return new RegExp(`(?<![\\p{L}\\p{N}_])${RegExp.escape(word)}(?![\\p{L}\\p{N}_])`, "iu").test(words);
}

const DENIAL = String
  .raw`\b(?:no|not|never|without|avoid|skip|(?:do|did|does|should|must|need|wo|ca)n['’]?t)\s+(?:\w+\s+){0,3}`;
/** "The mention" is a noun, and "mention that…" is about something else. */
const PING = String.raw`\b(?:ping|tag|mention|notify)(?:s|g?ing)?\b(?!\s+(?:that|the|an?|how|what|my|our)\b)`;
const PING_CLAUSE = new RegExp(
  String.raw`(${DENIAL}|\bthe\s+)?${PING}([^.;!?\n]*?)(?=[.;!?\n]|\b(?:but|not|don['’]?t|without)\b|$)`,
  "giu",
);

/** "@Sam", "ping Sam" and "thank Sam and tag her" do. "thank Sam" and "thank @Sam, no pings" do not. */
export function asksToPing(words: string, userId: string, names: string[]): boolean {
  const isIn = (text: string): boolean => [userId, ...names].some((name) => hasWord(text, name));
  const clauses = [...words.matchAll(PING_CLAUSE)].filter(([, , whom = ""]) =>
    isIn(whom) || (isIn(words) && /^\W*($|(him|her|them|both|anyone|anybody)\b)/i.test(whom))
  );
  if (clauses.length > 0) return clauses.every(([, denial]) => !denial);
  const undenied = words.replace(new RegExp(`${DENIAL}<?@\\S+`, "giu"), "");
  return [userId, ...names].some((name) => hasWord(undenied, `@${name}`));
}
