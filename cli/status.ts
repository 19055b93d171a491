import { Command } from "commander";
import { foldersFor } from "../host/configuration.ts";
import { readCredentials } from "../host/credentials.ts";
import { readVariables } from "../host/environment.ts";
import { statusOf, stopListener } from "../host/listener/client.ts";
import { readRecord, recordedFolders } from "../host/listener/control_record.ts";
import { shardOutage, shardTally } from "../host/listener/gateway_status.ts";
import { otherVersionWarning } from "../host/listener/other_version.ts";
import { folderOf, listenersFolder } from "../host/listener/plan.ts";
import type { ListenerDetails, ListenerReport } from "../host/listener/scope.ts";
import { UserError } from "../host/user_error.ts";
import { countOf } from "../nova/api/wording.ts";
import { loadConfiguration } from "../nova/launch/configuration.ts";
import { type PlaceFlags, placesOf, withPlaceOptions } from "./places.ts";

/**
 * The folder of one account's listener or, with no account, of every listener, since a shell may lack the token that an
 * MCP client started one with. nova.json is not read, so that a broken one never keeps the owner from stopping Nova.
 */
export function listenerFoldersOf(account: string | undefined): string[] {
  const inherited = Deno.env.toObject();
  const folders = foldersFor(inherited);
  const recorded = recordedFolders(listenersFolder({ folders }));
  if (!account) return recorded;
  try {
    const credentials = readCredentials(readVariables(inherited, folders), folders);
    return [folderOf({ folders, credentials }, account).folder];
  } catch (error) {
    const named = recorded.filter((folder) => readRecord(folder)?.report.accountId === account);
    if (named.length === 0) throw error;
    return named;
  }
}

function warnOfBrokenSettings(): void {
  try {
    loadConfiguration();
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    console.error(`discord-nova: The next start will fail. ${error.message}`);
  }
}

export function statusCommand(): Command {
  return new Command("status")
    .description("show the listener; the exit code is 0 only if one is running")
    .option("--account <id>", "only this bot's")
    .option("--json", "print a list of reports as JSON")
    .action(async ({ account, json }: { account?: string; json?: boolean }) => {
      const reports = await Promise.all(listenerFoldersOf(account).map(statusOf));
      warnOfBrokenSettings();
      console.log(json ? JSON.stringify(reports, null, 2) : describeAll(reports));
      Deno.exit(reports.some(({ state }) => state === "running") ? 0 : 1);
    });
}

export function stopCommand(): Command {
  return withPlaceOptions(new Command("stop"))
    .description("stop the listener, or only some of its scopes")
    .action(async (flags: PlaceFlags) => {
      const places = placesOf(flags).map(({ place }) => place);
      const stopping = listenerFoldersOf(flags.account).map((folder) =>
        stopListener(folder, places.length > 0 ? places : undefined)
      );
      const reports = await Promise.all(stopping);
      warnOfBrokenSettings();
      if (reports.every(({ unchanged }) => unchanged)) console.log("There was nothing to stop.");
      if (reports.length > 0) console.log(describeAll(reports));
      Deno.exit(0);
    });
}

/** Replaces Discord's timestamp tags, which errors written for Discord contain, with ISO times. */
function withPlainTimes(text: string): string {
  return text.replace(/<t:(\d+):\w>/g, (_, seconds) => `at ${new Date(Number(seconds) * 1000).toISOString()}`);
}

function describeAll(reports: ListenerReport[]): string {
  return reports.map(describeReport).join("\n\n") || "Nova has not been started. Run: discord-nova listen";
}

/** A listener's status as text for a terminal. */
export function describeReport(report: ListenerReport): string {
  const { state, accountId, lastError, details } = report;
  const { botName, ownerName, ownerUserId, gateway, timings = {}, uncertainDeliveries = [] } = details?.common ?? {};
  const scopes = report.places.map((place) => {
    const { channelName, mode, model, statistics }: Partial<ListenerDetails["places"][string]> =
      details?.places[place] ?? {};
    const where = { dms: "direct messages", servers: "mentions in every server" }[place] ??
      `#${channelName ?? place} (${mode})`;
    return statistics
      ? `${where}: ${model}, ${statistics.replyBatches} answered, ${statistics.queued} waiting` +
        (statistics.paused ? ", paused" : "") +
        (statistics.errors ? `, ${statistics.errors} failed (last: ${withPlainTimes(`${statistics.lastError}`)})` : "")
      : where;
  });
  const isFast = Object.values(details?.places ?? {}).some(({ serviceTier }) => serviceTier === "priority");
  const rows: [string, unknown][] = [
    ["Error", lastError],
    ["Warning", otherVersionWarning(report)],
    ...[...new Set([...report.warnings ?? [], ...details?.common.problems ?? []])].map((
      warning,
    ): [string, unknown] => ["Warning", warning]),
    ["Owner", ownerUserId && `${ownerName} (${ownerUserId})`],
    [
      "Gateway",
      gateway &&
      `${shardTally(gateway) ?? (gateway.connected ? "connected" : "reconnecting")}, ${gateway.reconnects} reconnects`,
    ],
    ["Warning", gateway && shardOutage(gateway)],
    ...scopes.map((scope): [string, unknown] => ["Listens to", scope]),
    ...(details?.common.activities ?? []).map(({ label, text }): [string, unknown] => [label, text]),
    [
      "Codex",
      isFast &&
      'Fast tier, which uses a subscription at 2.5 times the rate; run "setup --tier standard" and "reload" to end that',
    ],
    ...Object.entries(timings).map((
      [stage, { medianMs, p95Ms }],
    ): [string, unknown] => ["Time", `${stage}: median ${medianMs} ms, 95th percentile ${p95Ms} ms`]),
    ...uncertainDeliveries.map(({ id, channelId }): [string, unknown] => [
      "Uncertain",
      `a message in channel ${channelId}. Look, then tell Nova: nova resolve-delivery ${id} delivered|lost`,
    ]),
    [
      "Process",
      details && `${report.supervisorPid}, since ${report.startedAt}, ${countOf(report.restarts ?? 0, "restart")}`,
    ],
    ["Log", report.logFile],
  ];
  const lines = rows.filter(([, value]) => value).map(([label, value]) => `  ${label.padEnd(12)}${value}`);
  return [`Nova (${accountId}${botName ? `, as ${botName}` : ""}): ${state}`, ...lines].join("\n");
}
