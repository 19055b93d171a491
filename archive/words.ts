import type { APIMessage } from "discord-api-types/v10";
import { flatten, mediaOf } from "../gateway/text/components.ts";
import { forwardedBodies, type MessageContent } from "../gateway/text/message_text.ts";
import { tokenise } from "./ranking/tokens.ts";

const TERM = /(?<=^|\s)(-?)["“”„]([^"“”]*)["“”]?(\*?)|(-?)(\S+)/g;

/** The tokens of all that people wrote in a message, without the labels that a transcript adds. */
export function wordsOf(message: APIMessage): string {
  if (isOnlyText(message)) return tokenise(message.content);
  return tokenise([message, ...forwardedBodies(message)].flatMap(textsOf).join("\n"));
}

function isOnlyText({ embeds, components, attachments, sticker_items, poll, message_snapshots }: APIMessage): boolean {
  return !(embeds.length || components?.length || attachments.length || sticker_items?.length || poll ||
    message_snapshots);
}

function textsOf({ content, embeds, components, attachments, sticker_items = [], poll }: MessageContent): unknown[] {
  return [
    content,
    ...embeds.flatMap(({ author, title, description, fields = [], footer }) => [
      ...[author?.name, title, description],
      ...fields.flatMap(({ name, value }) => [name, value]),
      footer?.text,
    ]),
    ...flatten(components).flatMap((one) => [
      ...[one.content, one.label, one.placeholder, one.name],
      ...one.options?.flatMap(({ label, description }) => [label, description]) ?? [],
      ...mediaOf(one).map(({ description }) => description),
    ]),
    ...attachments.flatMap(({ filename, title, description }) => [filename, title, description]),
    ...sticker_items.map(({ name }) => name),
    ...poll ? [poll.question.text, ...poll.answers.map(({ poll_media }) => poll_media.text)] : [],
  ];
}

/** One word or phrase of a search query. */
export interface QueryTerm {
  /** The term's tokens, which hold nothing that FTS5 would read as syntax. */
  tokens: string;
  written: string;
  isPhrase: boolean;
  isPrefix: boolean;
  isExcluded: boolean;
}

/** Parses a query with `"a phrase"`, `prefix*` and `-excluded`. Everything else is a plain word, even AND and OR. */
export function readQuery(query: string): QueryTerm[] {
  return Array.from(query.matchAll(TERM), ([, notPhrase, phrase, star, notWord, word = ""]) => ({
    tokens: tokenise(phrase ?? word),
    written: phrase ?? word,
    isPhrase: phrase !== undefined,
    isPrefix: Boolean(star) || word.endsWith("*") && !word.startsWith("*"),
    // "--force" and "-5" are search terms, not exclusions.
    isExcluded: Boolean(notPhrase) || Boolean(notWord) && !/^[-\d]/.test(word),
  })).filter(({ tokens }) => tokens);
}

/** Whether a message that is not in the index would match these terms. */
export function matchesTerms(message: APIMessage, terms: QueryTerm[]): boolean {
  const words = ` ${wordsOf(message)} `;
  return terms.every(({ tokens, isPrefix, isExcluded }) =>
    words.includes(` ${tokens}${isPrefix ? "" : " "}`) !== isExcluded
  );
}
