import type { LogEntry } from "./entry.ts";

/**
 * Makes an index token for who asked and where. These are indexed beside an entry's words, so that the index alone
 * filters. No text yields a token that starts with §.
 */
export const facet = (kind: "by" | "in" | "server" | "is", value: string): string => `§${kind}${value}`;

export function facetsOf({ personId, channelId, guildId, isMember, isPosted }: LogEntry): string {
  return [
    facet("by", personId),
    facet("in", channelId),
    guildId && facet("server", guildId),
    isMember && facet("is", "members"),
    isPosted && facet("is", "posted"),
  ].filter(Boolean).join(" ");
}
