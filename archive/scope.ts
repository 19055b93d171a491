import { listCandidates } from "../gateway/names/match.ts";
import { type Channel, channelLabel, isForum, isThread } from "../gateway/protocol/channel.ts";
import { facet } from "./facets.ts";
import { type ArchiveReader, rootOf } from "./reader.ts";

/** Where a query looks. */
export interface QueryScope {
  /** Those that the archive may answer for. */
  places: Channel[];
  /** The IDs of those that it does not hold whole, which may be among `places` too. */
  missingIds: string[];
  /** Lists for a filter. */
  all: string[][];
  none: string[];
}

/** No name stands for the server, a category for its channels, and a forum for its posts. */
export async function scopeOf(
  reader: ArchiveReader,
  { channelIds = [], includeNsfw }: { channelIds?: string[]; includeNsfw?: boolean },
  { withThreads = false } = {},
): Promise<QueryScope> {
  const { view, readable, queries } = reader;
  const passesNsfwFilter = (place: Channel): boolean => includeNsfw || !view.find(rootOf(place))?.nsfw;
  const isServed = (place: Channel): boolean => reader.canServe(place) && passesNsfwFilter(place);
  if (channelIds.length === 0) {
    return {
      places: readable.filter(isServed),
      missingIds: [...readable, ...reader.unstoredThreads].filter((one) => passesNsfwFilter(one) && !reader.spanOf(one))
        .map(({ id }) => id),
      all: [],
      none: readable.filter((one) => !passesNsfwFilter(one)).flatMap(({ id }) => [facet("in", id), facet("under", id)]),
    };
  }
  const ids = channelIds.flatMap((id) => {
    const children = view.channels.filter(({ parent_id }) => parent_id === id);
    return children.length > 0 ? children.map((child) => child.id) : [id];
  });
  const stored = queries.places(ids).filter(isServed);
  await reader.checkThreads(stored);
  const places = stored.filter(isServed);
  const whole = new Set(places.filter((place) => reader.spanOf(place)).map(({ id }) => id));
  const parentIds = places.filter((place) => isForum(place) || (withThreads && !isThread(place))).map(({ id }) => id);
  const tokens = [...places.map(({ id }) => facet("in", id)), ...parentIds.map((id) => facet("under", id))];
  const unstoredThreads = reader.unstoredThreads.filter((thread) => parentIds.includes(rootOf(thread))).map(({ id }) =>
    id
  );
  return {
    places,
    missingIds: [...new Set([...ids.filter((id) => !whole.has(id)), ...unstoredThreads])],
    all: [tokens],
    none: [],
  };
}

/** What the user should know of the channels that are not held whole: all of them if Discord is not asked. */
export function describeMissing({ view, options }: ArchiveReader, missingIds: string[]): string | undefined {
  const labels = missingIds.filter((id) => options.isOnlySource || (options.isWanted(id) && view.find(id)))
    .map((id) => channelLabel(view.find(id) ?? { id, type: 0 }));
  const outcome = options.isOnlySource ? "" : ', so Discord was asked. "discord-nova archive sync" fills it';
  return labels.length > 0 ? `The archive does not hold all of ${listCandidates(labels)}${outcome}.` : undefined;
}
