import { UserError } from "../../../../host/user_error.ts";
import { capitalised, joinLines } from "../../../api/wording.ts";
import { MAX_NAME_LENGTH, tidyName } from "../library/names.ts";

export const LENGTHS = ["clip", "song"] as const;
export type Length = typeof LENGTHS[number];

/** What is known of a song that someone wants. */
export interface Brief {
  about?: string;
  title?: string;
  genre?: string;
  mood?: string;
  instruments?: string;
  vocals?: string;
  lyrics?: string;
  length?: Length;
}

export const MAX_LENGTHS = {
  about: 1000,
  title: MAX_NAME_LENGTH,
  genre: 200,
  mood: 200,
  instruments: 200,
  vocals: 200,
  lyrics: 3000,
} as const;

/** What must be known before a song is made, in the order in which it is asked. */
export const TOPICS = ["genre", "mood", "instruments", "vocals", "lyrics", "length"] as const;
export type Topic = typeof TOPICS[number];

/** The answer of someone who leaves a topic to the music model. */
export const ANY = "any";

const LEAVES_OPEN =
  /^(?:any(?:thing)?|auto|whatever|surprise me|up to you|(?:you|u) (?:choose|pick|decide|write (?:them|some|it))|write them(?: for me)?|your (?:choice|call)|(?:i )?don['’]?t (?:care|mind))[.!]*$/i;
/** What a model writes for a topic that it has not asked about. */
const UNKNOWN = /^(?:unknown|unspecified|not (?:specified|given|known|sure)|n\/?a|tbd|null|undefined|[?\-.…]+)$/i;
const NO_VOCALS =
  /^(?:none|no|without|false)$|^\W*(?:(?:purely|just|only|an?) )?(?:instrumental|(?:no|without) (?:any )?(?:vocals?|singing|voices?|lyrics|words))\b/i;

export const leavesOpen = (answer: string): boolean => LEAVES_OPEN.test(answer);

export function isInstrumental({ vocals = "" }: Brief): boolean {
  return NO_VOCALS.test(vocals);
}

/** People put commas between typed options, as in `genre: jazz, vocals: none`. */
const withoutSeparator = (value: unknown): string => `${value ?? ""}`.replace(/(?<![\s,;])[\s,;]+$/, "").trim();

/** Checks what a command or the model gave, and drops what says nothing. */
export function readBrief(given: Record<string, unknown>): Brief {
  const brief: Brief = {};
  for (const field of Object.keys(MAX_LENGTHS) as (keyof typeof MAX_LENGTHS)[]) {
    const written = field === "lyrics" ? `${given.lyrics ?? ""}`.trim() : withoutSeparator(given[field]);
    const text = field === "title" ? tidyName(written) : written;
    if (text.length > MAX_LENGTHS[field]) {
      throw new UserError(`\`${field}\` can have up to ${MAX_LENGTHS[field]} characters, and that has ${text.length}.`);
    }
    const isTopic = field !== "about" && field !== "title";
    if (text && !(isTopic && UNKNOWN.test(text))) brief[field] = isTopic && leavesOpen(text) ? ANY : text;
  }
  if (NO_VOCALS.test(brief.lyrics ?? "") && (brief.lyrics ?? "").length < 20) {
    delete brief.lyrics;
    brief.vocals ??= "instrumental";
  }
  const length = LENGTHS.find((one) => one === withoutSeparator(given.length).toLowerCase());
  if (given.length && !length) throw new UserError("`length` must be `clip` or `song`.");
  return length ? { ...brief, length } : brief;
}

/** A later answer replaces an earlier one. New lyrics open the question of who sings again, if nobody was to. */
export function withAnswers(brief: Brief, answers: Brief): Brief {
  const { vocals: _, ...withoutVocals } = brief;
  return { ...chosen(answers.lyrics) && isInstrumental(brief) ? withoutVocals : brief, ...answers };
}

/** The topics that are still open. An instrumental needs no lyrics. */
export function openTopics(brief: Brief): Topic[] {
  return TOPICS.filter((topic) => !brief[topic] && !(topic === "lyrics" && isInstrumental(brief)));
}

const chosen = (answer: string | undefined): string | undefined => answer === ANY ? undefined : answer;

/** What the music model is asked for. */
export function promptOf(brief: Brief): string {
  const line = (label: string, answer: string | undefined): string | undefined =>
    chosen(answer) && `${label}: ${answer}`;
  const lyrics = chosen(brief.lyrics);
  const singing = isInstrumental(brief) ? ["Instrumental only, with no vocals."] : [
    line("Vocals", brief.vocals),
    lyrics ? `Lyrics:\n${lyrics}` : chosen(brief.vocals) && "Write original lyrics for it.",
  ];
  return joinLines(
    brief.length === "clip" ? "Create a 30-second piece of music." : "Create a full-length song.",
    line("Title", brief.title),
    line("Description", brief.about),
    line("Genre", brief.genre),
    line("Mood", brief.mood),
    line("Instruments", brief.instruments),
    ...singing,
  );
}

/** The name that a new song gets. */
export function nameOf({ title, about = "", mood, genre, length = "song" }: Brief): string {
  const subject = /\babout ([^,.;!?\n]+)/i.exec(about)?.[1] ?? about.split(/[,.;!?\n]/)[0];
  const words = tidyName(subject || [chosen(mood), chosen(genre), length].filter(Boolean).join(" ")).split(" ");
  const name = words.slice(0, 6).join(" ").slice(0, MAX_NAME_LENGTH).toWellFormed().trim() || length;
  return title ?? capitalised(name);
}
