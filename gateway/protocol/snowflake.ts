const DISCORD_EPOCH_MS = 1_420_070_400_000;
/** The latest time after the epoch, in 2084, whose ID fits a signed 64-bit integer. */
const MAX_AGE_MS = 2 ** 41 - 1;

export function isId(text: string): boolean {
  return /^\d{17,20}$/.test(text) && BigInt(text) < 2n ** 64n;
}

/** When the thing with this ID was created, in Unix milliseconds. */
export function timeOf(id: string): number {
  return Number(BigInt(id) >> 22n) + DISCORD_EPOCH_MS;
}

/** The smallest ID of that millisecond, which Discord takes as a cursor. */
export function idAt(ms: number): string {
  return `${BigInt(Math.min(Math.max(0, Math.floor(ms) - DISCORD_EPOCH_MS), MAX_AGE_MS)) << 22n}`;
}

export function compareIds(a: string, b: string): number {
  return a.length - b.length || (a < b ? -1 : a > b ? 1 : 0);
}

/** Sorts by ID and removes repeats. Discord has been seen to return same-millisecond messages out of order. */
export function oldestFirst<Item extends { id: string }>(items: Iterable<Item>): Item[] {
  return uniqueById(items).sort((a, b) => compareIds(a.id, b.id));
}

/** Keeps the first item with each ID, in order. */
export function uniqueById<Item extends { id: string }>(items: Iterable<Item>): Item[] {
  const seen = new Set<string>();
  return [...items].filter(({ id }) => !seen.has(id) && seen.add(id));
}
