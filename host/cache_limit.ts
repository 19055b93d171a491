/** Options that limit an `LRUCache` to that many entries. Its own `max` would allocate room for all of them at once. */
export function growingTo(count: number): { maxSize: number; sizeCalculation: () => number } {
  return { maxSize: count, sizeCalculation: () => 1 };
}
