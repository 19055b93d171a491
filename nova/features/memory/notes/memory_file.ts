import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { existsSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { UserError } from "../../../../host/user_error.ts";
import { readUserFile } from "../../../../host/user_files.ts";
import type { Audience } from "../../../api/audience.ts";
import type { MemoryContext } from "../api/part.ts";
import type { MemorySettings } from "../api/settings.ts";

const HEADING = "# Nova memory";
const MAX_NOTE_LENGTH = 2000;
const MAX_FILE_BYTES = 16 * 1024;
/** A bullet and the indented lines that continue it, with any blank ones between those. */
const NOTE = /^(?:[-*+]|\d+\.)[^\S\n].*(?:\n+(?:[ \u00a0]{2}|\t).*)*\n?/gm;

/**
 * One conversation's `memory.md`. The owner may edit it at any time, so it is never cached, and text that is not a note
 * is preserved.
 */
export class MemoryFile {
  readonly path: string;

  constructor(
    { memoryFolder, accountId }: MemorySettings,
    ownerId: string,
    { channelId, guildId }: Audience,
    ownerSuffix = "",
  ) {
    this.path = join(memoryFolder, `${accountId}-${guildId ? channelId + ownerSuffix : `dm-${ownerId}`}`, "memory.md");
  }

  /** The file's text, without its heading. */
  read(): string {
    return this.#text().replace(HEADING, "").trim();
  }

  notes(): string[] {
    return this.#text().match(NOTE)?.map(noteText) ?? [];
  }

  /** Adds a note. Returns false if it was there already. */
  add(written: string): boolean {
    const note = written.replace(/\r\n?|[\u2028\u2029]/g, "\n").trim();
    if (note.length > MAX_NOTE_LENGTH) {
      throw new UserError(
        `A note holds ${MAX_NOTE_LENGTH} characters, and that has ${note.length}. Nothing was saved.`,
      );
    }
    if (this.notes().some((other) => sameNote(other, note))) return false;
    this.#rewrite((text) => {
      const longer = `${text.trim() ? text.trimEnd() : `${HEADING}\n`}\n- ${note.replace(/\n(?=.)/g, "\n  ")}\n`;
      if (Buffer.byteLength(longer) <= MAX_FILE_BYTES) return longer;
      throw new UserError(
        "This conversation's memory is full (16 KiB), so nothing was saved. Use `forget <words>` or `consolidate memory`.",
      );
    });
    return true;
  }

  remove(note: string): void {
    this.#rewrite((text) => text.replace(NOTE, (block) => noteText(block) === note ? "" : block));
  }

  /** The whole file as an editor shows it, and a version that changes with it. */
  whole(): { text: string; version: string } {
    const text = this.#text();
    return { text, version: versionOf(text) };
  }

  /** Replaces the whole file, unless it has changed since it was at that version. */
  replace(written: string, version: string): void {
    const text = `${written.replace(/\r\n?/g, "\n").trimEnd()}\n`;
    if (Buffer.byteLength(text) > MAX_FILE_BYTES) throw new UserError("Memory holds 16 KiB, so nothing was saved.");
    this.#rewrite((earlier) => {
      if (versionOf(earlier) === version || earlier === text) return text;
      throw new UserError(
        "These notes have changed since you opened them, so nothing was saved. Copy yours, and reload.",
      );
    });
  }

  /** Drops empty and repeated notes and spare blank lines, changing no word. Returns how many notes were dropped. */
  consolidate(): number {
    const before = this.notes().length;
    this.#rewrite((text) => {
      // Repeats are dropped within each section only, since the same words under another heading are another fact.
      const deduplicated = text.split(/^(?=#)/m).map(withoutRepeats).join("");
      return deduplicated.replace(/(?<![ \t])[ \t]+$/gm, "").replace(/\n{3,}/g, "\n\n");
    });
    return before - this.notes().length;
  }

  #text(): string {
    try {
      return readUserFile(this.path) ?? "";
    } catch (cause) {
      throw new UserError(
        "This conversation's memory.md cannot be read. It has to be a UTF-8 text file of up to 1 MiB, not a link.",
        {
          cause,
        },
      );
    }
  }

  /** Applies `change` and replaces the file atomically. Starts over if someone has saved the file meanwhile. */
  #rewrite(change: (text: string) => string): void {
    const draft = `${this.path}.new`;
    for (;;) {
      const text = this.#text();
      const changed = change(text);
      if (changed === text) return;
      Deno.mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
      writeFileSync(draft, changed, { mode: 0o600, flush: true });
      if (this.#text() === text) return Deno.renameSync(draft, this.path);
    }
  }
}

/** The current owner's notes for one conversation. */
export function memoryFileOf({ settings, owner }: MemoryContext, audience: Audience): MemoryFile {
  return new MemoryFile(settings, owner.id, audience, owner.folderSuffix);
}

/** The server channels that have a folder of the current owner's notes. */
export function channelsWithMemory({ settings, owner }: MemoryContext): string[] {
  if (!existsSync(settings.memoryFolder)) return [];
  const pattern = new RegExp(`^${RegExp.escape(settings.accountId)}-(\\d+)${owner.folderSuffix}$`);
  return [...Deno.readDirSync(settings.memoryFolder)].flatMap(({ name }) => pattern.exec(name)?.[1] ?? []);
}

function versionOf(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}

function withoutRepeats(section: string): string {
  const seen = new Set([""]);
  return section.replace(NOTE, (block) => {
    const key = comparable(noteText(block));
    if (seen.has(key)) return "";
    seen.add(key);
    return block.replace(/^\*/, "-");
  });
}

/** A note's text without its bullet and indentation. */
function noteText(block: string): string {
  return block.replace(/^\S+\s/, "").replace(/^(?:[ \u00a0]{2}|\t)/gm, "").trim();
}

/**
 * A note in the form in which notes are compared: without its first capital, extra spaces and last full stop. Other
 * capitals may matter, as in a password.
 */
function comparable(note: string): string {
  return note.normalize("NFC").replace(/^./u, (first) => first.toLowerCase()).replace(/\s+/g, " ").replace(
    /(?<![.!\s])[.!\s]+$/,
    "",
  );
}

function sameNote(a: string, b: string): boolean {
  return comparable(a) === comparable(b);
}
