import { Buffer } from "node:buffer";
import { readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { renameFile } from "../../../../host/rename.ts";
import { messageOf, UserError } from "../../../../host/user_error.ts";
import { MAX_FILE_BYTES, readUserFile } from "../../../../host/user_files.ts";
import type { Audience } from "../../../api/audience.ts";
import { sha256 } from "../../../api/digest.ts";
import type { MemoryContext } from "../api/part.ts";
import type { MemorySettings } from "../api/settings.ts";
import { bulletsIn, consolidated, withEdits } from "./markdown.ts";
import { DM, EVERYWHERE, type NoteEdit, type Place, placeOf } from "./note.ts";

/** Some file systems keep times only to two seconds, so a second change within that can leave the same time. */
const TIME_STEP_MS = 2000;

type Folders = Pick<MemorySettings, "memoryFolder" | "accountId">;

/** One place's `memory.md`. The owner may edit it at any time, and text that an edit is not about is preserved. */
export class MemoryFile {
  readonly path: string;
  readonly #isForEverywhere: boolean;

  constructor(
    { memoryFolder, accountId }: Folders,
    ownerId: string,
    where: Audience | Place,
    ownerSuffix = "",
  ) {
    const place = typeof where === "string" ? where : placeOf(where);
    const name = place === DM || place === EVERYWHERE ? `${place}-${ownerId}` : place + ownerSuffix;
    this.#isForEverywhere = place === EVERYWHERE;
    this.path = join(memoryFolder, `${accountId}-${name}`, "memory.md");
  }

  /** Empty if there is no file. */
  text(): string {
    try {
      return readUserFile(this.path) ?? "";
    } catch (cause) {
      const why = whyUnreadable(cause instanceof Error ? cause.cause : cause);
      throw new UserError(
        this.#isForEverywhere
          ? `The memory.md of your notes for everywhere cannot be read. ${why}`
          : `This conversation's memory.md cannot be read. ${why} \`discord-nova status --json\` gives its path.`,
        { cause },
      );
    }
  }

  /** A value that stays the same until the file changes. Undefined if only reading the file can tell. */
  stamp(): string | undefined {
    try {
      const stat = statSync(this.path, { throwIfNoEntry: false });
      if (!stat) return "none";
      const { ino, size, mtimeMs, ctimeMs } = stat;
      return Math.abs(Date.now() - ctimeMs) > TIME_STEP_MS ? `${ino} ${size} ${mtimeMs} ${ctimeMs}` : undefined;
    } catch {
      return undefined;
    }
  }

  notes(): string[] {
    return bulletsIn(this.text());
  }

  edit(edits: Omit<NoteEdit, "place">[]): void {
    this.#rewrite((text) => withEdits(text, edits));
  }

  /** The whole file as an editor shows it, and a version that changes with it. */
  whole(): { text: string; version: string } {
    const text = this.text();
    return { text, version: sha256(text) };
  }

  /** Replaces the whole file, unless it has changed since it was at that version. */
  replace(written: string, version: string): void {
    const text = `${written.replace(/\r\n?/g, "\n").trimEnd()}\n`;
    this.#rewrite((earlier) => {
      if (sha256(earlier) === version || earlier === text) return text;
      throw new UserError(
        "These notes have changed since you opened them, so nothing was saved. Copy yours, and reload.",
      );
    });
  }

  /** Returns how many notes were dropped. */
  consolidate(): number {
    const before = this.notes().length;
    this.#rewrite(consolidated);
    return before - this.notes().length;
  }

  /** A crash may have left a draft, which has the notes too. */
  delete(): void {
    for (const path of [this.path, `${this.path}.new`]) rmSync(path, { force: true });
  }

  /** Applies `change` and replaces the file atomically. Starts over if someone has saved the file meanwhile. */
  #rewrite(change: (text: string) => string): void {
    const draft = `${this.path}.new`;
    for (;;) {
      const text = this.text();
      const changed = change(text);
      if (changed === text) return;
      if (Buffer.byteLength(changed) > MAX_FILE_BYTES) {
        throw new UserError(
          "This conversation's memory is full (1 MiB), so nothing was saved. Use `forget <words>` or `consolidate memory`.",
        );
      }
      Deno.mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
      writeFileSync(draft, changed, { mode: 0o600, flush: true });
      if (this.text() === text) return renameFile(draft, this.path);
    }
  }
}

/** `cause` is what reading or decoding the file threw. Its message may have the path, which is nothing for a server. */
function whyUnreadable(cause: unknown): string {
  if (cause instanceof TypeError) return "It is not UTF-8 text. Save it again with the encoding UTF-8.";
  if (cause instanceof Deno.errors.PermissionDenied) return "Its permissions do not let me read it.";
  if (cause instanceof Deno.errors.IsADirectory) return "It is a folder.";
  if (cause instanceof Deno.errors.NotADirectory) return "A file is in the place of one of its folders.";
  if (/larger than/.test(messageOf(cause))) return "It is too large: I read up to 1 MiB.";
  return "The system could not open it.";
}

/** The current owner's notes for one conversation or place. */
export function memoryFileOf({ settings, owner }: MemoryContext, where: Audience | Place): MemoryFile {
  return new MemoryFile(settings, owner.id, where, owner.folderSuffix);
}

/** The server channels that have a folder of an owner's notes. */
export function channelsWithMemory(
  { settings, owner }: { settings: Folders; owner: { folderSuffix: string } },
): string[] {
  const pattern = new RegExp(`^${RegExp.escape(settings.accountId)}-(\\d+)${owner.folderSuffix}$`);
  try {
    return readdirSync(settings.memoryFolder).sort().flatMap((name) => pattern.exec(name)?.[1] ?? []);
  } catch (cause) {
    if (["ENOENT", "ENOTDIR"].includes(Object(cause).code)) return [];
    throw new UserError("The folder of the notes cannot be read.", { cause });
  }
}
