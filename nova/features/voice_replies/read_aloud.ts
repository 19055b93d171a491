import { speakable, type StandIns } from "../../api/speakable.ts";

/** About three minutes of speech. */
const MAX_LENGTH = 3000;
const STAND_INS: StandIns = {
  codeBlock: "The code is in the text.",
  table: "The table is in the text.",
  spoiler: "a spoiler",
  link: (site) => `a link to ${site}`,
};

/** An answer's Markdown as words to say. What cannot be said, such as code, is left to the text, and it says so. */
export function readAloud(markdown: string, timeZone: string): string {
  const wording = { nameOf: () => undefined, timeZone, now: Date.now() };
  const { text } = speakable(markdown.slice(0, 10 * MAX_LENGTH), wording, STAND_INS);
  if (text.length <= MAX_LENGTH) return text;
  const start = text.slice(0, MAX_LENGTH);
  return `${/^[^]*[.!?。\n](?=\s|\p{Script=Han})/u.exec(start)?.[0] ?? start}\nThe rest is in the text.`;
}
