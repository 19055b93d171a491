export const FENCE = "```";

/**
 * A code block as Discord finds it: unlike CommonMark's, it starts and ends anywhere in a line.
 * One that was opened on a line of its own and never closed counts to the end, as its writer meant.
 */
export const CODE_BLOCK = /```[^]+?```|(?<=^[ \t]*)```[^]*/gm;
export const INLINE_CODE = /``[^\n]+?``|`[^`\n]+`/g;

/** Blanks whatever a pattern matches, and keeps every position. */
export function mask(pattern: RegExp, text: string): string {
  return text.replace(pattern, (found) => "\0".repeat(found.length));
}
