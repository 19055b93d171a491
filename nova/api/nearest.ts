import { distance } from "fastest-levenshtein";

/**
 * The `count` choices most like `word`, starting with those that contain it. A prefix such as `codex:` need not be
 * typed.
 */
export function nearest(word: string, choices: string[], count: number): string[] {
  const lower = word.toLowerCase();
  const gap = (choice: string): number =>
    choice.toLowerCase().includes(lower)
      ? 0
      : Math.min(...[choice, choice.replace(/^\w+:/, "")].map((form) => distance(lower, form.toLowerCase())));
  return choices.toSorted((a, b) => gap(a) - gap(b)).slice(0, count);
}

/**
 * Whether `word` is a typo of `meant` and not a different word: "stpo" is a typo of "stop", but "hello" is not one of
 * "help".
 */
export function isTypoOf(word: string, meant: string): boolean {
  const letters = (text: string): string => [...text].sort().join("");
  const gap = distance(word, meant);
  // In a word of four letters, changing one nearly always makes another real word.
  if (gap === 1) return word.length > 3 && Math.max(word.length, meant.length) > 4;
  return word.length > 3 && gap === 2 && (meant.length > 6 || letters(word) === letters(meant));
}

/** Formats words as a comma-separated list of inline code. */
export function asCodeList(words: string[]): string {
  return words.map((word) => `\`${word.replaceAll("`", "")}\``).join(", ");
}
