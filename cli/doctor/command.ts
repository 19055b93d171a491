import { Command } from "commander";
import type { Configuration } from "../../host/configuration.ts";
import { type Finding, findingFromError, printFindings } from "../../host/finding.ts";
import { removeFolder } from "../../host/held_files.ts";
import { type AgentSettings, type AgentsPlan, type ModelChoice, planAgents } from "../../host/listener/agent_plan.ts";
import { readMachineInfo } from "../../host/listener/programs.ts";
import { planSpeech, speechGrants, type SpeechPlan } from "../../host/listener/speech_plan.ts";
import { planVoice, voiceGrants, type VoicePlan } from "../../host/listener/voice_plan.ts";
import { launch } from "../../host/sandbox/launcher.ts";
import { apiPolicy, type Policy } from "../../host/sandbox/policy.ts";
import { workerUrl } from "../../host/sandbox/self.ts";
import { StorageError } from "../../host/storage.ts";
import { messageOf, UserError } from "../../host/user_error.ts";
import { loadConfiguration, writtenFor, writtenServers } from "../../nova/launch/configuration.ts";
import { MANIFESTS } from "../../nova/launch/manifests.ts";
import { doctorPolicy } from "../policies/first_run.ts";
import { localChecks } from "./local_checks.ts";

/** What `doctor` will contact, apart from Discord. */
export interface DoctorPlan {
  backEnds: AgentsPlan["backEnds"];
  /** Set only with calls or speech. Voice notes alone are no reason to pay for a transcription. */
  voice?: VoicePlan;
  speech: SpeechPlan;
  /** By name, the settings of each feature that is on and has services to check. */
  features: Record<string, unknown>;
  /** The names of all the features that are on. */
  featuresOn: string[];
  /** The hosts, programs and files of all those services. */
  services: Pick<Policy, "net" | "run" | "read" | "write">;
}

/** What `doctor` passes to its worker. */
export interface DoctorTask extends DoctorPlan {
  asJson: boolean;
  /** The findings of the checks that the launcher has already run. */
  findings: Finding[];
  /** The status to report for an agent that is not ready. */
  agentStatus: Finding["status"];
  /** An empty temporary folder for the agents to start in. */
  scratch: string;
}

/** What `doctor --live` passes to its worker. */
export interface LiveTask {
  /** A name, an ID or a link. */
  channel: string;
  account?: string;
  asJson: boolean;
}

/** After Ctrl+C: long enough for a send that is under way, and for the clean-up. */
const LIVE_STOP_MS = 30_000;

export function doctorCommand(): Command {
  return new Command("doctor")
    .description("check the set-up and name each fix; the exit code is 1 if a check fails")
    .option("--json", "print the findings as JSON")
    .option("--live <channel>", "instead, send, read, edit, react to, search for and delete a message in that channel")
    .option("--account <id>", "with --live: which bot, if there are several")
    .action(async ({ json: asJson = false, live, account }: { json?: boolean; live?: string; account?: string }) => {
      if (live !== undefined) return launchLiveCheck({ channel: live, account, asJson });
      if (account !== undefined) throw new UserError("--account goes only with --live.");
      let configuration: Configuration;
      try {
        configuration = loadConfiguration({ defaultLogLevel: "error" });
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        Deno.exit(
          printFindings(
            [findingFromError("settings", "fail", error.message, "Correct that, and run doctor again.")],
            asJson,
          ),
        );
      }
      const agentStatus = agentStatusOf(configuration);
      const { findings: planFindings, ...plan } = planForDoctor(configuration);
      const findings = [...await localChecks(readMachineInfo(configuration)), ...planFindings];

      let scratch: string;
      try {
        scratch = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "discord-nova-" }));
      } catch (cause) {
        const why = messageOf(new StorageError("the temporary folder, which the other checks need", cause));
        Deno.exit(printFindings([...findings, findingFromError("data", "fail", why, "Check TMPDIR.")], asJson));
      }
      // On Windows an agent that is still ending holds its folder for a moment.
      addEventListener("unload", () => removeFolder(scratch));
      const task: DoctorTask = { ...plan, asJson, findings, agentStatus, scratch };
      launch(doctorPolicy(configuration, plan, scratch), workerUrl("doctor"), configuration, task);
    });
}

function launchLiveCheck(task: LiveTask): void {
  if (!task.channel.trim() || task.channel.startsWith("--")) {
    throw new UserError('Name a channel after --live, such as "#bot-test" in quotes, or its ID or link.');
  }
  const configuration = loadConfiguration({ defaultLogLevel: "error" });
  if (configuration.readOnly) throw new UserError("--live posts a message, and DISCORD_READ_ONLY forbids that.");
  launch(apiPolicy(configuration), workerUrl("doctor_live"), configuration, task, undefined, LIVE_STOP_MS);
}

/** A missing agent is only a warning if none is configured, since that user may want only the MCP server. */
function agentStatusOf(configuration: Configuration): Finding["status"] {
  const isChosen = [configuration.settings, ...Object.values(writtenServers(configuration))].some(({ agent }) => agent);
  return isChosen ? "fail" : "warn";
}

/** Plans as `listen` would. Returns what to contact, and a finding for each problem with the plan. */
export function planForDoctor(configuration: Configuration): DoctorPlan & { findings: Finding[] } {
  const machine = readMachineInfo(configuration);
  const findings: Finding[] = [];
  const attempt = <Value>(
    plan: () => Value,
    ...[check, status, fix]: [string, Finding["status"], string]
  ): Value | undefined => {
    try {
      return plan();
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      findings.push(findingFromError(check, status, error.message, fix));
    }
  };
  const agentFailure = ["agent", agentStatusOf(configuration), "Correct agent in nova.json."] as const;
  const agents = attempt(() => planAgents(machine), ...agentFailure);
  // A feature's plan goes on without a model that cannot be added, so that its other faults are found too.
  const addAgent = (written: AgentSettings, setting: string): ModelChoice =>
    attempt(() => agents?.addAgent(written, setting), ...agentFailure) ?? { agent: "", model: "" };
  const speech = planSpeech(machine);
  const plan: DoctorPlan = {
    speech,
    backEnds: agents?.plan.backEnds ?? {},
    features: {},
    featuresOn: [],
    services: { net: [], run: [], read: [], write: [] },
  };
  for (const manifest of MANIFESTS) {
    const input = { ...writtenFor(manifest, configuration), machine, firstAccountId: "", addAgent };
    const settings = attempt(() => manifest.plan(input), "settings", "fail", "Correct that in nova.json.");
    if (settings === undefined) continue;
    plan.featuresOn.push(manifest.name);
    findings.push(...manifest.checkMachine?.(settings) ?? []);
    if (!manifest.checkServices) continue;
    plan.features[manifest.name] = settings;
    const { net = [], run = [] } = manifest.grants?.(settings) ?? {};
    const { read = [], write = [] } = manifest.serviceFiles?.(settings) ?? {};
    plan.services.net.push(...net);
    plan.services.run.push(...run.filter(({ fixed }) => fixed));
    plan.services.read.push(...read);
    plan.services.write.push(...write);
  }
  if (speech.backend !== "disabled" || plan.featuresOn.includes("voice")) plan.voice = planVoice(machine);
  for (const { net, run } of [...plan.voice ? [voiceGrants(plan.voice)] : [], speechGrants(speech)]) {
    plan.services.net.push(...net);
    plan.services.run.push(...run);
  }
  return { ...plan, findings };
}
