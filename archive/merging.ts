// What the searches share that join the archive's hits with Discord's.
import type { DiscordError } from "../gateway/protocol/errors.ts";
import type { SearchRequest } from "../gateway/search/search.ts";
import type { FilteredResult } from "./discord_search.ts";
import type { ArchiveReader, Provenance } from "./reader.ts";
import type { QueryScope } from "./scope.ts";
import { ALWAYS, END, isEmpty, overlap, type Span } from "./span.ts";

export interface MergedResult extends FilteredResult {
  provenance: Provenance;
  /** Why Discord did not answer its part of the search, when a retry may succeed. */
  gap?: DiscordError;
}

/** A part of a search that the archive does not hold, so Discord has to be asked. */
export interface DiscordPart {
  span: Span;
  channelIds?: string[];
}

export function spanOf({ afterId, beforeId }: SearchRequest): Span {
  return { from: afterId ? BigInt(afterId) + 1n : 0n, until: beforeId ? BigInt(beforeId) : END };
}

export function narrowedTo({ span: { from, until }, channelIds }: DiscordPart, search: SearchRequest): SearchRequest {
  return {
    ...search,
    channelIds,
    afterId: from > 0n ? `${from - 1n}` : undefined,
    beforeId: until < END ? `${until}` : undefined,
  };
}

export function missingParts(
  reader: ArchiveReader,
  { places, missingIds }: QueryScope,
  search: SearchRequest,
): DiscordPart[] {
  const { channelIds: named = [] } = search;
  const wanted = spanOf(search);
  // Discord cannot be asked for "these channels and their threads", nor for "all but these".
  if (named.length === 0 && missingIds.length > 0) return [{ span: wanted }];
  const channelIds = named.length > 0 ? places.map(({ id }) => id).filter((id) => !missingIds.includes(id)) : undefined;
  const held = reader.commonSpan(places);
  return [
    ...missingIds.length > 0 ? [{ span: ALWAYS, channelIds: missingIds }] : [],
    ...held
      ? [{ span: { from: 0n, until: held.from }, channelIds }, { span: { from: held.until, until: END }, channelIds }]
      : [],
  ].map((part) => ({ ...part, span: overlap(part.span, wanted) })).filter(({ span }) => !isEmpty(span));
}
