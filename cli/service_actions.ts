import { foldersFor } from "../host/configuration.ts";
import { readCredentials } from "../host/credentials.ts";
import { readVariables } from "../host/environment.ts";
import type { Variables } from "../host/folders.ts";
import { statusOf } from "../host/listener/client.ts";
import { readRecord } from "../host/listener/control_record.ts";
import { listenPolicy } from "../host/listener/listen_policy.ts";
import { folderOf, type Plan } from "../host/listener/plan.ts";
import { currentInstallation, installedCommand } from "../host/sandbox/installed_command.ts";
import { UserError } from "../host/user_error.ts";
import { loadConfiguration } from "../nova/launch/configuration.ts";
import { makePlan } from "../nova/launch/plan.ts";
import { scopesOf } from "./listen.ts";
import type { PlaceFlags } from "./places.ts";
import type { ServiceManager } from "./service/manager.ts";
import { findManager } from "./service/managers.ts";
import { installService, uninstallService } from "./service/service.ts";
import { serviceVariables } from "./service/variables.ts";
import { describeReport, listenerFoldersOf } from "./status.ts";

/** The variables that every service manager sets by itself. */
const SYSTEM_VARIABLES = /^(HOME|USER|LOGNAME|USERPROFILE|(LOCAL)?APPDATA|SYSTEMROOT|PATHEXT)$/i;

function managerFor(account: string | undefined): ServiceManager {
  const inherited = Deno.env.toObject();
  return findManager(account, foldersFor(inherited).home, inherited);
}

export async function install(flags: PlaceFlags): Promise<void> {
  const { dms, servers, channel = [], account } = flags;
  const manager = managerFor(account);
  // This throws if a flag is wrong.
  scopesOf(flags);
  const inherited = Deno.env.toObject();
  const { variables, withheld } = serviceVariables(inherited, foldersFor(inherited).home);
  const system = Object.entries(inherited).filter(([name]) => SYSTEM_VARIABLES.test(name));
  const plan = planAsService({ ...Object.fromEntries(system), ...variables }, inherited, account);
  const installation = currentInstallation(inherited);
  if (/[\\/]_npx[\\/]/.test(installation.mainFile)) {
    throw new UserError("npx keeps this copy only for a while, so a service cannot rely on it. Install it first.");
  }
  const { command, args } = installedCommand(installation);
  const listen = [
    "listen",
    ...dms ? ["--dms"] : [],
    ...servers ? ["--servers"] : [],
    ...channel.flatMap((one) => ["--channel", one]),
    ...account ? ["--account", account] : [],
  ];
  const saved = readVariables(variables, plan.configuration.folders);
  const unsaved = listenPolicy(plan).secrets.map(({ target }) => target).filter((name) =>
    inherited[name] && !saved[name]
  );
  for (const name of new Set(unsaved)) {
    console.error(`The service will not have ${name}. Put that in ${plan.configuration.credentialsFile}.`);
  }
  for (const name of withheld) console.error(`The service will not have ${name}, since that holds a login.`);

  const report = await installService(manager, { command: [command, ...args, ...listen], variables }, plan.folder);
  console.log(`Started Nova as a ${manager.label} service. ${await manager.describeLifetime()}`);
  console.log(describeReport({ ...report, logFile: report.logFile ?? manager.log }));
}

/** Plans the listener with only the variables that the service will have, so that a fault shows before any change. */
function planAsService(variables: Variables, inherited: Variables, account: string | undefined): Plan {
  const planWith = (given: Variables): Plan => makePlan(loadConfiguration({}, given), account, given);
  try {
    return planWith(variables);
  } catch (cause) {
    if (!(cause instanceof UserError)) throw cause;
    // A fault that this shell has too is thrown as it is.
    const { credentialsFile } = planWith(inherited).configuration;
    throw new UserError(`A service gets no secret from this shell, only from ${credentialsFile}. ${cause.message}`, {
      cause,
    });
  }
}

export async function status({ account }: PlaceFlags): Promise<void> {
  const manager = managerFor(account);
  const { isInstalled, hasFailed, detail } = await manager.state();
  const reports = (await Promise.all(foldersOf(account).map(statusOf))).filter(({ state }) => state !== "not-started");
  const isRunning = reports.some(({ state }) => state === "running");
  const installAgain = `discord-nova service install${account ? ` --account ${account}` : ""}`;
  console.log(
    isInstalled
      ? `The ${manager.label} service is installed${detail ? `, and ${detail}` : ""}.`
      : `No service is installed. To install one, run: ${installAgain}`,
  );
  for (const report of reports) console.log(describeReport(report));
  if (isInstalled && hasFailed) console.log(`Its last start failed. See ${manager.log}`);
  else if (isInstalled && !isRunning) console.log(`To start it now, run: ${installAgain}`);
  Deno.exit(isInstalled && isRunning ? 0 : 1);
}

export async function uninstall({ account }: PlaceFlags): Promise<void> {
  const manager = managerFor(account);
  const wasInstalled = await uninstallService(manager, foldersOf(account));
  console.log(
    wasInstalled ? `Removed the ${manager.label} service. Your settings and data stay.` : "No service is installed.",
  );
}

/** The folder of the service's bot or, if broken settings hide which that is, of each that it may be. */
function foldersOf(account: string | undefined): string[] {
  const inherited = Deno.env.toObject();
  const folders = foldersFor(inherited);
  try {
    const credentials = readCredentials(readVariables(inherited, folders), folders);
    return [folderOf({ folders, credentials }, account).folder];
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return listenerFoldersOf(undefined).filter((folder) =>
      !account || readRecord(folder)?.report.accountId === account
    );
  }
}
