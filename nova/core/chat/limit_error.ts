import type { QuotaError } from "../../../agents/mod.ts";
import type { ModelChoice } from "../../../host/listener/agent_plan.ts";
import { serviceAt } from "../../api/meter.ts";
import type { ChatDependencies } from "./dependencies.ts";

/** What a call fails with while its model is parked. The limit is the owner's, so a server's own key is not held by it. */
export function limitError(
  { plan, meter, usageLimits }: Pick<ChatDependencies, "plan" | "meter" | "usageLimits">,
  choice: ModelChoice,
  guildId: string | undefined,
): QuotaError | undefined {
  const [error, backEnd] = [usageLimits.errorFor(choice), plan.agents.backEnds[choice.agent]];
  const isExempt = error && backEnd?.backend === "openai" &&
    meter.hasOwnKey(guildId, serviceAt(backEnd.baseUrl).service);
  return isExempt ? undefined : error;
}
