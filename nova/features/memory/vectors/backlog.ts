import type { StoredVector } from "./vector.ts";

/** A text that has no vector yet. */
export interface PendingText {
  text: string;
  /**
   * Called in a transaction, with no vector if the service has refused the text. It must store nothing if the text has
   * been changed or erased meanwhile.
   */
  settle(vector: StoredVector | undefined): void;
}

/** Texts that are to have vectors. */
export interface Backlog {
  /** Reads what is stored, and works out what is missing. Called whenever a model has been measured. */
  open(dimensions: number): void;
  pending(limit: number): PendingText[];
}
