import { rm } from "node:fs/promises";
import { Eraser } from "../../archive/eraser.ts";
import { ArchiveError, ArchiveFile, pathIn, withArchiveErrors } from "../../archive/file.ts";
import { ForgottenIds } from "../../archive/forgotten.ts";
import type { Configuration } from "../../host/configuration.ts";
import { archiveFolder } from "../../host/folders.ts";
import { UserError } from "../../host/user_error.ts";
import type { ArchiveTask } from "./command.ts";
import { counted, readId } from "./flags.ts";

const COMES_BACK = 'Whatever nova.json still names is stored again at the next "discord-nova archive sync".';
/** Discord is not asked, so a wrong ID shows only in this. */
const NONE_HELD = {
  user: "The archive held none by that ID, so check that it is the user's. It stays out from now on.",
  channel: "The archive held none under that ID. Check it, and for a category name each of its channels.",
  server: 'The archive held none under that ID. "discord-nova archive status" lists its servers.',
};

export async function forget(task: ArchiveTask, { folders, settings }: Configuration): Promise<void> {
  const [kind, another] = (["user", "channel", "server", "all"] as const).filter((one) => task[one] !== undefined);
  if (!kind || another) throw new UserError("Give one of --user, --channel, --server and --all.");
  const folder = archiveFolder(folders);
  const ids = kind === "all" ? Object.keys(settings.archive?.servers ?? {}) : [readId(kind, task[kind] ?? "")];
  const [id = ""] = ids;
  // First, so that no sync or listener stores them again meanwhile.
  const noting = (): void =>
    withArchiveErrors(() => new ForgottenIds(folder, kind === "user" ? "users" : "places").add(ids));
  try {
    noting();
    using file = ArchiveFile.forWriting(folder);
    const eraser = new Eraser(file, 0);
    if (kind === "user") await eraser.user(id);
    else if (kind === "channel") await eraser.places(ids);
    else await eraser.channels((_, guildId) => kind === "all" || guildId === id);
    if (!file.flush()) {
      throw new UserError("Another program is reading the archive, so its log still holds them. Run this again.");
    }
    const remark = eraser.count === 0 && kind !== "all"
      ? NONE_HELD[kind]
      : kind === "user"
      ? "That user stays out of the archive."
      : COMES_BACK;
    console.log(`Erased ${counted(eraser.count, "message")}. ${remark}`);
  } catch (error) {
    if (kind !== "all" || !(error instanceof ArchiveError)) throw error;
    // Whoever has locked it would go on using the deleted file.
    if (error.obstacle === "locked" || error.obstacle === "read-only") throw error;
    // It is damaged, or the disk is too full to rewrite it.
    await Promise.all(["", "-wal", "-shm"].map((suffix) => rm(pathIn(folder) + suffix, { force: true })));
    noting();
    console.log(`Deleted the archive. ${COMES_BACK}`);
  }
}
