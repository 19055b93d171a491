import { Agents } from "../../agents/mod.ts";
import { type Finding, findingFromError } from "../../host/finding.ts";
import type { Log } from "../../host/log.ts";
import type { Settings } from "../../host/settings.ts";
import { messageOf } from "../../host/user_error.ts";
import type { DoctorTask } from "./command.ts";

const DEFAULT_FIX = "Check agent in nova.json.";
const FAST_BY_DEFAULT = "No tier is chosen, so Nova uses Fast, at 2.5 times the standard rate. " +
  'Run "discord-nova setup --tier standard", or "--tier fast" to keep it.';

/** Checks that each back end is installed and signed in. */
export async function agentChecks(
  { backEnds, scratch, agentStatus }: DoctorTask,
  settings: Settings,
  log: Log,
): Promise<Finding[]> {
  const agents = new Agents(backEnds, scratch, log);
  const findings = await Promise.all(agents.names.map(async (name): Promise<Finding[]> => {
    const [agent, check] = [agents.get(name), `agent (${name})`];
    try {
      await agent.check();
    } catch (error) {
      return [findingFromError(check, agentStatus, messageOf(error), DEFAULT_FIX)];
    }
    const isFastByDefault = backEnds[name]?.backend === "codex" && !settings.agent?.serviceTier;
    const warnings = [...await agent.warnings?.() ?? [], ...isFastByDefault ? [FAST_BY_DEFAULT] : []]
      .map((warning) => findingFromError(check, "warn", warning, DEFAULT_FIX));
    return [{ check, status: "ok", detail: "it is there, and signed in" }, ...warnings];
  }));
  agents.close();
  return findings.flat();
}
