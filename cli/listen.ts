import { setTimeout as delay } from "node:timers/promises";
import { Command, Option } from "commander";
import { accessLists } from "../host/access_lists.ts";
import { startListener } from "../host/listener/client.ts";
import { folderOf } from "../host/listener/plan.ts";
import { rememberedScopes } from "../host/listener/remembered_scopes.ts";
import { EFFORTS, type ListenerReport, type Scope, scopeSchema, TIERS } from "../host/listener/scope.ts";
import { Supervisor } from "../host/listener/supervisor.ts";
import { messageOf, UserError } from "../host/user_error.ts";
import { validate } from "../host/validate.ts";
import { loadConfiguration } from "../nova/launch/configuration.ts";
import { makePlan } from "../nova/launch/plan.ts";
import { replan } from "../nova/launch/replan.ts";
import { collect, type PlaceFlags, placesOf, withPlaceOptions } from "./places.ts";
import { describeReport } from "./status.ts";

interface ListenFlags extends PlaceFlags {
  detach?: boolean;
  effort?: string;
  tier?: string;
  gif?: string[];
}

export function listenCommand(): Command {
  return withPlaceOptions(new Command("listen"), { takesMode: true })
    .description(
      "have Nova answer its owner in Discord; with no scope, as --dms --servers and the channels added from the dashboard",
    )
    .option("--detach", "keep running after this command returns")
    .option("--model <name>", "in place of agent.model in nova.json")
    .addOption(
      new Option("--effort <level>", "reasoning effort (default low on Codex and Claude Code)").choices(EFFORTS),
    )
    .addOption(
      new Option("--tier <tier>", "Codex's service tier (default: agent.serviceTier, or else priority)").choices(TIERS),
    )
    .option("--batch-window-ms <ms>", "messages this close together are one request (default 500)", Number)
    .option(
      "--cooldown-ms <ms>",
      "the pause between answers in a conversation (default 5000, and none in your DM)",
      Number,
    )
    .option("--max-replies-per-minute <count>", "in each scope (default 6, and no limit in your DM)", Number)
    .option("--gif <url>", "a GIF that Nova may post; may be repeated", collect)
    .action(listen);
}

/** The scopes that `listen`'s flags ask for: by default, DMs and every server. */
export function scopesOf(flags: ListenFlags): Scope[] {
  const named = placesOf(flags);
  return (named.length > 0 ? named : placesOf({ dms: true, servers: true })).map((place) => scopeAt(place, flags));
}

/** The channels that were added from the dashboard, unless the flags say where to listen. */
export function restoredScopesOf(flags: ListenFlags, folder: string): Scope[] {
  return placesOf(flags).length > 0 ? [] : rememberedScopes(folder).map((place) => scopeAt(place, flags));
}

function scopeAt(place: { place: string; mode?: string }, flags: ListenFlags): Scope {
  return readScope({ ...flags, reasoningEffort: flags.effort, serviceTier: flags.tier, gifUrls: flags.gif, ...place });
}

async function listen(flags: ListenFlags): Promise<void> {
  const scopes = scopesOf(flags);
  const configuration = loadConfiguration();
  const inherited = Deno.env.toObject();
  const plan = () => makePlan(configuration, flags.account);
  const { folder } = folderOf(configuration, flags.account);
  const restored = restoredScopesOf(flags, folder);
  accessLists()?.createFolder(configuration.folders.data);

  const supervisor = flags.detach
    ? undefined
    : Supervisor.acquire(plan(), { logToFile: false, replan: (running) => replan(running, inherited) });
  if (!supervisor) {
    const report = await startListener(folder, { scopes, restored }, plan, inherited);
    if (!flags.detach || report.unchanged) {
      console.log("This bot's listener was running already, and goes on by itself.");
    }
    if (report.unchanged) {
      console.log(
        'Nothing changed. To apply changed settings, run "discord-nova reload". For other flags, stop it first.',
      );
    }
    console.log(describeReport(report));
    Deno.exit(0);
  }
  stopOnSignals(supervisor);
  // A failed start is reported below, from the supervisor's final report.
  const report = await supervisor.start(scopes, restored).catch(() => null);
  // Standard output may be a file on a full disk, which must not end the listener.
  if (report) await Promise.try(() => console.log(`${describeReport(report)}\nCtrl+C stops it.`)).catch(() => {});
  const { state, lastError } = await finalReport(supervisor);
  if (state === "failed") throw new UserError(lastError);
  Deno.exit(0);
}

/** Validates a scope. An error names the command-line flags in place of the schema's keys. */
function readScope(written: object): Scope {
  try {
    return validate(scopeSchema, written, "listen");
  } catch (error) {
    const flags: Record<string, string> = { place: "channel", mode: "channel's mode", gifUrls: "gif" };
    const asFlag = (key: string): string => `--${flags[key] ?? key.replace(/[A-Z]/g, "-$&").toLowerCase()}`;
    throw new UserError(messageOf(error).replace(/(?<=[:;] )(\w+)(\[\d+\])?(?= must)/g, (_, key) => asFlag(key)));
  }
}

export function stopOnSignals(supervisor: Supervisor): void {
  for (const signal of ["SIGHUP", "SIGINT", "SIGTERM"] as const) {
    Deno.addSignalListener(signal, () => supervisor.stop());
  }
}

/** Waits for the supervisor to end, and returns its final report. */
export async function finalReport(supervisor: Supervisor): Promise<ListenerReport> {
  const report = await supervisor.ended;
  // Leave time to answer the client that asked for the stop.
  await delay(50);
  return report;
}
