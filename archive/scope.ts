import { listCandidates } from "../gateway/names/match.ts";
import { type Channel, channelLabel, isForum, isThread } from "../gateway/protocol/channel.ts";
import { facet } from "./facets.ts";
import { type Holdings, rootOf } from "./reader.ts";

/** Where a query looks. */
export interface Scope {
  /** Those that the archive may answer for. */
  places: Channel[];
  /** The IDs of those that it does not hold whole, which may be among `places` too. */
  restIds: string[];
  /** Lists for a filter. */
  all: string[][];
  none: string[];
}

/** No name stands for the server, a category for its channels, and a forum for its posts. */
export async function scopeOf(
  holdings: Holdings,
  { channelIds = [], includeNsfw }: { channelIds?: string[]; includeNsfw?: boolean },
  { withThreads = false } = {},
): Promise<Scope> {
  const { view, readable, reader } = holdings;
  const isDecent = (place: Channel): boolean => includeNsfw || !view.find(rootOf(place))?.nsfw;
  const isServed = (place: Channel): boolean => holdings.serves(place) && isDecent(place);
  if (channelIds.length === 0) {
    return {
      places: readable.filter(isServed),
      restIds: [...readable, ...holdings.unheld].filter((one) => isDecent(one) && !holdings.spanOf(one)).map(({ id }) =>
        id
      ),
      all: [],
      none: readable.filter((one) => !isDecent(one)).flatMap(({ id }) => [facet("in", id), facet("under", id)]),
    };
  }
  const ids = channelIds.flatMap((id) => {
    const children = view.channels.filter(({ parent_id }) => parent_id === id);
    return children.length > 0 ? children.map((child) => child.id) : [id];
  });
  const stored = reader.places(ids).filter(isServed);
  await holdings.check(stored);
  const places = stored.filter(isServed);
  const whole = new Set(places.filter((place) => holdings.spanOf(place)).map(({ id }) => id));
  const parentIds = places.filter((place) => isForum(place) || (withThreads && !isThread(place))).map(({ id }) => id);
  const tokens = [...places.map(({ id }) => facet("in", id)), ...parentIds.map((id) => facet("under", id))];
  const unheld = holdings.unheld.filter((thread) => parentIds.includes(rootOf(thread))).map(({ id }) => id);
  return { places, restIds: [...new Set([...ids.filter((id) => !whole.has(id)), ...unheld])], all: [tokens], none: [] };
}

/** What the user should know of the channels that are not held whole: all of them if Discord is not asked. */
export function describeRest({ view, terms }: Holdings, restIds: string[]): string | undefined {
  const labels = restIds.filter((id) => terms.isOnlySource || (terms.isWanted(id) && view.find(id)))
    .map((id) => channelLabel(view.find(id) ?? { id, type: 0 }));
  const outcome = terms.isOnlySource ? "" : ', so Discord was asked. "discord-nova archive sync" fills it';
  return labels.length > 0 ? `The archive does not hold all of ${listCandidates(labels)}${outcome}.` : undefined;
}
