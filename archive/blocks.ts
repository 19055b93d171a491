import type { Span } from "./span.ts";

/**
 * What statistics need of every stored message in a span of IDs, as one row of the `blocks` table. A block is only a
 * copy: triggers delete it when one of its messages changes, and a span with no block is counted by the index.
 */
export interface Block {
  /** Each distinct place's `server`, `in` and `under` tokens. */
  places: string[];
  /** Each distinct author's `by` token, with the `is` token of a bot. */
  authors: string[];
  /** The rest have one item for each message, oldest first. */
  ids: BigInt64Array;
  reactionCounts: Uint32Array;
  placeIndexes: Uint16Array;
  authorIndexes: Uint16Array;
}

export interface BlockRow {
  from_id: bigint;
  until_id: bigint;
  places: string;
  authors: string;
  /** A block's four arrays, one after the other. Little-endian, as is every system that Deno runs on. */
  messages: Uint8Array;
}

/** A message as `packBlock` takes it. `facets` are its tokens after its words. */
export interface BlockEntry {
  id: bigint;
  facets: string;
  reactionCount: bigint | null;
}

const BYTES_PER_MESSAGE = 16;
const PLACE_AND_AUTHOR = /^(§server\d+ §in\d+(?: §under\d+)?) (§by\d+)/;

export function packBlock({ from, until }: Span, entries: BlockEntry[]): BlockRow {
  const messages = new Uint8Array(entries.length * BYTES_PER_MESSAGE);
  const { ids, reactionCounts, placeIndexes, authorIndexes } = arraysIn(messages);
  const [places, authors] = [new Map<string, number>(), new Map<string, number>()];
  entries.forEach(({ id, facets, reactionCount }, index) => {
    const [, place, person] = PLACE_AND_AUTHOR.exec(facets) ?? [];
    if (!place || !person) throw new Error("a message in it is malformed");
    ids[index] = id;
    reactionCounts[index] = Math.min(Math.max(0, Number(reactionCount)), 2 ** 32 - 1);
    placeIndexes[index] = places.getOrInsert(place, places.size);
    authorIndexes[index] = authors.getOrInsert(facets.includes(" §isbot") ? `${person} §isbot` : person, authors.size);
  });
  return {
    from_id: from,
    until_id: until,
    places: `${[...places.keys()]}`,
    authors: `${[...authors.keys()]}`,
    messages,
  };
}

export function unpackBlock({ places, authors, messages }: BlockRow): Block {
  return { places: places.split(","), authors: authors.split(","), ...arraysIn(messages) };
}

function arraysIn({ buffer, byteOffset, length }: Uint8Array): Omit<Block, "places" | "authors"> {
  const count = length / BYTES_PER_MESSAGE;
  return {
    ids: new BigInt64Array(buffer, byteOffset, count),
    reactionCounts: new Uint32Array(buffer, byteOffset + count * 8, count),
    placeIndexes: new Uint16Array(buffer, byteOffset + count * 12, count),
    authorIndexes: new Uint16Array(buffer, byteOffset + count * 14, count),
  };
}
