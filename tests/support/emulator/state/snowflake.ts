const DISCORD_EPOCH = 1420070400000;
/** People, servers and channels date from here, so that they are older than any history a test gives them. */
export const LONG_AGO = Date.UTC(2019, 0, 1);

let sequence = 0n;

/** For a test whose IDs have to be the same each time. */
export function restartIds() {
  sequence = 0n;
}

/** A fresh ID for a moment. IDs of the same millisecond sort in the order they were made. */
export function snowflake(at = Date.now()) {
  return String(BigInt(Math.floor(at) - DISCORD_EPOCH) << 22n | ++sequence & 0x3fffffn);
}

export function timeOf(id) {
  return Number(BigInt(id) >> 22n) + DISCORD_EPOCH;
}

/** Orders IDs by value, which for decimals without leading zeros is by length and then by digits. */
export function compareIds(a, b) {
  return a.length - b.length || (a < b ? -1 : a > b ? 1 : 0);
}

export const oldestFirst = (a, b) => compareIds(a.id, b.id);
export const newestFirst = (a, b) => compareIds(b.id, a.id);

/** How many of the items, sorted oldest first, are older than the ID. */
export function countOlder(items, id) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (compareIds(items[middle].id, id) < 0) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** A time as Discord writes it: microseconds and a numeric offset. */
export function timestamp(at) {
  return at === undefined ? null : new Date(at).toISOString().replace("Z", "000+00:00");
}
