import type { Channel } from "../../gateway/protocol/channel.ts";

/**
 * Whether the owner's `words` name a channel, by ID or by `#name`. An ID inside a link to another site does not count,
 * since anyone might have handed the owner that link.
 */
export function howNamed(words: string, { id, name }: Pick<Channel, "id" | "name">): "id" | "name" | undefined {
  const withoutForeignLinks = words.replace(
    /https?:[^\s>)]+/g,
    (link) => /^https:\/\/(\w+\.)?discord\.com\/channels(\/\d+)+$/.test(link) ? link : "",
  );
  if (withoutForeignLinks.includes(id)) return "id";
  const written = name && new RegExp(`(?<![^\\s("'])#${RegExp.escape(name)}(?![\\p{L}\\p{N}_-])`, "iu");
  return written && written.test(withoutForeignLinks) ? "name" : undefined;
}

/** Whether `words` contain `word` as a whole word, in any case. */
export function hasWord(words: string, word: string): boolean {
  return new RegExp(`(?<![\\p{L}\\p{N}_])${RegExp.escape(word)}(?![\\p{L}\\p{N}_])`, "iu").test(words);
}

/** A negation, and up to three words after it. */
const NEGATION = String
  .raw`\b(?:no|not|never|without|avoid|skip|(?:do|did|does|should|must|need|wo|ca)n['’]?t)\s+(?:\w+\s+){0,3}`;
/** A clause that opens with a verb of saying, as a request to post does. "Tell me…" asks for an answer instead. */
const POST_REQUEST = new RegExp(
  String.raw`(?:^|[.,:;!?\n]|\b(?:and|then|please|you|nova|now|just|also)\s|#\S+\s|<#\d+>)\s*` +
    "(?:(?:re)?post|send|say|tell|thank|announce|reply|respond|answer|write|ask|share|put|drop|forward|message|ping|" +
    "tag|notify|remind|invite|greet|welcome|wish|congratulate|apologi[sz]e|let)" +
    String.raw`\b(?!\s+(?:me|us)\b)`,
  "i",
);
/** A whole message that only says where, as "yes, in #art" does. */
const DESTINATION = /^(?:(?:yes|no|ok|okay)[,.]? )?(?:in|to) (?:#[^\s?]+|<#\d+>)(?:,? (?:please|instead))?[.!]?$/i;

/** Whether the owner's `words` ask, in English, for something to be said. "What is new in #art?" does not. */
export function asksToPost(words: string): boolean {
  return POST_REQUEST.test(words) || DESTINATION.test(words.trim());
}

/** A verb that asks for a ping. "Mention that…" and the like are about something else. */
const PING = String.raw`\b(?:ping|tag|mention|notify)(?:s|g?ing)?\b(?!\s+(?:that|the|an?|how|what|my|our)\b)`;
/** A clause with such a verb. Group 1 is a negation or the "the" of a noun, and group 2 is whom to ping. */
const PING_CLAUSE = new RegExp(
  String.raw`(${NEGATION}|\bthe\s+)?${PING}([^.;!?\n]*?)(?=[.;!?\n]|\b(?:but|not|don['’]?t|without)\b|$)`,
  "giu",
);

/**
 * Whether the owner's `words` ask to ping a user. "@Sam", "ping Sam" and "thank Sam and tag her" do; "thank Sam" and
 * "thank @Sam, no pings" do not.
 */
export function asksToPing(words: string, userId: string, names: string[]): boolean {
  const namesUser = (text: string): boolean => [userId, ...names].some((name) => hasWord(text, name));
  const clauses = [...words.matchAll(PING_CLAUSE)].filter(([, , whom = ""]) =>
    namesUser(whom) || (namesUser(words) && /^\W*($|(him|her|them|both|anyone|anybody)\b)/i.test(whom))
  );
  if (clauses.length > 0) return clauses.every(([, negation]) => !negation);
  const withoutNegated = words.replace(new RegExp(`${NEGATION}<?@\\S+`, "giu"), "");
  return [userId, ...names].some((name) => hasWord(withoutNegated, `@${name}`));
}
