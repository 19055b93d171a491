import { visibleText } from "./visible_text.ts";

/** Someone else's words as they can be quoted in a message: on one line, shortened, and with their Markdown escaped. */
export function plainText(text: unknown, length = 60): string {
  return [...visibleText(`${text}`).replace(/\s+/g, " ")].slice(0, length).join("").replace(/[\\*_~|`<>[\]]/g, "\\$&");
}

/** `plainText`, with an ellipsis if the text is longer than `length`. */
export function plainExcerpt(text: string, length: number): string {
  return plainText(text, length) + ([...text].length > length ? "…" : "");
}
