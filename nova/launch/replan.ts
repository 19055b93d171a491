import { existsSync } from "node:fs";
import type { Configuration } from "../../host/configuration.ts";
import type { Variables } from "../../host/folders.ts";
import { folderOf, type Plan } from "../../host/listener/plan.ts";
import { lineIn, settingsPath } from "../../host/settings.ts";
import { UserError } from "../../host/user_error.ts";
import { loadConfiguration } from "./configuration.ts";
import { makePlan } from "./plan.ts";

/** Makes a running listener's plan again, from the settings files as they are now. Throws if they are wrong. */
export function replan(running: Plan, inherited: Variables): Plan {
  const configuration = loadConfiguration({}, inherited);
  // A file that has just become empty is more likely half saved than meant to lift every limit.
  const emptied = configuration.warnings.find((warning) => !running.configuration.warnings.includes(warning));
  if (emptied) throw new UserError(emptied);
  assertNotRemoved(running.configuration, configuration);
  const accountId = accountOf(running, configuration);
  try {
    return makePlan(configuration, accountId, inherited);
  } catch (error) {
    throw error instanceof UserError ? withLine(error, configuration) : error;
  }
}

/** Some editors save by moving the old file away first, and without it every limit in it would be lifted. */
function assertNotRemoved(before: Configuration, { folders, settings }: Configuration): void {
  const path = settingsPath(folders);
  if (existsSync(path) || JSON.stringify(before.settings) === JSON.stringify(settings)) return;
  throw new UserError(`${path} is missing. Restore it, or write {} in it to give every setting its default.`);
}

/** The account ID that the running bot has now. */
function accountOf({ folder, accountId }: Plan, configuration: Configuration): string {
  const same = configuration.credentials.filter((one) =>
    "token" in one && folderOf(configuration, one.id).folder === folder
  );
  const found = same.find(({ id }) => id === accountId) ?? same[0];
  if (found) return found.id;
  const named = configuration.credentials.find(({ id }) => id === accountId);
  throw new UserError(
    named && "problem" in named
      ? named.problem
      : "The settings no longer have this bot's token. To change bots, run discord-nova stop, and then discord-nova listen.",
  );
}

/** A value that has the right form can still name a program or a variable that is missing. The error names its key. */
function withLine(error: UserError, { folders }: Configuration): UserError {
  const paths = (error.message.match(/\b[a-z]\w*(?:\.\w+|\[\d+\])+/g) ?? [])
    .map((key) => key.split(/\W+/).filter(Boolean).map((part) => /^\d\d?$/.test(part) ? Number(part) : part));
  const line = paths.map((path) => lineIn(folders, path)).find(Boolean);
  return line ? new UserError(`${settingsPath(folders)}, line ${line}: ${error.message}`, { cause: error }) : error;
}
