import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Credential } from "../credentials.ts";
import { renameFile } from "../rename.ts";
import { readRecord } from "./control_record.ts";

// A bot's notes are in folders named after an account ID, and the owner can change that ID, as adding a second bot
// often does. So the bot's own folder, which is found by its Discord ID, records the account ID that its notes use.
const FILE = "first-account-id";

interface AccountIdLookup {
  accountId: string;
  credentials: Credential[];
  /** This bot's own folder. */
  folder: string;
  /** The folders of all other bots. */
  otherFolders: string[];
  memoryFolder: string;
}

/** The account ID that names a bot's notes. Undefined if each one that it could use belongs to another bot. */
export function findFirstAccountId(
  { accountId, credentials, folder, otherFolders, memoryFolder }: AccountIdLookup,
): string | undefined {
  const saved = readSaved(folder);
  if (saved) return saved;
  // Version 3.0.0 saved none, but its status record has the account ID of the last run.
  const lastId = readRecord(folder)?.report.accountId;
  const isTaken = (id: string): boolean =>
    otherFolders.some((other) => (readSaved(other) ?? (id !== lastId && readRecord(other)?.report.accountId)) === id);
  const hasNotes = (id: string): boolean =>
    existsSync(memoryFolder) && readdirSync(memoryFolder).some((name) => name.replace(/-(dm-)?\d+$/, "") === id);
  // A single bot is called `default`, and has its token in DISCORD_TOKEN.
  const wasSingle = credentials.some(({ id, tokenEnv }) => id === accountId && tokenEnv === "DISCORD_TOKEN") &&
    !credentials.some(({ id }) => id === "default");
  const candidates = [lastId ?? accountId, accountId, ...wasSingle ? ["default"] : []].filter((id) => !isTaken(id));
  return candidates.find(hasNotes) ?? candidates.find((id) => id === accountId || id === lastId);
}

/** Records the account ID that names the bot's notes. Call it while holding the supervisor's lock. */
export function saveFirstAccountId(folder: string, id: string): void {
  if (readSaved(folder) === id) return;
  const path = join(folder, FILE);
  writeFileSync(`${path}.new`, id, { mode: 0o600, flush: true });
  renameFile(`${path}.new`, path);
}

function readSaved(folder: string): string | undefined {
  const path = join(folder, FILE);
  // The ID becomes part of a path, so any other content is ignored.
  return existsSync(path) ? /^[\w-]+$/.exec(readFileSync(path, "utf8").trim())?.[0] : undefined;
}
