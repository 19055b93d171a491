import { AcpAgent, type Agent } from "../../../../agents/mod.ts";
import { type Finding, findingFromError } from "../../../../host/finding.ts";
import type { RunCommand } from "../../../../host/sandbox/messages.ts";
import { messageOf } from "../../../../host/user_error.ts";
import { acpCommandName, type AcpPlan } from "../settings/acp_plan.ts";
import { secretsAmong } from "./secrets.ts";

export function acpAgentFor(
  plan: AcpPlan,
  runCommand: RunCommand,
  workspaceId?: string,
  projectFolders?: string[],
): Agent {
  const { name, home, environment, ownVariables } = plan;
  const secrets = secretsAmong(ownVariables.map((one) => environment[one] ?? ""));
  return new AcpAgent({
    name,
    cwd: home,
    projectFolders,
    start: (pipes, stop) => runCommand(acpCommandName(name, workspaceId), pipes, stop),
    redact: (text) => secrets.reduce((clean, secret) => clean.replaceAll(secret, "[secret]"), text),
  });
}

/** For `doctor`: has each agent open a session. No model is asked, so a wrong key goes unnoticed. */
export function checkAcpAgents(plans: AcpPlan[], runCommand: RunCommand): Promise<Finding[]> {
  return Promise.all(plans.map((plan) => {
    const check = `coding agent (${plan.name})`;
    const fix = `Check the command and args of coding.agents.${plan.name} in nova.json.`;
    return acpAgentFor(plan, runCommand).check().then(
      (): Finding => ({
        check,
        status: "ok",
        detail: "it opens a session. It has no sandbox, and asks only as its own settings say",
      }),
      (error) => findingFromError(check, "fail", messageOf(error), fix),
    );
  }));
}
