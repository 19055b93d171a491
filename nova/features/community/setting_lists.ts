// Lists of words and phrases, as people type them into a setting.

/** A quoted phrase that is a whole item, or else all up to the next comma, semicolon, tab or line end. */
const ITEM = /(?:"((?:[^"\n]|"")*)"|“([^”\n]*)”) *(?=[,，、;；\t\r\n]|$)|([^\s,，、;；][^,，、;；\t\r\n]*)/g;

/** Quotes keep a phrase with a comma whole. Of items that differ only in case, the first is kept. */
export function readList(typed: string): string[] {
  const inner = /^\s*\[\s*(".*")\s*\]\s*$/s.exec(typed)?.[1] ?? typed;
  const items = new Map<string, string>();
  for (const [, quoted, curly, bare = ""] of inner.matchAll(ITEM)) {
    const item = (quoted?.replaceAll('""', '"') ?? curly ?? bare).replace(/[\s\p{Cc}]+/gu, " ").trim();
    if (item && !items.has(item.toLowerCase())) items.set(item.toLowerCase(), item);
  }
  return [...items.values()];
}

/** One item, written so that `readList` gives it back. */
export function writeItem(item: string): string {
  return /[,，、;；\t]|^["“]|^\[ ?"|^none$/i.test(item) ? `"${item.replaceAll('"', '""')}"` : item;
}
