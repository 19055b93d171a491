import { mkdirSync, rmSync } from "node:fs";
import { basename } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { backUp } from "../../cli/backup/backup.ts";
import { ListenerPause } from "../../cli/backup/pause.ts";
import { restore } from "../../cli/backup/restore.ts";
import { foldersFor } from "../../host/configuration.ts";

export const dataOf = (home) => foldersFor(home.env).data;

/** Gives what `work` prints, and removes `scratch` as the launcher does. */
async function printedBy(scratch, work) {
  const [lines, { log }] = [[], console];
  console.log = (line) => lines.push(line);
  try {
    await work();
    return lines.join("\n");
  } finally {
    console.log = log;
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** What `backup` does, in this process. Gives the file's path. */
export async function backUpIn(home, name = "backup.zip") {
  const [path, draft] = [`${home.path}/${name}`, `${home.path}/draft`];
  await printedBy(draft, () => backUp({ path, draft }, foldersFor(home.env)));
  return path;
}

/** What `restore` does, in this process. Gives what it prints. */
export function restoreIn(home, path, flags = {}) {
  const data = dataOf(home);
  const scratch = `${data}/.restoring`;
  mkdirSync(scratch, { recursive: true });
  const listeners = new ListenerPause();
  const askLauncher = ({ pause }) =>
    pause ? listeners.pause(pause.map((bot) => `${data}/nova/${basename(bot)}`)) : listeners.resume();
  return printedBy(scratch, () => restore({ path, scratch, ownBots: [], ...flags }, { data }, askLauncher));
}

/** Runs a statement on a database file, and gives the first column of each row. */
export function sql(path, statement) {
  using database = new DatabaseSync(path);
  return database.prepare(statement).all().map((row) => Object.values(row)[0]);
}
