import { isIP } from "node:net";
import { type AgentError, isOllama, LoginError, modelLabel, QuotaError, RejectedError } from "../../../agents/mod.ts";
import type { AgentsPlan, ModelChoice, OpenAiPlan, ProgramPlan } from "../../../host/listener/agent_plan.ts";
import { isPublicAddress } from "../../../media/public_address.ts";

/** A name with no dot, or with an ending that only private networks use. `ts.net` is Tailscale's. */
const PRIVATE_NAME = /^[^.]+\.?$|\.(?:localhost|local|lan|home|internal|home\.arpa|ts\.net)\.?$/;

/** Whether a back end is a server of the owner's own, as far as its address shows. */
export function isLocal(backEnd: ProgramPlan | OpenAiPlan | undefined): boolean {
  if (backEnd?.backend !== "openai") return false;
  const host = new URL(backEnd.baseUrl).hostname.replace(/^\[|\]$/g, "");
  return isOllama(backEnd.baseUrl, []) || (isIP(host) ? !isPublicAddress(host) : PRIVATE_NAME.test(host));
}

/** Whether work that has failed on one model may go to another, with nobody asked. */
export function mayReroute(
  { backEnds, usual, fallbacks }: AgentsPlan,
  from: ModelChoice,
  to: ModelChoice,
  failure: AgentError,
): boolean {
  // A wrong key or name lasts until the owner hears of it, and text that one service has refused goes to no other.
  if (failure instanceof LoginError || failure instanceof RejectedError) return false;
  if (to.agent === from.agent || !isLocal(backEnds[from.agent])) return true;
  // A local model may have been chosen for privacy. The owner has named the fallbacks only for a limit of `agent`.
  return failure instanceof QuotaError && from.agent === usual.agent &&
    fallbacks.some((one) => modelLabel(one) === modelLabel(to));
}
