import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { SQLInputValue } from "node:sqlite";
import { DAY_MS } from "../../../../gateway/time/time.ts";
import type { FeatureClock } from "../../../api/context.ts";
import type { Store } from "../../../api/store.ts";
import { type Library, MAX_SONGS, type Song } from "./song.ts";
import { songsFolder } from "./tables.ts";

/** How long a new song can be saved, and how many of one person's are kept meanwhile. */
export const UNSAVED_DAYS = 7;
const MAX_UNSAVED = 10;

export interface NewSong {
  /** Of letters, digits and hyphens, since it names the file. */
  id: string;
  name: string;
  audio: Uint8Array;
  /** The format's extension, such as `mp3`. */
  extension: string;
  seconds?: number;
  makerId: string;
  guildId?: string;
  channelId: string;
}

/** Every song that Nova keeps, each with its audio file. It holds the limits, and the caller decides who may. */
export class SongStore {
  readonly #listeners: (() => void)[] = [];

  constructor(
    private readonly store: Store,
    /** The bot's own folder. */
    private readonly folder: string,
    private readonly clock: Pick<FeatureClock, "now">,
  ) {}

  /** Calls this whenever a song has been moved, renamed or deleted. */
  onChange(listener: () => void): void {
    this.#listeners.push(listener);
  }

  /** In the order in which they were saved, which is a playlist's. */
  list({ kind, id }: Library): Song[] {
    return this.#select("library_kind = ? AND library_id = ? ORDER BY position", kind, id);
  }

  /** Undefined once it has been deleted, so ask again just before playing it. */
  get(id: string): Song | undefined {
    return this.#select("id = ?", id)[0];
  }

  /** The songs of a person's that are not saved yet, newest first. */
  unsavedOf(makerId: string): Song[] {
    return this.#select("library_kind IS NULL AND maker_id = ? ORDER BY made_at DESC, rowid DESC", makerId);
  }

  /** The songs that were made in a channel, saved or not, newest first. */
  madeIn(channelId: string): Song[] {
    return this.#select("channel_id = ? ORDER BY made_at DESC, rowid DESC", channelId);
  }

  /** Keeps a new song, in no library. An ID that is kept already changes nothing. */
  add({ id, name, audio, extension, seconds, makerId, guildId, channelId }: NewSong): Song {
    const kept = this.get(id);
    if (kept) return kept;
    const madeAt = this.clock.now();
    const file = `${id}.${extension}`;
    const path = join(songsFolder(this.folder), file);
    mkdirSync(songsFolder(this.folder), { recursive: true, mode: 0o700 });
    writeFileSync(path, audio, { mode: 0o600, flush: true });
    this.store.database.prepare("INSERT INTO songs VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL, NULL, NULL)")
      .run(id, name, file, seconds ?? null, makerId, guildId ?? null, channelId, madeAt);
    for (const old of this.unsavedOf(makerId).slice(MAX_UNSAVED)) this.delete(old);
    return { id, name, path, seconds, makerId, guildId, channelId, madeAt };
  }

  /** Puts a song at the end of a library, and so out of any other. False if that library is full. */
  moveTo(song: Song, library: Library, name: string, replaced?: Song): boolean {
    if (replaced) this.delete(replaced);
    if (this.list(library).length >= MAX_SONGS[library.kind]) return false;
    this.store.database.prepare(
      `UPDATE songs SET library_kind = ?, library_id = ?, name = ?, offered_to = NULL,
        position = (SELECT coalesce(max(position), 0) + 1 FROM songs) WHERE id = ?`,
    ).run(library.kind, library.id, name, song.id);
    this.#changed();
    return true;
  }

  offer(song: Song, server: Library): void {
    this.store.database.prepare("UPDATE songs SET offered_to = ? WHERE id = ?").run(server.id, song.id);
  }

  rename(song: Song, name: string): void {
    this.store.database.prepare("UPDATE songs SET name = ? WHERE id = ?").run(name, song.id);
    this.#changed();
  }

  delete(song: Song): void {
    // The audio goes first, since nothing would find it again without its row.
    rmSync(song.path, { force: true });
    this.store.database.prepare("DELETE FROM songs WHERE id = ?").run(song.id);
    this.#changed();
  }

  /** Deletes the new songs that nobody saved in time. */
  deleteExpired(): void {
    const madeBy = this.clock.now() - UNSAVED_DAYS * DAY_MS;
    for (const song of this.#select("library_kind IS NULL AND made_at <= ?", madeBy)) this.delete(song);
  }

  #changed(): void {
    for (const listener of this.#listeners) listener();
  }

  #select(where: string, ...values: SQLInputValue[]): Song[] {
    const textOf = (value: unknown): string | undefined => value === null ? undefined : `${value}`;
    return this.store.database.prepare(`SELECT * FROM songs WHERE ${where}`).all(...values).map((row) => ({
      id: `${row.id}`,
      name: `${row.name}`,
      path: join(songsFolder(this.folder), `${row.file}`),
      seconds: row.seconds === null ? undefined : Number(row.seconds),
      makerId: textOf(row.maker_id),
      guildId: textOf(row.guild_id),
      channelId: `${row.channel_id}`,
      madeAt: Number(row.made_at),
      offeredTo: textOf(row.offered_to),
      library: row.library_kind === null
        ? undefined
        : { kind: row.library_kind === "server" ? "server" : "member", id: `${row.library_id}` },
    }));
  }
}
