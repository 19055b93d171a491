import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { Eraser } from "../../archive/eraser.ts";
import { ArchiveFile, pathIn } from "../../archive/file.ts";
import { ForgottenIds } from "../../archive/forgotten.ts";
import type { Folders } from "../../host/folders.ts";
import { markUnfinished, writeRestoreMark } from "../../host/listener/restore_mark.ts";
import { renameFile } from "../../host/rename.ts";
import { messageOf, UserError } from "../../host/user_error.ts";
import { type BackupIndex, unpackBackupFile, UnusableBackup } from "./backup_file.ts";
import { checkDatabases } from "./check.ts";
import { botsIn, describeFiles, filesIn, itemsIn } from "./contents.ts";
import { assertDatabasesClosed, PartlyReplacedError, replaceItems } from "./replace.ts";
import { saveSnapshot } from "./snapshot.ts";
import type { PauseRequest, RestoreTask } from "./task.ts";

/** `restore`: checks a whole backup, and then puts it in the data's place. The launcher answers with lines to print. */
export async function restore(
  task: RestoreTask,
  { data }: Folders,
  askLauncher: (request: PauseRequest) => Promise<string[]>,
): Promise<void> {
  const unpacked = join(task.scratch, "new");
  const index = await unpackAndCheck(task, unpacked);
  const what = `the backup of ${new Date(index.madeAt).toLocaleString("sv").slice(0, -3)}`;
  if (task.check) return console.log(`${task.path} is whole. It is ${what}: ${describeFiles(index.files)}.`);

  try {
    await askLauncher({ pause: botsIn([...itemsIn(data), ...index.files]) });
    assertDatabasesClosed(data);
    await keepForgotten(join(data, "archive"), join(unpacked, "archive"));
    await keepCurrent(data, task.scratch);
    putInPlace(data, unpacked, join(task.scratch, "old"), index);
    console.log(`Restored ${what}: ${describeFiles(index.files)}.`);
    console.log("Any notes and conversations of yours that you have erased since then are back.");
  } catch (cause) {
    if (cause instanceof PartlyReplacedError) throw cause;
    throw new UserError(`${messageOf(cause).replace(/\.?$/, ".")} Nothing was changed.`, { cause });
  } finally {
    for (const line of await askLauncher({ resume: true })) console.log(line);
  }
}

async function unpackAndCheck({ path, ownBots, otherBot, check }: RestoreTask, folder: string): Promise<BackupIndex> {
  try {
    const index = await unpackBackupFile(path, folder);
    checkDatabases(folder, index);
    const bots = botsIn(index.files);
    const isForeign = bots.length > 0 && ownBots.length > 0 && !bots.some((bot) => ownBots.includes(bot));
    if (!isForeign || otherBot || check) return index;
    throw new UnusableBackup(
      "it is another bot's, and Nova would not use it with this token. Set that bot's token, or add --other-bot.",
    );
  } catch (cause) {
    if (!(cause instanceof UnusableBackup)) throw cause;
    throw new UserError(`Cannot restore ${path}: ${cause.message} Nothing was changed.`, { cause });
  }
}

/** Erases from the backup's archive the people and places that were erased from the present one, and keeps them out. */
async function keepForgotten(present: string, restored: string): Promise<void> {
  const since = (kind: "users" | "places"): string[] => {
    const list = new ForgottenIds(restored, kind);
    const ids = [...new ForgottenIds(present, kind).read().difference(list.read())];
    if (ids.length > 0) list.add(ids);
    return ids;
  };
  const [users, places] = [since("users"), since("places")];
  if (users.length + places.length === 0 || !existsSync(pathIn(restored))) return;
  using file = ArchiveFile.forWriting(restored);
  const eraser = new Eraser(file, 0);
  for (const id of users) await eraser.user(id);
  if (places.length > 0) {
    await eraser.places(places);
    await eraser.channels((_, guildId) => places.includes(guildId));
  }
  file.flush();
}

/** Backs up what is about to be replaced, damaged or not, and says where. */
async function keepCurrent(data: string, scratch: string): Promise<void> {
  if (filesIn(data).length === 0) return;
  const draft = join(scratch, "present.zip");
  const { madeAt, damagedFiles } = await saveSnapshot(data, join(scratch, "present"), draft);
  const path = join(data, `before-restore-${madeAt.replace(/[:.]/g, "-")}.zip`);
  renameFile(draft, path);
  for (const name of damagedFiles) console.log(`The present ${name} is damaged, and is kept as it is.`);
  console.log(`Kept the present data in ${path}`);
  console.log(
    damagedFiles.length > 0
      ? "That file cannot be restored, but you can unzip it for what is whole, such as your latest notes."
      : "Restore that file to undo this, or else delete it.",
  );
}

function putInPlace(data: string, unpacked: string, aside: string, index: BackupIndex): void {
  const bots = botsIn([...itemsIn(data), ...index.files]);
  const folderOf = (bot: string): string => join(data, "nova", bot);
  using marks = new DisposableStack();
  for (const folder of bots.map(folderOf)) {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    marks.use(markUnfinished(folder));
  }
  try {
    replaceItems(data, unpacked, aside);
  } catch (error) {
    if (error instanceof PartlyReplacedError) marks.move();
    throw error;
  }
  marks.move();
  try {
    for (const bot of bots) {
      const backedUpAt = index.restoredFrom?.[bot] ?? Date.parse(index.madeAt);
      writeRestoreMark(folderOf(bot), { backedUpAt, restoredAt: Date.now() });
    }
  } catch (cause) {
    throw new PartlyReplacedError(`${messageOf(cause)} Then run this again.`, { cause });
  }
}
