import { rm } from "node:fs/promises";
import { packBlocks } from "../../archive/block_packer.ts";
import { Eraser } from "../../archive/eraser.ts";
import { ArchiveError, ArchiveFile, pathIn, withArchiveErrors } from "../../archive/file.ts";
import { ForgottenIds } from "../../archive/forgotten.ts";
import type { Configuration } from "../../host/configuration.ts";
import { archiveFolder } from "../../host/folders.ts";
import { UserError } from "../../host/user_error.ts";
import type { ArchiveTask } from "./command.ts";
import { counted, readId } from "./flags.ts";

const SYNC_RESTORES = 'Whatever nova.json still names is stored again at the next "discord-nova archive sync".';
/** What to say when nothing was erased. IDs are not checked with Discord, so this is the only sign of a wrong one. */
const NOTHING_ERASED = {
  user: "The archive held none by that ID, so check that it is the user's. It stays out from now on.",
  channel: "The archive held none under that ID. Check it, and for a category name each of its channels.",
  server: 'The archive held none under that ID. "discord-nova archive status" lists its servers.',
};

/** `archive forget`: erases the messages of a user, a channel or a server, or all of them. */
export async function forget(task: ArchiveTask, { folders, settings }: Configuration): Promise<void> {
  const [kind, another] = (["user", "channel", "server", "all"] as const).filter((one) => task[one] !== undefined);
  if (!kind || another) throw new UserError("Give one of --user, --channel, --server and --all.");
  const folder = archiveFolder(folders);
  const ids = kind === "all" ? Object.keys(settings.archive?.servers ?? {}) : [readId(kind, task[kind] ?? "")];
  const [id = ""] = ids;
  // The IDs are recorded before the erasing, so that no sync or listener stores their messages again meanwhile.
  const recordForgotten = (): void =>
    withArchiveErrors(() => new ForgottenIds(folder, kind === "user" ? "users" : "places").add(ids));
  try {
    recordForgotten();
    using file = ArchiveFile.forWriting(folder);
    const eraser = new Eraser(file, 0);
    if (kind === "user") await eraser.user(id);
    else if (kind === "channel") await eraser.places(ids);
    else await eraser.channels((_, guildId) => kind === "all" || guildId === id);
    if (!file.flush()) {
      throw new UserError("Another program is reading the archive, so its log still holds them. Run this again.");
    }
    // The erasure is done, and blocks only make counting quicker.
    await packBlocks(file).catch(() => {});
    const remark = eraser.count === 0 && kind !== "all"
      ? NOTHING_ERASED[kind]
      : kind === "user"
      ? "That user stays out of the archive."
      : SYNC_RESTORES;
    console.log(`Erased ${counted(eraser.count, "message")}. ${remark}`);
  } catch (error) {
    if (kind !== "all" || !(error instanceof ArchiveError)) throw error;
    // Do not delete a locked archive: the program that holds the lock would go on using the deleted file.
    if (error.obstacle === "locked" || error.obstacle === "read-only") throw error;
    // The archive is damaged, or the disk is too full to rewrite it, so delete its files.
    await Promise.all(["", "-wal", "-shm"].map((suffix) => rm(pathIn(folder) + suffix, { force: true })));
    recordForgotten();
    console.log(`Deleted the archive. ${SYNC_RESTORES}`);
  }
}
