import { LRUCache } from "lru-cache";
import type { Picture } from "../../media/image.ts";
import { sha256 } from "./digest.ts";

const MAX_CHARACTERS = 32 * 2 ** 20;
const KEPT_MS = 60 * 60_000;

/** A picture, or any other file in the same form. Without a name, it is named after its type. */
export interface KeptFile extends Picture {
  name?: string;
}

/** The latest files that tools have returned in one conversation, which its model can attach by their IDs. */
export class KeptFiles {
  readonly #files = new LRUCache<string, KeptFile>({
    maxSize: MAX_CHARACTERS,
    sizeCalculation: ({ data }) => data.length + 1,
    ttl: KEPT_MS,
    ttlAutopurge: true,
  });

  /** Gives the ID to tell the model. The same content always has the same ID. */
  keep(file: KeptFile): string {
    const id = sha256(file.data).slice(0, 8);
    this.#files.set(id, { ...this.#files.get(id), ...file });
    return id;
  }

  get(id: string): KeptFile | undefined {
    return this.#files.get(id);
  }

  clear(): void {
    this.#files.clear();
  }
}
