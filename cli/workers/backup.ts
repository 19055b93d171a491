import { runInSandbox } from "../../host/sandbox/mode_worker.ts";
import { obstacleOf, StorageError } from "../../host/storage.ts";
import { messageOf, UserError } from "../../host/user_error.ts";
import { backUp } from "../backup/backup.ts";
import type { BackupTask, RestoreTask } from "../backup/task.ts";

runInSandbox<BackupTask | RestoreTask>(async ({ configuration: { folders }, task, askHelper }) => {
  try {
    if (task.action === "backup") await backUp(task, folders);
    else {
      const { restore } = await import("../backup/restore.ts");
      await restore(task, folders, (request) => askHelper("listener", request, new AbortController().signal));
    }
    return 0;
  } catch (error) {
    const why = error instanceof UserError
      ? error.message
      : obstacleOf(error)?.kind === "full"
      ? new StorageError(task.action === "backup" ? task.path : folders.data, error).message
      : `The ${task.action} failed: ${messageOf(error)}`;
    console.error(`discord-nova: ${why}`);
    return 1;
  }
});
