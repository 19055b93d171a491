import { UserError } from "../../../../host/user_error.ts";
import type { Audience } from "../../../api/audience.ts";
import type { Source } from "../../../api/exposure.ts";

const MAX_NOTE_LENGTH = 2000;

/** Whose file a note is in: `DM`, `EVERYWHERE`, or the ID of a server's channel. */
export type Place = string;
export const DM: Place = "dm";
/** For the owner's conversations in every place. Only the owner's own commands put a note there, or take it out. */
export const EVERYWHERE: Place = "everywhere";

export function placeOf({ channelId, guildId }: Audience): Place {
  return guildId ? channelId : DM;
}

/** What memory.md itself says of a note. */
export interface WrittenNote {
  text: string;
  /** The line of the heading that it is under. */
  heading?: string;
  /** Whether it is a paragraph that the owner wrote between the bullets. Only the owner changes those. */
  isProse?: boolean;
}

export type Author = "owner" | "model" | "learner" | "file" | "dashboard";

/** `certain`: the owner wrote or approved it. `likely`: a model's wording of what they said. `unsure`: they hedged. */
export type Sureness = "certain" | "likely" | "unsure";

/** A note with what nova.sqlite knows of it. Nothing is known of one that is older than that record. */
export interface Note extends WrittenNote {
  author?: Author;
  sureness?: Sureness;
  /** When it was said or written. */
  at?: number;
  /** The link to the message that it came from. */
  link?: string;
  /** What a model had read when it worded the note. A conversation that is shown the note has read those too. */
  sources?: Source[];
}

/** One note that is added, replaced or removed. */
export interface NoteEdit {
  place: Place;
  before?: Note;
  after?: Note;
}

/** A note's text as the file will give it back. Throws if it is too long. */
export function cleanNote(written: string): string {
  const text = written.replace(/\r\n?|[\u2028\u2029]/g, "\n").toWellFormed().trim();
  if (text.length <= MAX_NOTE_LENGTH) return text;
  throw new UserError(`A note holds ${MAX_NOTE_LENGTH} characters, and that has ${text.length}. Nothing was saved.`);
}

/**
 * A note in the form in which notes are compared: without its first capital, extra spaces and last full stop. Other
 * capitals may matter, as in a password.
 */
export function comparable(text: string): string {
  return text.normalize("NFC").replace(/^./u, (first) => first.toLowerCase()).replace(/\s+/g, " ")
    .replace(/(?<![.!\s])[.!\s]+$/, "");
}

export function findSame<Item extends { text: string }>(notes: readonly Item[], text: string): Item | undefined {
  const wanted = comparable(text);
  return notes.find((note) => comparable(note.text) === wanted);
}

/** The notes that have all of these words, or only the one whose text they are. */
export function notesWith<Item extends WrittenNote>(notes: readonly Item[], written: string): Item[] {
  const bullets = notes.filter(({ isProse }) => !isProse);
  const exact = bullets.filter(({ text }) => text === written);
  return exact.length > 0 ? exact : withWords(bullets, wordsOf(written));
}

export function withWords<Item extends WrittenNote>(notes: readonly Item[], words: string[]): Item[] {
  const patterns = words.map((word) => new RegExp(`(?<![a-z\\d])${RegExp.escape(word)}(?![a-z\\d])`, "iu"));
  return notes.filter(({ text }) => patterns.length > 0 && patterns.every((one) => one.test(unquoted(text))));
}

export function wordsOf(written: string): string[] {
  return unquoted(written.replace(/^about |[.!]$/gi, "")).split(/\s+/).filter(Boolean);
}

/** Removes double quotes and straightens single ones, so that text matches even if a phone has curled its quotes. */
function unquoted(text: string): string {
  return text.replace(/[‘’]/g, "'").replace(/["“”]/g, "");
}
