import { runInSandbox } from "../../host/sandbox/mode_worker.ts";
import type { ArchiveTask } from "../archive/command.ts";
import { exportArchive } from "../archive/export/export.ts";
import { forget } from "../archive/forget.ts";
import { importExports } from "../archive/import.ts";
import { showStatus } from "../archive/status.ts";
import { sync } from "../archive/sync.ts";

const ACTIONS = { sync, status: showStatus, export: exportArchive, import: importExports, forget };

runInSandbox<ArchiveTask>(async ({ configuration, task }) => {
  await ACTIONS[task.action](task, configuration);
  return 0;
});
