import { comparable, type NoteEdit, type WrittenNote } from "./note.ts";

const TITLE = "# Nova memory";
/** Markdown's bullets, and those that phones and word processors write. */
const BULLET = String.raw`(?:(?:[-*+–·]|\d+[.)])[^\S\n]|[•◦▪‣●])`;
const FIRST_BULLET = new RegExp(`^${BULLET}`);
const HEADING = String.raw`#{1,6}[^\S\n]`;
/** A bullet and the indented lines that continue it, with any blank ones between those. */
const NOTE = new RegExp(String.raw`^${BULLET}.*(?:\n+(?:[ \u00a0]{2}|\t).*)*\n?`, "gm");
/** A note, a heading, a paragraph, or the line breaks between them. */
const BLOCK = new RegExp(
  String.raw`(${NOTE.source})|(^${HEADING}.*\n?)|.+(?:\n(?!${BULLET}|${HEADING}).+)*\n?|[\n\u2028\u2029]+`,
  "gm",
);
const CORE = /^#+[\s*_]+core(?:\s+notes)?[\s*_:#]*$/i;

/** A piece of a memory.md, exactly as it is written. */
export interface Block {
  source: string;
  note?: WrittenNote;
}

/** A heading, and all up to the next one. The first section has what comes before any heading. */
export interface Section {
  heading?: string;
  /** Whether its heading is `## Core`, or one below that. */
  isCore: boolean;
  blocks: Block[];
}

/** Splits a memory.md into pieces that, joined, give the same text. */
export function sectionsOf(text: string): Section[] {
  let section: Section = { isCore: false, blocks: [] };
  let coreLevel = Infinity;
  const sections = [section];
  for (const [source, bullet, headingLine] of text.matchAll(BLOCK)) {
    if (headingLine) {
      const heading = headingLine.trim();
      const level = headingLine.search(/\s/);
      if (level <= coreLevel) coreLevel = CORE.test(heading) ? level : Infinity;
      sections.push(section = { heading, isCore: coreLevel !== Infinity, blocks: [{ source }] });
      continue;
    }
    const { heading } = section;
    const note = bullet ? { text: bulletText(source), heading } : { text: source.trim(), heading, isProse: true };
    const isNote = bullet ? note.text !== "" : /[\p{L}\p{N}]/u.test(source);
    section.blocks.push({ source, note: isNote ? note : undefined });
  }
  return sections;
}

export function notesIn(text: string): WrittenNote[] {
  return sectionsOf(text).flatMap(({ blocks }) => blocks.flatMap(({ note }) => note ?? []));
}

export function withoutTitle(text: string): string {
  return text.replace(TITLE, "").trim();
}

/** The text with these edits made, and all else as it was. Making them a second time changes nothing. */
export function withEdits(text: string, edits: Omit<NoteEdit, "place">[]): string {
  const sections = sectionsOf(text);
  const present = new Set(sections.flatMap(({ blocks }) => blocks.map(({ note }) => note?.text)));
  const replacements = new Map<string | undefined, string>();
  const added: WrittenNote[] = [];
  for (const { before, after } of edits) {
    const fresh = after && !present.has(after.text) ? after : undefined;
    if (before && present.has(before.text)) replacements.set(before.text, fresh ? sourceOf(fresh) : "");
    else if (fresh) added.push(fresh);
    if (fresh) present.add(fresh.text);
  }
  if (!text.trim() && added.length > 0) return withEdits(`${TITLE}\n`, edits).replace(/\n+/, "\n\n");

  const parts = sections.map(({ heading, isCore, blocks }) => (
    { heading, isCore, text: blocks.map(({ source, note }) => replacements.get(note?.text) ?? source).join("") }
  ));
  for (const [heading, notes] of Map.groupBy(added, (note) => note.heading)) {
    // Only the owner makes a note a core one.
    const part = parts.findLast((one) => heading ? one.heading === heading : !one.isCore);
    const lines = notes.map((note) => note.isProse ? `\n${sourceOf(note)}` : sourceOf(note)).join("");
    const last = parts.at(-1);
    if (part) part.text = `${part.text.trimEnd()}${part.text && "\n"}${lines}${part === last ? "" : "\n"}`;
    else if (last) {
      last.text = `${last.text.trimEnd()}\n\n`;
      parts.push({ heading, isCore: CORE.test(heading ?? ""), text: `${heading}\n${lines}` });
    }
  }
  return parts.map((part) => part.text).join("");
}

/** The text without empty and repeated notes and spare blank lines. No word is changed. */
export function consolidated(text: string): string {
  // Repeats are dropped within each section only, since the same words under another heading are another fact.
  const deduplicated = text.split(/^(?=#)/m).map(withoutRepeats).join("");
  return deduplicated.replace(/(?<![ \t])[ \t]+$/gm, "").replace(/\n{3,}/g, "\n\n");
}

/** The text of each bullet, empty and repeated ones included. */
export function bulletsIn(text: string): string[] {
  return text.match(NOTE)?.map(bulletText) ?? [];
}

export function withoutBullet(line: string): string {
  return line.replace(FIRST_BULLET, "");
}

export function sourceOf({ text, isProse }: WrittenNote): string {
  return isProse ? `${text}\n` : `- ${text.replace(/\n(?=.)/g, "\n  ")}\n`;
}

function withoutRepeats(section: string): string {
  const seen = new Set([""]);
  return section.replace(NOTE, (block) => {
    const key = comparable(bulletText(block));
    if (seen.has(key)) return "";
    seen.add(key);
    return block.replace(/^\*/, "-");
  });
}

/** A note's text without its bullet and indentation. */
function bulletText(block: string): string {
  return withoutBullet(block).replace(/^(?:[ \u00a0]{2}|\t)/gm, "").trim();
}
