import { mkdirSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Folders } from "../../host/folders.ts";
import { readRestoreMark } from "../../host/listener/restore_mark.ts";
import { formatBytes } from "../../host/read_limited.ts";
import { renameFile } from "../../host/rename.ts";
import { UserError } from "../../host/user_error.ts";
import { botsIn, describeFiles, filesIn } from "./contents.ts";
import { saveSnapshot } from "./snapshot.ts";
import type { BackupTask } from "./task.ts";

/** `backup`: writes all the data to one new file, which gets its name only once it is whole. */
export async function backUp({ path, draft }: BackupTask, { data, settings }: Folders): Promise<void> {
  const present = filesIn(data);
  if (present.length === 0) throw new UserError(`There is nothing to back up in ${data}.`);
  // This throws if a restore was cut off.
  for (const bot of botsIn(present)) readRestoreMark(join(data, "nova", bot));
  mkdirSync(draft, { recursive: true, mode: 0o700 });
  const whole = join(draft, "backup.zip");
  const { files, damagedFiles: [damaged] } = await saveSnapshot(data, join(draft, "files"), whole);
  if (damaged) {
    throw new UserError(
      `${
        join(data, damaged)
      } is damaged, so no backup was made. Keep your earlier ones, and run "discord-nova doctor".`,
    );
  }
  // Renaming alone would replace a file that has been given this name meanwhile.
  Deno.openSync(path, { createNew: true, write: true, mode: 0o600 }).close();
  renameFile(whole, path);
  console.log(`Saved ${path} (${formatBytes(statSync(path).size)}): ${describeFiles(files)}.`);
  console.log("It holds private conversations and is not encrypted, so keep it safe.");
  console.log(`Settings, tokens and logins are not in it. Copy ${settings} yourself.`);
}
