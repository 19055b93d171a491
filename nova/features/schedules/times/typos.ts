import { distance } from "fastest-levenshtein";
import { UserError } from "../../../../host/user_error.ts";

const DAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday", "tomorrow"];
/** Words with the shape of a day's name, and how many letters of each may be wrong. */
const SHAPES: [RegExp, number][] = [[/(da[yit]|dya|sady)$/, 2], [/^t[om]{2}.*r/, 2], [/(dy|ay)$/, 1]];
const REAL_WORDS = /^(midday|mayday|faraday|funday|today|sunray)$/;

/** Corrects a misspelt day or "every". Left as part of the subject, it would make the time today's, or only once. */
export function correctTypos(text: string): string {
  return text.replace(/(?<![^\s,(])[a-z]{4,12}(?=[\s,.:!?)]|$)/gi, (written) => {
    const [, word = "", plural = ""] = /^(.+?)(s?)$/.exec(written.toLowerCase()) ?? [];
    if (/^(evry|evey|eveyr|everry|evrey|evrry)$/.test(word)) return "every";
    const [, allowed = 0] = SHAPES.find(([shape]) => shape.test(word)) ?? [];
    if (!allowed || DAYS.includes(word) || REAL_WORDS.test(word)) return written;
    const gapTo = (day: string): number => day[0] === word[0] ? distance(word, day) : Infinity;
    const least = Math.min(...DAYS.map(gapTo));
    const [day, another] = least <= allowed ? DAYS.filter((one) => gapTo(one) === least) : [];
    if (another) throw new UserError(`Is "${written}" ${day} or ${another}?`);
    return day ? day + plural : written;
  });
}
