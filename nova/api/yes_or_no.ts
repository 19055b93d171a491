const MAX_LENGTH = 60;
const POLITE = /\b(?:please|pls|plz|thanks|thank you|thx|ty)\b|🙏/gu;
const YES = phrasesOf(
  "y|yes+|yep|yup|yeah?|ya|ok(?:ay)?|sure|alright|approved?|confirm(?:ed)?|lgtm|go(?: ahead| for it)?|" +
    "(?:do|send|post|run|save|approve) (?:it|that)|(?:sounds|looks) good|of course|👍|👌|✅",
);
const NO = phrasesOf(
  "n|no+|nope|nah|not now|never ?mind|nvm|(?:cancel|decline|reject|drop|skip)(?: it| that)?|" +
    "(?:don['’]?t|do not)(?: (?:do|send|post|run|save)(?: it| that)?)?|👎|❌",
);

/**
 * Reads a message that says only yes, or only no. Anything more, such as "yes, but at six", "ok?" or "no, do it",
 * gives undefined.
 */
export function yesOrNo(text: string): "yes" | "no" | undefined {
  if (text.length > MAX_LENGTH) return undefined;
  const words = text.toLowerCase().replace(/\bplease do\b(?! )/, "yes").replace(POLITE, " ")
    .replace(/[\p{Emoji_Modifier}\ufe0f]/gu, "").replace(/\p{Extended_Pictographic}/gu, " $& ")
    .replace(/[\s,.!]+/g, " ").trim();
  return YES.test(words) ? "yes" : NO.test(words) ? "no" : undefined;
}

/** Matches one or more of these phrases, and nothing else. */
function phrasesOf(phrases: string): RegExp {
  return new RegExp(`^(?:${phrases})(?: (?:${phrases}))*$`, "u");
}
