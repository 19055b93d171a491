import { join } from "node:path";
import { Argument, Command } from "commander";
import type { Configuration, ConfigurationFlags } from "../host/configuration.ts";
import { listenPolicy } from "../host/listener/listen_policy.ts";
import { readMachineInfo } from "../host/listener/programs.ts";
import { planVoice, voicePolicy } from "../host/listener/voice_plan.ts";
import { type Endpoint, type EndpointFlags, readEndpoint } from "../host/mcp_endpoint.ts";
import {
  archivePolicy,
  CALL_POLICY,
  CALL_PROCESS,
  grant,
  helperPolicy,
  httpPolicy,
  MODES,
  type Policy,
  POLICY_HEADINGS,
  SERVICE_KEY,
  toolPolicy,
} from "../host/sandbox/policy.ts";
import { UserError } from "../host/user_error.ts";
import { loginsFolder } from "../nova/features/apps/login/saved_login.ts";
import { t3FilesOf } from "../nova/features/coding/settings/t3_plan.ts";
import { loadConfiguration } from "../nova/launch/configuration.ts";
import { makePlan } from "../nova/launch/plan.ts";
import { planForDoctor } from "./doctor/command.ts";
import { withHttpOptions } from "./mcp_http.ts";
import { backupPolicy, restorePolicy } from "./policies/backup.ts";
import { doctorPolicy, loginPolicy, modelPolicy, pairingPolicy, setupPolicy } from "./policies/first_run.ts";
import { findClients, findConfigFiles, keyNamesOf } from "./setup/command.ts";
import { clientFiles } from "./setup/import/client_files.ts";
import { withToolOptions } from "./tool_options.ts";

const SHOWN_MODES = [...MODES, "t3", "model", "voice", CALL_PROCESS, "mcp-login", "backup", "restore"] as const;
type Mode = typeof SHOWN_MODES[number];

export function permissionsCommand(): Command {
  return withHttpOptions(withToolOptions(new Command("permissions")))
    .description("print what each mode may touch under your settings, and why")
    .addArgument(new Argument("[mode]", "only this mode").choices(SHOWN_MODES))
    .action((chosen: Mode | undefined, flags: ConfigurationFlags & EndpointFlags) => {
      const configuration = loadConfiguration(flags);
      const endpoint = readEndpoint(flags);
      const reports = (chosen ? [chosen] : SHOWN_MODES).map((mode) =>
        `${mode}\n${describeMode(mode, configuration, endpoint)}`
      );
      console.log(`${reports.join("\n\n")}\n\nThe runtime denies everything else.`);
    });
}

function describeMode(mode: Mode, configuration: Configuration, endpoint?: Endpoint): string {
  if (mode === "mcp" && endpoint) return describe(httpPolicy(configuration, endpoint));
  if (mode === "mcp" || mode === "call") return describe(toolPolicy(configuration));
  if (mode === "archive") {
    return describe(
      archivePolicy(configuration, { path: "the file named by --output", draft: "a new file beside it" }, [
        "the files and folders given to import",
      ]),
    );
  }
  if (mode === "mcp-login") return describe(loginPolicy(join(loginsFolder(configuration.folders), "<server>")));
  if (mode === "backup") {
    return describe(backupPolicy(configuration, { path: "the file that you name", draft: "a new folder beside it" }));
  }
  if (mode === "restore") return describe(restorePolicy(configuration, "the file that you name"));
  if (mode === "setup") {
    const files = clientFiles(Deno.env.toObject(), configuration.folders.home);
    return describe(
      setupPolicy(
        configuration,
        findClients(configuration),
        keyNamesOf(configuration),
        files,
        findConfigFiles(configuration),
      ),
    );
  }
  if (mode === "model") {
    const chosen = (target: string): Policy["net"] => [{ target, why: "only the one that is chosen in setup" }];
    return describe({ ...modelPolicy({}, "a temporary folder"), net: chosen("a service"), run: chosen("an agent") });
  }
  if (mode === "voice") {
    const voice = planVoice(readMachineInfo(configuration));
    const policy = voicePolicy(voice, "a temporary folder");
    const hasKey = "transcriber" in voice && "apiKey" in voice.transcriber;
    return describe({
      ...policy,
      secrets: grant(hasKey ? configuration.settings.voice?.apiKeyEnv : undefined, SERVICE_KEY),
    });
  }
  if (mode === CALL_PROCESS) return describe(CALL_POLICY);
  if (mode === "t3") {
    return describe(
      pairingPolicy(configuration, "t3, or the program named by --command", t3FilesOf(configuration.folders).session),
    );
  }
  if (mode === "doctor") {
    return describe(doctorPolicy(configuration, planForDoctor(configuration), "a temporary folder"));
  }
  if (mode !== "listen") return describe(helperPolicy(mode));
  // Blank tokens stand in for missing ones, so that the policy can be shown before any token is set.
  const credentials = configuration.credentials.map((one) => ({
    id: one.id,
    tokenEnv: one.tokenEnv,
    priority: 0,
    expectedGuildIds: [],
    token: "token" in one ? one.token : "",
  }));
  try {
    return describe(listenPolicy(makePlan({ ...configuration, credentials })));
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return `  Cannot start with these settings. ${error.message}`;
  }
}

function describe(policy: Policy): string {
  const width = Math.max(0, ...Object.values(policy).flat().map(({ target }) => target.length));
  return POLICY_HEADINGS.flatMap(([kind, heading]) => {
    const rows = policy[kind].map(({ target, why }) => `${target.padEnd(width)}  ${why}`);
    return (rows.length > 0 ? rows : ["none"]).map((row, index) =>
      `  ${(index === 0 ? heading : "").padEnd(14)}${row}`
    );
  }).join("\n");
}
