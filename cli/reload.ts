import { Command } from "commander";
import { askSupervisor } from "../host/listener/client.ts";
import { readRecord } from "../host/listener/control_record.ts";
import type { ReloadOutcome } from "../host/listener/reloads.ts";
import { messageOf, UserError } from "../host/user_error.ts";
import { listenerFoldersOf } from "./status.ts";

/** A reload of an idle listener is over sooner than this. */
const NOTE_AFTER_MS = 5000;
/** A reload waits for the turns under way, and a coding turn can take hours. */
const RELOAD_TIMEOUT_MS = 24 * 3_600_000;

export function reloadCommand(): Command {
  return new Command("reload")
    .description("have the listener read nova.json and .env again, once the work under way has ended")
    .option("--account <id>", "only this bot's")
    .action(async ({ account }: { account?: string }) => {
      const note = setTimeout(
        () => console.error("Waiting for the work under way, and then for the new start. Ctrl+C does not cancel that."),
        NOTE_AFTER_MS,
      );
      const outcomes = (await Promise.all(listenerFoldersOf(account).map(reload))).filter((one) => one !== undefined);
      clearTimeout(note);
      if (outcomes.length === 0) throw new UserError("Nova is not running. Run: discord-nova listen");
      for (const { accountId, isApplied, text } of outcomes) {
        const line = outcomes.length > 1 ? `${accountId}: ${text}` : text;
        if (isApplied) console.log(line);
        else console.error(`discord-nova: ${line}`);
      }
      Deno.exit(outcomes.every(({ isApplied }) => isApplied) ? 0 : 1);
    });
}

/** Undefined if that bot has no listener running. */
async function reload(
  folder: string,
): Promise<Pick<ReloadOutcome, "isApplied" | "text"> & { accountId?: string } | undefined> {
  const outcome = await askSupervisor<ReloadOutcome>(folder, "reload", {}, RELOAD_TIMEOUT_MS)
    .catch((error) => ({ isApplied: false, text: messageOf(error) }));
  if (!outcome) return undefined;
  // The supervisor of an earlier version passes the request on, and its listener answers with its status.
  const text = outcome.text ?? "That listener is of an earlier version. Stop it, and start it again.";
  return { accountId: readRecord(folder)?.report.accountId, isApplied: outcome.isApplied, text };
}
