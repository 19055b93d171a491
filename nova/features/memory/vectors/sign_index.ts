import type { StoredVector, Vector } from "./vector.ts";

/** How many consecutive IDs are read, and dropped, together. */
const PAGE_SIZE = 256;
/** Only this many leading dimensions are kept, so that a larger model costs no more time or memory. */
const MAX_DIMENSIONS = 512;

interface Page {
  /** For each ID, whether it has a vector. */
  isPresent: Uint8Array;
  signs: Uint8Array;
}

/**
 * A cache of one bit for each dimension of each stored vector: its sign. That is an eighth of the stored size, and
 * enough to pick the few vectors that are worth reading whole.
 */
export class SignIndex {
  readonly #pages = new Map<number, Page>();
  /** Bytes for each vector. */
  readonly #width: number;

  /** `read` gives the vectors whose IDs are from `from` and before `until`. */
  constructor(
    dimensions: number,
    private readonly read: (from: number, until: number) => { id: number; vector: StoredVector }[],
  ) {
    this.#width = Math.ceil(Math.min(dimensions, MAX_DIMENSIONS) / 8);
  }

  /** Reads the page of this ID ahead of a search, and gives the first ID after that page. */
  load(id: number): number {
    this.#page(pageOf(id));
    return (pageOf(id) + 1) * PAGE_SIZE;
  }

  /** Call it when this ID's vector has been added, changed or deleted. */
  invalidate(id: number): void {
    this.#pages.delete(pageOf(id));
  }

  /** The `limit` of these IDs whose vectors seem nearest, in no order. It is fastest if the IDs are sorted. */
  nearest(question: Vector, ids: number[], limit: number): number[] {
    const [sums, width] = [this.#sumsOf(question), this.#width];
    const best: { id: number; score: number }[] = [];
    const trim = (): number => best.sort((a, b) => b.score - a.score).splice(limit)[0]?.score ?? -Infinity;
    let [least, pageNumber] = [-Infinity, -1];
    let page: Page | undefined;
    for (const id of ids) {
      if (pageOf(id) !== pageNumber) page = this.#page(pageNumber = pageOf(id));
      if (!page?.isPresent[id % PAGE_SIZE]) continue;
      const score = scoreOf(sums, page.signs, id % PAGE_SIZE * width, width);
      if (score > least && best.push({ id, score }) === 2 * limit) least = trim();
    }
    trim();
    return best.map(({ id }) => id);
  }

  #page(number: number): Page {
    return this.#pages.getOrInsertComputed(number, () => {
      const width = this.#width;
      const page = { isPresent: new Uint8Array(PAGE_SIZE), signs: new Uint8Array(PAGE_SIZE * width) };
      for (const { id, vector } of this.read(number * PAGE_SIZE, (number + 1) * PAGE_SIZE)) {
        page.isPresent[id % PAGE_SIZE] = 1;
        writeSigns(vector.subarray(0, MAX_DIMENSIONS), page.signs, id % PAGE_SIZE * width);
      }
      return page;
    });
  }

  /** For each byte and each of its values, the sum of the question's dimensions whose bits are set. */
  #sumsOf(question: Vector): Float32Array {
    const sums = new Float32Array(this.#width * 256);
    for (let byte = 0; byte < this.#width; byte++) {
      for (let value = 1; value < 256; value++) {
        const bit = 31 - Math.clz32(value);
        sums[byte * 256 + value] = (sums[byte * 256 + value - (1 << bit)] ?? 0) + (question[byte * 8 + bit] ?? 0);
      }
    }
    return sums;
  }
}

const pageOf = (id: number): number => Math.floor(id / PAGE_SIZE);

function writeSigns(vector: StoredVector, signs: Uint8Array, start: number): void {
  for (let place = 0; place < vector.length; place++) {
    const byte = start + (place >> 3);
    // The shift gives 1 for a positive value. A comparison would be mispredicted half of the time.
    signs[byte] = (signs[byte] ?? 0) | (0 - (vector[place] ?? 0)) >>> 31 << (place & 7);
  }
}

function scoreOf(sums: Float32Array, signs: Uint8Array, start: number, width: number): number {
  let score = 0;
  for (let byte = 0; byte < width; byte++) score += sums[byte << 8 | (signs[start + byte] ?? 0)] ?? 0;
  return score;
}
