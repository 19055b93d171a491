import { IN_PERIOD, type Period, type Ranked } from "../../../../archive/ranking/mod.ts";
import type { Meaning } from "../../../api/services/embeddings.ts";
import type { LogIndex } from "../log/log_index.ts";
import { fuse, type Near } from "./fuse.ts";
import type { ListVectors } from "./list_vectors.ts";
import type { LogVectors } from "./log_vectors.ts";
import type { EmbeddingModel } from "./model.ts";
import type { Closeness } from "./scale.ts";
import type { Vector } from "./vector.ts";

/** How many entries meaning may add to a ranking. */
const MAX_ENTRIES = 30;

export interface StoredVectors {
  log: LogVectors;
  lists: ReadonlyMap<string, ListVectors>;
}

/** A question with its vector, which it compares with the stored ones. */
export class EmbeddedQuestion implements Meaning {
  readonly #vector: Vector;
  readonly #closenessOf: Closeness;

  /** `period` is the one that the question names. */
  constructor(
    private readonly model: EmbeddingModel,
    private readonly stored: StoredVectors,
    private readonly question: { text: string; vector: Vector; period?: Period },
  ) {
    this.#vector = model.scale.centred(question.vector);
    this.#closenessOf = model.scale.closenessTo(this.#vector);
  }

  fuseList<Item>(
    name: string,
    byWords: Ranked<Item>[],
    items: readonly Item[],
    textOf: (item: Item) => string,
  ): Ranked<Item>[] {
    const list = this.stored.lists.get(name);
    if (!list || this.model.isReplaced) return byWords;
    const byMeaning = items.flatMap((item) => {
      const vector = list.vectorOf(textOf(item));
      return vector ? [{ item, closeness: this.#closenessOf(vector) }] : [];
    });
    return fuse(this.question.text, byWords, byMeaning);
  }

  /** Ranks the IDs of log entries. It adds only entries that pass the index's filter, as the words do. */
  fuseEntries(byWords: Ranked<number>[], index: LogIndex): Ranked<number>[] {
    const { model, question: { text, period } } = this;
    if (model.isReplaced) return byWords;
    const inPeriod = period ? this.#nearest(index.all(period)) : [];
    const others = this.#nearest(index.all())
      .filter(({ item }) => !inPeriod.some((other) => other.item === item));
    return fuse(text, byWords, [...inPeriod.map((near) => ({ ...near, weight: IN_PERIOD })), ...others]);
  }

  #nearest(ids: number[]): Near<number>[] {
    return this.stored.log.nearest(this.#vector, ids)
      .map(({ id, vector }) => ({ item: id, closeness: this.#closenessOf(vector) }))
      .sort((a, b) => b.closeness - a.closeness).slice(0, MAX_ENTRIES);
  }
}
