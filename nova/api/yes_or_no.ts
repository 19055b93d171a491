import { POLITE_WORDS } from "./polite_ending.ts";

const MAX_LENGTH = 60;
const POLITE = new RegExp(String.raw`\b(?:${POLITE_WORDS})\b|[🙏🙂😊😀😁😄❤🎉🙌]|:\)`, "gu");
const YES = phrasesOf(
  "y|ye+s+|ye|yep+|yup|yeah*|ya|yah|aye|k{1,3}|ok+(?:ay|ey|ie)?|sure(?: thing)?|al(?:l )?right|approved?|confirm(?:ed)?|" +
    "lgtm|go(?: ahead| for it| on)?|proceed|absolutely|definitely|agreed|correct|exactly|all good|let['’]?s (?:do it|go)|" +
    "(?:(?:that['’]?s|that is|sounds|looks) )?(?:perfect|great|good|fine)|that['’]?s right|(?:that )?works(?: for me)?|" +
    "(?:do|send|post|run|save|approve|ship) (?:it|that)|of course|👍|👌|✅|✔|💯",
);
const NO = phrasesOf(
  "n|no+|nope|nah|naw|not now|no need|forget it|never ?mind|nvm|(?:cancel|decline|reject|drop|skip)(?: it| that)?|" +
    "(?:don['’]?t|do not)(?: (?:do|send|post|run|save)(?: it| that)?)?|👎|❌",
);

/**
 * Reads a message that says only yes, or only no. Anything more, such as "yes, but at six", "ok?" or "no, do it",
 * gives undefined.
 */
export function yesOrNo(text: string): "yes" | "no" | undefined {
  if (text.length > MAX_LENGTH) return undefined;
  const words = text.toLowerCase().replace(/\b(?:please|pls|plz) do\b(?! )/, "yes").replace(POLITE, " ")
    .replace(/[\p{Emoji_Modifier}\ufe0f]/gu, "").replace(/\p{Extended_Pictographic}/gu, " $& ")
    .replace(/[\s,.!]+/g, " ").trim();
  return YES.test(words) ? "yes" : NO.test(words) ? "no" : undefined;
}

/** Matches one or more of these phrases, and nothing else. */
function phrasesOf(phrases: string): RegExp {
  return new RegExp(`^(?:${phrases})(?: (?:${phrases}))*$`, "u");
}
