import { plainText } from "../../../api/plain_text.ts";
import { timestampTag } from "../../../api/timestamp_tag.ts";
import { joinLines } from "../../../api/wording.ts";
import { linkOf, requestOf } from "../log/entry.ts";
import { excerpt } from "./excerpt.ts";
import type { Recalled } from "./passages.ts";

const MAX_TOKENS_EACH = 35;
const MAX_LENGTH_EACH = 260;

/** What a person is shown of something that was found: its date and link, and the words that match, as plain text. */
export function describeFound(found: Recalled, question: string, personId: string): string {
  // A backslash after the colon keeps Discord from making a link of what a model may have made up.
  const cut = (text: string): string =>
    plainText(excerpt(text, question, MAX_TOKENS_EACH), MAX_LENGTH_EACH).replaceAll("://", ":\\//");
  const date = (at?: number): string | undefined => at ? timestampTag(at, "D") : undefined;
  if ("note" in found) {
    const { at, link, text } = found.note;
    return `${["Note", date(at), link].filter(Boolean).join(" · ")}\n> ${cut(text)}`;
  }
  const { entry } = found;
  const asker = entry.personId === personId ? "You" : plainText(entry.personName);
  return joinLines(
    `${date(entry.at)} · ${linkOf(entry)}`,
    `> **${asker}:** ${cut(requestOf(entry))}`,
    entry.answer && `> **Nova:** ${cut(entry.answer)}`,
  );
}
