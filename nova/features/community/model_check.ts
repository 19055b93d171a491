import { NO_OUTPUT } from "../../../agents/mod.ts";
import type { ModelChoice } from "../../../host/listener/agent_plan.ts";
import { messageOf } from "../../../host/user_error.ts";
import { meterFor, SpendingRefusedError } from "../../api/meter.ts";
import { CREDIT_PRICES } from "../../api/services/credit_prices.ts";
import type { SettingCheck } from "../../api/setting_checks.ts";
import type { CommunityContext } from "./context.ts";
import type { ChatServerSettings } from "./manifest.ts";
import type { CommunityMembership } from "./membership.ts";

const ANSWER_MS = 45_000;

/** A new model is tried, not looked up: back ends take aliases that they do not list, and list models that they refuse. */
export function modelCheck(
  context: CommunityContext,
  membership: CommunityMembership,
): SettingCheck<ChatServerSettings> {
  return {
    keys: ["model"],
    async problem({ guildId, settings: { model }, isInForce }) {
      if (!model || isInForce) return undefined;
      try {
        await tryModel(context, { agent: membership.modelFor({ guildId }).agent, model }, guildId);
        return undefined;
      } catch (error) {
        if (error instanceof SpendingRefusedError) return `I cannot try that model now. ${error.message}`;
        // The cause may tell of the owner's account, so admins are not shown it.
        context.log.warn("a server's model did not answer", { guildId, model, why: messageOf(error) });
        return "That model did not answer a test question. Check its name, or try again later. Nova's log says why.";
      }
    },
    preview({ guildId, settings }) {
      const prices = context.services.get(CREDIT_PRICES);
      if (!prices?.isBilled(guildId)) return undefined;
      const { agent, model } = context.settings.models[guildId] ?? context.models.plan.usual;
      return `Price: ${prices.of({ agent, model: settings.model || model }) ?? "not listed"}.`;
    },
  };
}

async function tryModel(
  { models, meter, signal }: CommunityContext,
  { agent, model }: ModelChoice,
  guildId: string,
): Promise<void> {
  const session = await models.agent(agent).open({
    profile: "chat",
    model,
    instructions: "Answer in one word.",
    tools: [],
    webSearch: "disabled",
    isForOthers: true,
  });
  try {
    const late = AbortSignal.timeout(ANSWER_MS);
    await session.runTurn({
      ...NO_OUTPUT,
      prompt: JSON.stringify({ request: "Ready?" }),
      signal: AbortSignal.any([late, signal]),
      budgetMs: ANSWER_MS,
      meter: meterFor(meter, { guildId, kind: "background" }),
    });
  } finally {
    session.close();
  }
}
