import { estimateTokens } from "../../../../agents/mod.ts";
import { parseLink } from "../../../../gateway/protocol/links.ts";
import { wallClock } from "../../../../gateway/time/time.ts";
import { type Exposure, type ExposureRecord, serverSource } from "../../../api/exposure.ts";
import { holdsOthersText } from "../../../api/others_text.ts";
import { linkOf, type LogEntry, requestOf } from "../log/entry.ts";
import { DM, EVERYWHERE } from "../notes/note.ts";
import type { RecallableNote } from "../notes/selection.ts";
import { excerpt } from "./excerpt.ts";

/** A source that is no server, so that a conversation which has it posts anywhere only on approval. */
export const MEMORY_SOURCE = "memory";

/** Something that a search has found. */
export type Recalled = { entry: LogEntry } | { note: RecallableNote };

/** What a model is shown of it. */
export interface Passage {
  /** In the owner's time zone. */
  when?: string;
  link?: string;
  /** Who asked, if that was not the person who is asking now. */
  by?: string;
  asked?: string;
  answered?: string;
  note?: string;
}

export interface PassageOptions {
  question: string;
  personId: string;
  timeZone: string;
  /** For each of a request, an answer and a note. */
  maxTokens: number;
}

export function passageOf(found: Recalled, { question, personId, timeZone, maxTokens }: PassageOptions): Passage {
  const cut = (text = ""): string | undefined => excerpt(text, question, maxTokens) || undefined;
  const when = (at: number): string => Object.values(wallClock(at, timeZone)).join(" ");
  if ("note" in found) {
    const { at, link, text } = found.note;
    return { when: at === undefined ? undefined : when(at), link, note: cut(text) };
  }
  const { entry } = found;
  return {
    when: when(entry.at),
    link: linkOf(entry),
    by: entry.personId === personId ? undefined : entry.personName,
    asked: cut(requestOf(entry)),
    answered: cut(entry.answer),
  };
}

/** Takes the passages that fit, in order. One that is too long does not keep a shorter one out. */
export function withinBudget<Item extends { passage: Passage }>(items: Item[], maxTokens: number): Item[] {
  let room = maxTokens;
  return items.filter(({ passage }) => {
    const tokens = estimateTokens(JSON.stringify({ ...passage, link: undefined })) + (passage.link ? LINK_TOKENS : 0);
    if (tokens > room) return false;
    room -= tokens;
    return true;
  });
}

/** A message's link takes about this many. The estimate would count each of its digits. */
const LINK_TOKENS = 32;

/** Records that a conversation is about to be shown what was found, with all that had been read when it was written. */
export function expose(found: Recalled, personId: string, exposure: Exposure): void {
  exposure.inherit(exposureOf(found, personId));
  // The links in an answer are the model's own, and stay unknown.
  if ("entry" in found) exposure.learnLinksInWords(found.entry.parts.map(({ text }) => text));
}

export function exposureOf(found: Recalled, personId: string): ExposureRecord {
  if ("note" in found) {
    const { sources = [], place, link = "" } = found.note;
    if ([DM, EVERYWHERE].includes(place)) return { sources, hasReadOthers: false };
    // Only the link of a channel's note names its server.
    const guildId = parseLink(link)?.guildId;
    return { sources: [...sources, guildId ? serverSource(guildId, place) : MEMORY_SOURCE], hasReadOthers: false };
  }
  const { guildId, channelId, parts, answer, personId: askerId, exposure: record } = found.entry;
  const isOwnWords = askerId === personId && !holdsOthersText(parts);
  return {
    sources: [...answer && record?.sources || [], ...guildId ? [serverSource(guildId, channelId)] : []],
    // An answer that a crash left without a record may have read anything.
    hasReadOthers: !isOwnWords || (Boolean(answer) && (record?.hasReadOthers ?? true)),
  };
}
