import { INLINE_CODE, mask, maskCode } from "./code.ts";

const ADDRESS = /https?:\/\/\S+/g;
/**
 * Matches an `@` that is not part of an email address or a path. The `@` may follow another name, as in "@sam/@kim".
 */
const NAME_START = String.raw`@(?:(?<![\p{sc=Latin}\d<\\/]@)|(?<=(?<![\w/])@[\p{L}\d._]{1,32}/@))`;
/** Rejects a match that is only the start of a longer name, such as "sam.lee" or "sam_2". */
const NAME_END = String.raw`(?![._-]*[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\p{M}\d])`;

/** A person or role to mention. */
export interface Mention {
  kind: "users" | "roles";
  id: string;
  /** The names that the text may use for this person or role after an `@`. */
  names: string[];
}

function tagOf({ kind, id }: Mention): string {
  return kind === "roles" ? `<@&${id}>` : `<@${id}>`;
}

/** Turns `@name` into Discord's tag, outside code and URLs. A name that two mentions share goes to the first. */
export function tagMentions(text: string, mentions: Mention[]): string {
  // Try the longest name first, so that "@Sam Lee" is not read as "@Sam".
  const named = mentions.flatMap((mention) => mention.names.map((name) => ({ name, tag: tagOf(mention) })))
    .sort((a, b) => b.name.length - a.name.length);
  if (named.length === 0) return text;
  const names = named.map(({ name }) => `(${RegExp.escape(name)})`).join("|");
  const pattern = new RegExp(`${NAME_START}(?:${names})${NAME_END}`, "giu");
  let [result, done] = ["", 0];
  for (const { index, 0: written, ...groups } of proseOf(text).matchAll(pattern)) {
    result += text.slice(done, index) + named.find((_, position) => groups[position + 1])?.tag;
    done = index + written.length;
  }
  return result + text.slice(done);
}

/** Whether the text has an `@name` that a reader would take for a mention. */
export function hasPlainMention(text: string): boolean {
  return new RegExp(`${NAME_START}(?!everyone|here)\\p{L}`, "u").test(proseOf(text));
}

/** Prepends the tags that the text lacks, since Discord pings only those who are tagged in the text. */
export function withEveryMention(text: string, mentions: Mention[]): string {
  const prose = proseOf(text).replaceAll("<@!", "<@");
  const missing = [...new Set(mentions.map(tagOf))].filter((tag) => !prose.includes(tag)).join(" ");
  if (!missing) return text;
  // A heading, list, quote or code block has to start its line.
  return `${missing}${/^\p{L}/u.test(text) ? " " : "\n"}${text}`.trimEnd();
}

function proseOf(text: string): string {
  return mask(ADDRESS, mask(INLINE_CODE, maskCode(text)));
}
