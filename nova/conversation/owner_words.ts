import type { Channel } from "../../gateway/channel.ts";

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

const PING_CLAUSE =
  /(\b(?:no|not|never|without|don['’]?t)\s+(?:\w+\s+){0,2})?\b(?:ping|tag|mention|notify)(?:s|g?ing)?\b([^.;!?\n]*?)(?=[.;!?\n]|\b(?:but|not|don['’]?t|without)\b|$)/giu;

/** "@Sam", "ping Sam" and "thank Sam and tag her" do. "thank Sam" and "thank @Sam, no pings" do not. */
export function asksToPing(words: string, userId: string, names: string[]): boolean {
  const isIn = (text: string): boolean => [userId, ...names].some((name) => hasWord(text, name));
  const clauses = [...words.matchAll(PING_CLAUSE)].filter(([, , whom = ""]) =>
    isIn(whom) || (isIn(words) && /^\W*($|(him|her|them|both|anyone|anybody)\b)/i.test(whom))
  );
  if (clauses.length > 0) return clauses.every(([, denial]) => !denial);
  return [userId, ...names].some((name) => hasWord(words, `@${name}`));
}
