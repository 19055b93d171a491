import type { Ranked } from "../../../archive/ranking/mod.ts";
import type { Spender } from "../meter.ts";
import { defineService } from "../service.ts";

/** Search by meaning. It is offered only while `memory.embeddings` is set. */
export interface Embeddings {
  /**
   * Keeps a vector for each text of a list, which sends those texts to the service. `name` is stored, so it never
   * changes. `texts` gives the whole list as it is now.
   */
  follow(name: string, texts: () => string[]): void;
  /** Call it when that list has changed. What has left it loses its vector, and what is new gets one. */
  refresh(name: string): void;
  /** Undefined if the question has no subject, or the service fails or is slow. Search by words alone then. */
  meaningOf(question: string, spender: Spender): Promise<Meaning | undefined>;
}

/** What one question means. */
export interface Meaning {
  /**
   * Joins a ranking by words with one by meaning, the best first. It adds only from `items`, whose texts must be those
   * of the list. An item that is unrelated to the question is not added.
   */
  fuseList<Item>(
    name: string,
    byWords: Ranked<Item>[],
    items: readonly Item[],
    textOf: (item: Item) => string,
  ): Ranked<Item>[];
}

export const EMBEDDINGS = defineService<Embeddings>("embeddings");
