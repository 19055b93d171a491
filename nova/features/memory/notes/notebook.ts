import { UserError } from "../../../../host/user_error.ts";
import { sha256 } from "../../../api/digest.ts";
import type { MemoryContext } from "../api/part.ts";
import { notesIn } from "./markdown.ts";
import { channelsWithMemory, type MemoryFile, memoryFileOf } from "./memory_file.ts";
import { type Author, DM, EVERYWHERE, type Note, type NoteEdit, type Place, type WrittenNote } from "./note.ts";
import { Versions } from "./versions.ts";

/** One memory.md as it was read. It is the same object for as long as the file stays the same. */
export interface PlaceNotes {
  place: Place;
  text: string;
  /** Each text once, in the file's order. */
  notes: Note[];
}

/** Reads the owner's files of notes, joins each note with its details, and makes a version of each edit by hand. */
export class Notebook {
  readonly versions: Versions;
  readonly #cache = new Map<Place, { stamp?: string; read: PlaceNotes }>();
  readonly #listeners: (() => void)[] = [];

  constructor(private readonly context: MemoryContext) {
    this.versions = new Versions(context.store.database, context.owner.id);
  }

  /** Calls `listener` for each change of the notes, inside that change's transaction. */
  onChange(listener: () => void): void {
    this.#listeners.push(listener);
  }

  fileOf(place: Place): MemoryFile {
    return memoryFileOf(this.context, place);
  }

  places(): Place[] {
    return [DM, EVERYWHERE, ...unlessUnreadable(() => channelsWithMemory(this.context)) ?? []];
  }

  /** Throws a `UserError` if the file cannot be read. Whatever has changed in it is put down to `editor`. */
  read(place: Place, editor: Author = "file"): PlaceNotes {
    const file = this.fileOf(place);
    const [cached, stamp] = [this.#cache.get(place), file.stamp()];
    if (stamp && cached?.stamp === stamp) return cached.read;
    const text = file.text();
    const read = cached?.read.text === text ? cached.read : { place, text, notes: this.#compare(place, text, editor) };
    this.#cache.set(place, { stamp, read });
    return read;
  }

  /** Without the files that cannot be read. Their own conversations are told of that. */
  readAll(places: Place[] = this.places()): PlaceNotes[] {
    return places.flatMap((place) => unlessUnreadable(() => this.read(place)) ?? []);
  }

  /** At an owner's first start, takes the notes that are there already as they are: with no date, and no version. */
  adoptFiles(): void {
    const { store, owner } = this.context;
    if (store.database.prepare("SELECT 1 FROM memory_note_owners WHERE owner_id = ?").get(owner.id)) return;
    store.transaction(() => {
      store.database.prepare("INSERT INTO memory_note_owners VALUES (?, ?)").run(owner.id, owner.folderSuffix);
      for (const place of this.places()) {
        const notes = notesIn(unlessUnreadable(() => this.fileOf(place).text()) ?? "");
        this.record(notes.map((after) => ({ place, after })));
      }
    });
  }

  /** Stores the details of edits that are in the files. Call it in a transaction. */
  record(edits: NoteEdit[]): void {
    const { store: { database }, owner } = this.context;
    for (const listener of this.#listeners) listener();
    for (const { place, before, after } of edits) {
      this.#cache.delete(place);
      if (before) {
        database.prepare("DELETE FROM memory_notes WHERE owner_id = ? AND place = ? AND digest = ?")
          .run(owner.id, place, sha256(before.text));
      }
      if (after) {
        database.prepare("INSERT OR IGNORE INTO memory_notes VALUES (?, ?, ?, ?)")
          .run(owner.id, place, sha256(after.text), JSON.stringify(after));
      }
    }
  }

  clearCache(): void {
    this.#cache.clear();
  }

  /** The notes of a file's text. Where they differ from the stored ones, that is stored, as one version. */
  #compare(place: Place, text: string, editor: Author): Note[] {
    const { store, clock } = this.context;
    const stored = this.#stored(place);
    const written = new Map<string, WrittenNote>();
    for (const note of notesIn(text)) written.getOrInsert(note.text, note);

    const removed = stored.values().filter((note) => !written.has(note.text)).toArray();
    const fresh = written.values().filter((note) => !stored.has(note.text)).toArray();
    const edits = this.#editsFor(place, removed, fresh, editor);
    const added = new Map(edits.map(({ after }) => [after?.text, after]));
    const moves: NoteEdit[] = [];
    const notes = written.values().map(({ text, heading, isProse }): Note => {
      const before = stored.get(text);
      const after = { ...before ?? added.get(text), text, heading, isProse };
      if (before && (before.heading !== heading || before.isProse !== isProse)) moves.push({ place, before, after });
      return after;
    }).toArray();

    if (edits.length === 0 && moves.length === 0) return notes;
    store.transaction(() => {
      this.record([...edits, ...moves]);
      if (edits.length > 0) this.versions.add({ place, author: editor, edits, at: clock.now(), state: "applied" });
    });
    return notes;
  }

  #editsFor(place: Place, removed: Note[], fresh: WrittenNote[], author: Author): NoteEdit[] {
    // An editor that saves in two steps empties the file for a moment. A note that comes back keeps its details.
    const lastEdits = fresh.length > 0 ? this.versions.latest(1, place)[0]?.edits ?? [] : [];
    const justRemoved = new Map(lastEdits.map(({ before }) => [before?.text, before]));
    const at = this.context.clock.now();
    const added = fresh.map((note): Note => (
      { ...justRemoved.get(note.text) ?? { author, sureness: "certain", at }, ...note }
    ));
    const [[before], [after]] = [removed, added];
    if (before && after && removed.length + added.length === 2) {
      return [{ place, before, after: { sources: before.sources, ...after } }];
    }
    return [...removed.map((before) => ({ place, before })), ...added.map((after) => ({ place, after }))];
  }

  #stored(place: Place): Map<string, Note> {
    const { store: { database }, owner } = this.context;
    const rows = database.prepare("SELECT note FROM memory_notes WHERE owner_id = ? AND place = ? ORDER BY rowid");
    const notes = rows.all(owner.id, place).map((row): Note => JSON.parse(`${row.note}`));
    return new Map(notes.map((note) => [note.text, note]));
  }
}

function unlessUnreadable<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
  }
}
