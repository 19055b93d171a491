import type { ArchiveWriter, FetchedPage } from "./writer.ts";

/** All that a kill can lose, for the next sync to fetch again. */
const WAIT_MS = 1000;

/** Gathers pages and stores them together, because a commit costs more than the hundred messages of one. */
export class PageBuffer implements Disposable {
  readonly #pages: FetchedPage[] = [];
  readonly #waiting: (() => void)[] = [];
  #timer?: ReturnType<typeof setTimeout>;
  /** A later page must not be stored after an earlier one was lost. */
  #failure?: unknown;

  constructor(private readonly writer: ArchiveWriter, private readonly pagesAtOnce: number) {}

  add(page: FetchedPage): void {
    this.#pages.push(page);
    if (this.#failure || this.#pages.length >= this.pagesAtOnce) return this.flush();
    this.#timer ??= setTimeout(() => this.#write(), WAIT_MS);
  }

  /** Does this once the pages added so far are stored. */
  afterwards(work: () => void): void {
    this.#waiting.push(work);
    if (this.#pages.length === 0) this.flush();
  }

  flush(): void {
    this.#write();
    if (this.#failure) throw this.#failure;
  }

  [Symbol.dispose](): void {
    this.#write();
  }

  #write(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const [pages, waiting] = [this.#pages.splice(0), this.#waiting.splice(0)];
    if (this.#failure) return;
    try {
      this.writer.store(...pages);
      for (const work of waiting) work();
    } catch (error) {
      this.#failure = error;
    }
  }
}
