/** The pages of Discord's lists that have been fetched, so that a later call need not fetch them again. */
export class PageCache {
  readonly #pages = new Map<string, unknown>();
  /** How many times a page came from here and not from Discord. */
  hits = 0;

  /** A failure is never kept. */
  async getOrLoad<Body>(key: string, load: () => Promise<Body>): Promise<Body> {
    if (this.#pages.has(key)) this.hits++;
    else this.#pages.set(key, await load());
    return this.#pages.get(key) as Body;
  }
}
