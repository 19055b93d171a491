import { distance } from "fastest-levenshtein";

/**
 * The `count` choices most like `word`, starting with those that contain it. Of a name in parts, such as
 * `openai:acme/haiku-4.5`, any run of parts may be what was typed.
 */
export function nearest(word: string, choices: string[], count: number): string[] {
  const lower = word.toLowerCase();
  const typed = lower.split(/[\s:/-]/);
  const gap = (choice: string): number => {
    if (choice.includes(lower)) return 0;
    const parts = choice.split(/[:/-]/);
    const runs = parts.map((_, start) => parts.slice(start, start + typed.length).join(" "));
    return Math.min(distance(lower, choice), ...runs.map((run) => distance(typed.join(" "), run)));
  };
  return choices.map((choice) => ({ choice, gap: gap(choice.toLowerCase()) }))
    .sort((a, b) => a.gap - b.gap).slice(0, count).map(({ choice }) => choice);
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
