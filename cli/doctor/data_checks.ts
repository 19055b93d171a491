import { join } from "node:path";
import type { Configuration } from "../../host/configuration.ts";
import { type Finding, findingFromError } from "../../host/finding.ts";
import { archiveFolder } from "../../host/folders.ts";
import { recordedFolders } from "../../host/listener/control_record.ts";
import { listenersFolder } from "../../host/listener/plan.ts";
import { checkState } from "../../host/listener/state_file.ts";
import { probeFolder } from "../../host/storage.ts";

/** Checks that the data folder can be written, and that the databases in it are intact. */
export async function dataChecks(configuration: Configuration): Promise<Finding[]> {
  const { folders } = configuration;
  const fail = (problem: string): Finding => findingFromError("data", "fail", problem, "Check that path.");
  const unwritable = probeFolder(folders.data);
  // Every check inside the folder would fail for the same reason.
  if (unwritable) return [fail(unwritable.message)];
  // Imported here, so that other commands start without loading the archive's code.
  const { archiveDamage, archiveObstacle } = await import("../../archive/health.ts");
  const problems = [
    probeFolder(join(folders.data, "memory"))?.message,
    ...recordedFolders(listenersFolder(configuration)).map(checkState),
    archiveObstacle(archiveFolder(folders)) ?? archiveDamage(archiveFolder(folders)),
  ].filter((problem) => problem !== undefined);
  return problems.length > 0 ? problems.map(fail) : [{ check: "data", status: "ok", detail: folders.data }];
}
