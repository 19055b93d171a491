import { distance } from "fastest-levenshtein";

/** The choices that are most like a word, those that contain it first. A back end's prefix need not be typed. */
export function nearest(word: string, choices: string[], count: number): string[] {
  const lower = word.toLowerCase();
  const gap = (choice: string): number =>
    choice.toLowerCase().includes(lower)
      ? 0
      : Math.min(...[choice, choice.replace(/^\w+:/, "")].map((form) => distance(lower, form.toLowerCase())));
  return choices.toSorted((a, b) => gap(a) - gap(b)).slice(0, count);
}

/** A slip of the finger, as against another word: "stpo" is "stop", and "hello" is not "help". */
export function isSlipOf(word: string, meant: string): boolean {
  const letters = (text: string): string => [...text].sort().join("");
  const gap = distance(word, meant);
  // Nearly every change to one letter in four makes another word.
  if (gap === 1) return word.length > 3 && Math.max(word.length, meant.length) > 4;
  return word.length > 3 && gap === 2 && (meant.length > 6 || letters(word) === letters(meant));
}

export function inCode(words: string[]): string {
  return words.map((word) => `\`${word.replaceAll("`", "")}\``).join(", ");
}
