/** A pattern source for "please", "thanks" and their short forms. */
export const POLITE_WORDS =
  "please|pls|plz|(?:many )?thanks(?: a lot| so much)?|thank (?:you|u)(?: (?:so|very) much)?|thx|ty|tysm";
/** After a word such as "say", "thanks" is what the sentence is about. */
const WORD = String.raw`(?<!\b(?:say|saying|to|a|the)\s+)(?<=[\s,.!…])(?:${POLITE_WORDS})\b`;
const EMOJI = String.raw`[\p{Extended_Pictographic}\p{Emoji_Modifier}\u200d\ufe0f]|<a?:\w+:\d+>|(?<=\s)[:;]-?\)`;
/** The full stop before it goes too, unless that is the one of "p.m.". */
const ENDING = new RegExp(String.raw`(?:(?<!\.m)[.!…]+)?[\s,]*(?:(?:${WORD}|${EMOJI})[\s,.!…]*)+$`, "iu");
/** Only the end of a text is searched, so that a long one takes no longer. */
const SEARCHED_LENGTH = 80;

/** A text without the "pls", "thanks" or emoji at its end. A text that is nothing else stays as it is. */
export function withoutPoliteEnding(text: string): string {
  const [ending = ""] = ENDING.exec(text.slice(-SEARCHED_LENGTH)) ?? [];
  return text.slice(0, text.length - ending.length) || text;
}
