import type { ArchiveWriter, FetchedPage } from "./writer.ts";

/** The longest that a page stays buffered. A crash loses the buffer, and the next sync fetches it again. */
const WAIT_MS = 1000;

/** Buffers pages of history and stores them together, because a commit costs more than a page's hundred inserts. */
export class PageBuffer implements Disposable {
  readonly #pages: FetchedPage[] = [];
  readonly #waiting: (() => void)[] = [];
  #timer?: ReturnType<typeof setTimeout>;
  /** The first write error. Once a page is lost, no later page may be stored, or the span would have a gap. */
  #failure?: unknown;

  constructor(private readonly writer: ArchiveWriter, private readonly pagesAtOnce: number) {}

  add(page: FetchedPage): void {
    this.#pages.push(page);
    if (this.#failure || this.#pages.length >= this.pagesAtOnce) return this.flush();
    this.#timer ??= setTimeout(() => this.#write(), WAIT_MS);
  }

  /** Runs `work` once the pages added so far are stored. */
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
