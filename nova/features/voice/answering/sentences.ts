/** Text with no sentence's end is cut at a pause once it is this long, so that speech need not wait for all of it. */
const MAX_SENTENCE_LENGTH = 240;
/** The lookbehind keeps a long run of marks from being searched again from each of them. */
const ENDING = /(?<![.!?…])[.!?…]+["'”’)\]*_]*(?=\s)|[。！？]+[」』）]*|\n/g;
/** A full stop that ends no sentence: that of a title, an initial, a list's number or a common abbreviation. */
const ABBREVIATION =
  /(?:^\s*\d+|(?:^|[\s(])(?:Mrs?|Ms|Dr|Prof|St|Mt|Jr|Sr|vs|approx|e\.g|i\.e|[A-Z](?:\.[A-Z])+)|\b[A-Z]\w+ [A-HJ-Z])\.$/;
/** What no cut may fall in, whether or not it has been closed yet: code, a spoiler and a link's label. */
const UNBROKEN = /```[^]*?(?:```|(?![^]))|`[^`\n]*(?:`|(?![^]))|\|\|[^]*?(?:\|\||(?![^]))|\[[^\]\n]*(?:\]|(?![^]))/g;

/** The sentences at the start of streamed Markdown that are sure to be whole. Joined, they are that start exactly. */
export function wholeSentences(text: string): string[] {
  const prose = text.replace(UNBROKEN, (found) => "x".repeat(found.length));
  const sentences: string[] = [];
  let start = 0;
  const cutAt = (end: number): void => {
    sentences.push(text.slice(start, end));
    start = end;
  };
  for (const { index, 0: ending } of prose.matchAll(ENDING)) {
    if (!ABBREVIATION.test(prose.slice(start, index + ending.length))) cutAt(index + ending.length);
  }
  while (prose.length - start > MAX_SENTENCE_LENGTH) {
    const head = prose.slice(start, start + MAX_SENTENCE_LENGTH);
    const [clause] = /^.+(?:[,;:] |[，、；])/.exec(head) ?? /^.+ /.exec(head) ?? [];
    if (!clause) break;
    cutAt(start + clause.length);
  }
  return sentences;
}
