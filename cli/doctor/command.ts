import { rmSync } from "node:fs";
import { Command } from "commander";
import { type Configuration, loadConfiguration } from "../../host/configuration.ts";
import { type AgentsPlan, planAgents } from "../../host/listener/agent_plan.ts";
import { machineOf } from "../../host/listener/programs.ts";
import { doctorPolicy } from "../../host/sandbox/first_run_policy.ts";
import { launch } from "../../host/sandbox/launcher.ts";
import { workerUrl } from "../../host/sandbox/self.ts";
import { StorageError } from "../../host/storage.ts";
import { messageOf, UserError } from "../../host/user_error.ts";
import { type Finding, fromError, report } from "./finding.ts";
import { localChecks } from "./local_checks.ts";

export interface DoctorTask {
  asJson: boolean;
  findings: Finding[];
  backEnds: AgentsPlan["backEnds"];
  /** What an agent that is not ready counts as. */
  agentStatus: Finding["status"];
  scratch: string;
}

export function doctorCommand(): Command {
  return new Command("doctor")
    .description("check the set-up and name each fix; the exit code is 1 if a check fails")
    .option("--json", "print the findings as JSON")
    .action(async ({ json: asJson = false }: { json?: boolean }) => {
      let configuration: Configuration;
      try {
        configuration = loadConfiguration({ defaultLogLevel: "error" });
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        Deno.exit(
          report([fromError("settings", "fail", error.message, "Correct that, and run doctor again.")], asJson),
        );
      }
      // Someone who has chosen no agent may want only the MCP server.
      const { agent, community = {} } = configuration.settings;
      const agentStatus = agent || Object.values(community).some((server) => server.agent) ? "fail" : "warn";
      const agents = backEndsOf(configuration);
      const findings = await localChecks(machineOf(configuration));
      if (agents instanceof UserError) {
        findings.push(fromError("agent", agentStatus, agents.message, "Correct agent in nova.json."));
      }

      let scratch: string;
      try {
        scratch = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "discord-nova-" }));
      } catch (cause) {
        const why = messageOf(new StorageError("the temporary folder, which the other checks need", cause));
        Deno.exit(report([...findings, fromError("data", "fail", why, "Check TMPDIR.")], asJson));
      }
      // On Windows an agent that is still ending holds its folder for a moment.
      addEventListener("unload", () => rmSync(scratch, { recursive: true, force: true, maxRetries: 10 }));
      const backEnds = agents instanceof UserError ? {} : agents;
      const task: DoctorTask = { asJson, findings, backEnds, agentStatus, scratch };
      launch(doctorPolicy(configuration, backEnds, scratch), workerUrl("doctor"), configuration, task);
    });
}

export function backEndsOf(configuration: Configuration): AgentsPlan["backEnds"] | UserError {
  try {
    return planAgents(machineOf(configuration)).backEnds;
  } catch (error) {
    if (error instanceof UserError) return error;
    throw error;
  }
}
