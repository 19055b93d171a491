import type { NotesContext } from "./context.ts";
import { lineIdOf } from "./editor.ts";
import { channelsWithMemory, MemoryFile } from "./memory_file.ts";
import { DM, EVERYWHERE } from "./note.ts";
import { eraseNotesOf } from "./tables.ts";

/** Erases the owner's notes, versions and offers, and the lines about them that have not been posted yet. */
export function wipeNotes(notes: NotesContext): void {
  const { context: { store, owner, messenger }, notebook, editor } = notes;
  for (const { id } of notebook.versions.all().filter(({ channelId }) => channelId)) {
    for (const lineId of [lineIdOf(id), `${lineIdOf(id)}-undone`]) messenger.notifications.withdraw(lineId);
  }
  eraseNotesOf(store.database, owner.id);
  deleteFilesOf(notes, owner.id);
  notebook.clearCache();
  editor.refresh(EVERYWHERE);
}

/** Deletes the files of someone who is or was the owner. For anyone else there are none. */
export function deleteFilesOf({ context: { settings, store } }: NotesContext, personId: string): void {
  const row = store.database.prepare("SELECT folder_suffix FROM memory_note_owners WHERE owner_id = ?").get(personId);
  const folderSuffix = `${row?.folder_suffix ?? `-${personId}`}`;
  for (const place of [DM, EVERYWHERE, ...channelsWithMemory({ settings, owner: { folderSuffix } })]) {
    new MemoryFile(settings, personId, place, folderSuffix).delete();
  }
}
