import { plainText } from "../../../api/plain_text.ts";
import { listSome } from "../../../api/wording.ts";
import { decodePath, type RawPath } from "../checkout/git.ts";

const NAMES_SHOWN = 8;
const LINES_SHOWN = 8;

/** A branch's name, a path or an address as inline code, which a backtick would end. */
export const asCode = (text: string): string => `\`${text.replace(/[`\p{Cc}\p{Cf}]/gu, "\uFFFD")}\``;

const fileName = (path: RawPath): string => plainText(decodePath(path), 80);

export function fileNames(paths: RawPath[]): string {
  return listSome(paths.map(fileName), NAMES_SHOWN, ", and ");
}

/** Titled lists for a phone, each cut short. If any is, all of them come whole in a file. */
export function shortLists(lists: Record<string, string[]>): { text: string; file?: { name: string; text: string } } {
  const filled = Object.entries(lists).filter(([, lines]) => lines.length > 0);
  const text = filled.flatMap(([title, lines]) => [
    `**${title}**`,
    ...lines.slice(0, LINES_SHOWN).map((line) => `- ${plainText(line, 70)}`),
    ...lines.length > LINES_SHOWN ? [`- and ${lines.length - LINES_SHOWN} more, in the file`] : [],
  ]).join("\n");
  if (filled.every(([, lines]) => lines.length <= LINES_SHOWN)) return { text };
  const whole = filled.map(([title, lines]) => [title, ...lines, ""].join("\n")).join("\n");
  return { text, file: { name: "changes.txt", text: whole } };
}
