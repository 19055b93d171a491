// A list of phrases, as people type it and as it is stored. The manifest loads this, so it imports only plain data.
import * as z from "zod/mini";

const MAX_PHRASES = 20;
const MAX_PHRASE_LENGTH = 60;
const MAX_TYPED_LENGTH = 4000;
/** A phrase in brackets, one in quotes, or else all up to the next separator. */
const ITEM =
  /[[【［]([^[\]【】［］]*)[\]】］]|["“„«]([^"“”«»\n]*)["“”»]|([^\s,，、،;；|[\]【】［］][^,，、،;；|\t\r\n[\]【】［］]*)/g;
/** With one phrase on each line, a comma is part of its phrase. */
const LINE = /^[^[\]"“”\n]*$/gm;
const WORD = /[\p{L}\p{N}][\p{L}\p{N}\p{M}]*(?:'[\p{L}\p{M}]+)*/gu;

/** A phrase in lower case, with no punctuation but the apostrophes inside its words. */
function tidyPhrase(typed: string): string {
  const plain = typed.replace(/[’‘´`]/g, "'").normalize("NFKC").replace(/\p{Cf}/gu, "").replaceAll("İ", "i");
  return (plain.toLowerCase().match(WORD) ?? []).join(" ");
}

/** Reads `[hey nova] [nova, you around?]`, or phrases between commas or on lines of their own, and tidies each. */
export function readPhrases(typed: string): string[] {
  // The brackets of a pasted JSON list hold several phrases.
  const inner = /^\s*\[\s*(["“'][^\]]*["”'],?)\s*\]\s*$/.exec(typed)?.[1];
  const lines = typed.trim().includes("\n") ? typed.replace(LINE, "[$&]") : typed;
  // A bracket that was left open ends at the next one, or with the text.
  const items = (inner ?? lines.replace(/\[[^[\]]*(?=\[|$)/g, "$&]")).matchAll(ITEM);
  return tidyAll([...items].map(([, bracketed, quoted, bare]) => bracketed ?? quoted ?? bare ?? ""));
}

/** An item with no word stays as it was typed, so that the schema refuses it by name. */
function tidyAll(items: string[]): string[] {
  return [...new Set(items.map((item) => tidyPhrase(item) || item.trim()).filter(Boolean))];
}

/** In nova.json, an entry of a list is one phrase, even with a comma, unless it has brackets of its own. */
function readWritten(written: string | string[]): string[] {
  if (typeof written === "string") return /^\s*none\s*$/i.test(written) ? [] : readPhrases(written);
  return tidyAll(written.flatMap((entry) => entry.includes("[") ? readPhrases(entry) : entry));
}

/**
 * The schema of a list of phrases. It takes a list or a typed text, and gives the tidied list.
 * `fragment` matches what a comma leaves of a phrase, such as the "nova" of "Nova, go to sleep".
 */
export function phraseList(usual: string[], fragment: RegExp): z.ZodMiniType<string[], string | string[] | undefined> {
  const typed = z.string().check(z.maxLength(MAX_TYPED_LENGTH));
  const written = z.union([z.array(z.string()), typed], "must be a list of phrases, or a text such as [one] [two]");
  const phrase = z.string().check(
    z.regex(/[\p{L}\p{N}]/u, "must have a word"),
    z.maxLength(MAX_PHRASE_LENGTH),
    z.refine((one) => !fragment.test(one), "is only part of a phrase: put one that has a comma in [brackets]"),
  );
  const tidied = z.pipe(z.transform(readWritten), z.array(phrase).check(z.maxLength(MAX_PHRASES)));
  return z.prefault(z.pipe(written, tidied), usual);
}
