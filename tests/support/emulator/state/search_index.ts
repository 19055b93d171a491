import { embedTexts, textBlocks } from "./carriers.ts";

/** The ways in which a server's search lags behind its messages. */
export class SearchIndex {
  /** Messages that are in here are not found yet. */
  pending = new Set();
  #refusals = 0;
  #retryAfter = 0;
  #staleEvery = Infinity;

  /** The next searches answer 202. */
  notIndexed(times = 1, { retryAfter = 0 } = {}) {
    this.#refusals = times;
    this.#retryAfter = retryAfter;
  }

  /**
   * One result in `every` becomes a deleted message that the index still counts. Pages come back short and
   * `total_results` runs high, yet a client that advances by its limit sees each real hit exactly once.
   */
  shortPages(every = 5) {
    this.#staleEvery = every;
  }

  /** The seconds to wait, if this search is to be put off. */
  takeDelay() {
    return this.#refusals-- > 0 ? this.#retryAfter : undefined;
  }

  /** The hits as the index counts them, with `null` for each stale entry. */
  withStaleEntries(hits) {
    return hits.flatMap((hit, index) => index && index % (this.#staleEvery - 1) === 0 ? [null, hit] : [hit]);
  }
}

export function tokens(text) {
  return text.toLowerCase().match(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[\p{sc=Latin}\p{N}_]+|\p{L}+/gu) ?? [];
}

/** Whether the message has every term as a whole word, with at most `slop` other words among them. */
export function containsTerms(message, terms, slop) {
  const { content, embeds, components } = message.forwarded?.snapshot ?? message;
  const text = [content, ...embeds.flatMap(embedTexts), ...textBlocks(components)].join("\n").toLowerCase();
  if (!terms.length || !terms.every((term) => text.includes(term))) return false;
  const words = tokens(text);
  return words.some((_, start) => {
    const span = words.slice(start, start + terms.length + slop);
    return terms.every((term) => span.includes(term));
  });
}
