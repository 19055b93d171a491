import { LRUCache } from "lru-cache";

/** Remembers which messages were sent as parts of one, since Discord does not. */
export class SplitMessages {
  readonly #partsById = new LRUCache<string, string[]>({ max: 2000 });

  remember(partIds: string[]): void {
    if (partIds.length > 1) partIds.forEach((id) => this.#partsById.set(id, partIds));
  }

  forget(deletedId: string): void {
    this.#partsById.delete(deletedId);
  }

  /** Returns the IDs of the other parts of the split messages that `ids` belong to. */
  otherParts(ids: string[]): string[] {
    const all = new Set(ids.flatMap((id) => this.#partsById.get(id) ?? []));
    return [...all].filter((id) => !ids.includes(id) && this.#partsById.has(id));
  }
}
