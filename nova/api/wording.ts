/** "1 server", "2 servers". */
export function countOf(count: number, one: string, many = `${one}s`): string {
  return `${count} ${count === 1 ? one : many}`;
}

export const capitalised = (text: string): string => text.replace(/^./, (first) => first.toUpperCase());

/** "a, b and 3 more". `lastJoint` stands before the count. */
export function listSome(items: string[], most: number, lastJoint = " and "): string {
  return items.slice(0, most).join(", ") + (items.length > most ? `${lastJoint}${items.length - most} more` : "");
}

/** Formats words as a comma-separated list of inline code. */
export function asCodeList(words: string[]): string {
  return words.map((word) => `\`${word.replaceAll("`", "")}\``).join(", ");
}

/** Joins the lines that have something to say. */
export function joinLines(...lines: (string | false | 0 | null | undefined)[]): string {
  return lines.filter(Boolean).join("\n");
}

/** "1.5 s". */
export const secondsText = (ms: number): string => `${(ms / 1000).toFixed(1)} s`;

/** Whole seconds as "12:05". */
export function minutesAndSeconds(seconds: number): string {
  return `${Math.floor(seconds / 60)}:${`${seconds % 60}`.padStart(2, "0")}`;
}
