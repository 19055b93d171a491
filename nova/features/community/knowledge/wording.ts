import type { CommandOption } from "../../../api/command.ts";
import { plainText } from "../../../api/plain_text.ts";
import { countOf } from "../../../api/wording.ts";
import { type Content, type Entry, MAX_TITLE_LENGTH, MEMBERS_ONLY } from "./entries.ts";

const MAX_SIMILAR_NAMED = 3;

export const NUMBER: CommandOption = { name: "number", description: "The entry's", type: "Integer", required: true };
export const EVERYWHERE: CommandOption = {
  name: "everywhere",
  description: "Also for those who cannot see the channel that it came from",
  type: "Boolean",
};
export const READERS: CommandOption = {
  name: "readers",
  description: "Only for those who can read this channel",
  type: "Channel",
};

export function readersOf({ channelId }: Pick<Content, "channelId">): string {
  if (channelId === MEMBERS_ONLY) return "every member, but no guest";
  return channelId ? `those who can read <#${channelId}>` : "every member and guest";
}

export function nameOf({ id, title }: Pick<Entry, "id" | "title">): string {
  return `\`${id}\` ${plainText(title, MAX_TITLE_LENGTH)}`;
}

/** An entry's title, with the link or the name of what it was taken from. */
export function citationOf(title: string, source?: { name: string; url?: string }): string {
  const origin = source ? ` (${source.url ?? plainText(source.name, MAX_TITLE_LENGTH)})` : "";
  return `${plainText(title, MAX_TITLE_LENGTH)}${origin}`;
}

/** A line to put after a reply. Empty if nothing is similar. */
export function duplicateWarning(similar: Entry[]): string {
  const names = similar.slice(0, MAX_SIMILAR_NAMED).map(nameOf).join("; ");
  return names && `\nIt may be a duplicate of ${names}${similar.length > MAX_SIMILAR_NAMED ? ", and more" : ""}.`;
}

export function countOfEntries(count: number): string {
  return countOf(count, "entry", "entries");
}
