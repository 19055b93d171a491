import type { DatabaseSync, SQLInputValue } from "node:sqlite";
import type { Author, NoteEdit, Place } from "./note.ts";

/** Edits that are made together, and undone together. */
export interface Change {
  /** Where it was asked for. In a server, only that channel's history has it. */
  place: Place;
  author: Author;
  edits: NoteEdit[];
  /** The channel in which a line tells of it. A command's own reply does that for the owner's changes. */
  channelId?: string;
  /** Names the request whose model asked for it, so that a rerun does not ask again. */
  origin?: string;
  /** The number of the version that it undoes, or of the offer that it accepts. */
  undoes?: number;
  accepts?: number;
}

export interface Version extends Change {
  id: number;
  at: number;
  /** `offered` waits for the owner. `pending` is decided, but may not be in the file yet. */
  state: "offered" | "pending" | "applied" | "undone";
}

/** The table of one owner's changes to notes. An erased note stays in it with an empty text. */
export class Versions {
  constructor(private readonly database: DatabaseSync, private readonly ownerId: string) {}

  add(version: Omit<Version, "id">): Version {
    const { place, state, origin = null, ...change } = version;
    const { lastInsertRowid } = this.database
      .prepare("INSERT INTO memory_note_versions (owner_id, place, state, origin, change) VALUES (?, ?, ?, ?, ?)")
      .run(this.ownerId, place, state, origin, JSON.stringify(change));
    return { ...version, id: Number(lastInsertRowid) };
  }

  update({ id, place: _place, origin: _origin, state, ...change }: Version): void {
    this.database.prepare("UPDATE memory_note_versions SET state = ?, change = ? WHERE id = ?")
      .run(state, JSON.stringify(change), id);
  }

  delete(id: number): void {
    this.database.prepare("DELETE FROM memory_note_versions WHERE id = ?").run(id);
  }

  get(id: number): Version | undefined {
    return this.#select("id = ?", id)[0];
  }

  /** Oldest first, as are the next two. */
  all(): Version[] {
    return this.#select("TRUE ORDER BY id");
  }

  inState(state: Version["state"]): Version[] {
    return this.#select("state = ? ORDER BY id", state);
  }

  ofOrigin(origin: string): Version[] {
    return this.#select("origin = ? ORDER BY id", origin);
  }

  /** The changes that were made, the latest first. With no place, those of every place. */
  latest(count: number, place?: Place): Version[] {
    const condition = "state IN ('applied', 'undone') AND place = coalesce(?, place) ORDER BY id DESC LIMIT ?";
    return this.#select(condition, place ?? null, count);
  }

  /** The latest change that stands and is no undoing, so that each `undo` goes one further back. */
  lastToUndo(place?: Place): Version | undefined {
    const condition = "state = 'applied' AND change ->> 'undoes' IS NULL AND place = coalesce(?, place)";
    return this.#select(`${condition} ORDER BY id DESC LIMIT 1`, place ?? null)[0];
  }

  since(time: number): Version[] {
    return this.#select("change ->> 'at' >= ? ORDER BY id", time);
  }

  #select(condition: string, ...values: SQLInputValue[]): Version[] {
    return this.database.prepare(`SELECT * FROM memory_note_versions WHERE owner_id = ? AND ${condition}`)
      .all(this.ownerId, ...values)
      .map(({ id, place, state, origin, change }) => (
        { ...JSON.parse(`${change}`), id, place, state, origin: origin ?? undefined }
      ));
  }
}
