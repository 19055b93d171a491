const OPENING = "(?:hey|hi|ok|okay|nice|great|thanks|nova|now|and|then|also|please|pls|(?:can|could|would|will) you)";
const MAX_LENGTH = 2000;

/**
 * A test for a sentence that starts with this command, in English. Such a test only spares a person the confirming
 * button. One that misses costs a press, so each pattern is narrow. Its words are one space apart.
 */
export function imperative(pattern: string): (text: string) => boolean {
  const sentence = new RegExp(String.raw`(?:^|[.!?;\n] ?)(?:${OPENING}[ ,:\n]+){0,4}(?:${pattern})`, "i");
  return (text) => sentence.test(text.slice(0, MAX_LENGTH).replace(/\s+/g, (gap) => gap.includes("\n") ? "\n" : " "));
}
