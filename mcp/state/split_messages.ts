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

  /** The parts that belong with these and are not among them. */
  otherParts(ids: string[]): string[] {
    const all = new Set(ids.flatMap((id) => this.#partsById.get(id) ?? []));
    return [...all].filter((id) => !ids.includes(id) && this.#partsById.has(id));
  }
}
