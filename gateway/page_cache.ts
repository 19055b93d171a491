/** Caches the pages of Discord's lists, so that a later call need not fetch them again. */
export class PageCache {
  readonly #pages = new Map<string, unknown>();
  /** How many times a page was served from the cache. */
  hits = 0;

  /** Returns the cached page or loads it. A failure is never cached. */
  async getOrLoad<Body>(key: string, load: () => Promise<Body>): Promise<Body> {
    if (this.#pages.has(key)) this.hits++;
    else this.#pages.set(key, await load());
    return this.#pages.get(key) as Body;
  }
}
