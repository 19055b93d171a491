/** A person's own library, which is the same in every server, or a server's. `id` is the user's or the server's. */
export interface Library {
  kind: "member" | "server";
  id: string;
}

export const memberLibrary = (userId: string): Library => ({ kind: "member", id: userId });
export const serverLibrary = (guildId: string): Library => ({ kind: "server", id: guildId });

export const MAX_SONGS: Record<Library["kind"], number> = { member: 10, server: 30 };

export interface Song {
  id: string;
  /** Typed by a person or a model, so escape it wherever it is shown. */
  name: string;
  /** The audio file's absolute path. Its extension gives its format, which is usually MP3. */
  path: string;
  /** Undefined if the audio does not say. */
  seconds?: number;
  /** Undefined once that person has been forgotten. */
  makerId?: string;
  /** Where it was made. */
  guildId?: string;
  channelId: string;
  madeAt: number;
  /** Undefined while it is new and not saved. */
  library?: Library;
  /** The ID of the server whose curators may take it, while it is not saved. */
  offeredTo?: string;
}

export function isIn({ library }: Song, { kind, id }: Library): boolean {
  return library?.kind === kind && library.id === id;
}
