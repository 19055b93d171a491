import * as z from "zod";
import { modelLabel } from "../../../agents/mod.ts";
import type { ModelChoice } from "../../../host/listener/agent_plan.ts";
import { proposalResult } from "../../api/approvals.ts";
import type { Audience } from "../../api/audience.ts";
import type { FeatureContext, Models } from "../../api/context.ts";
import type { Feature } from "../../api/feature.ts";
import { defineModelTool } from "../../api/tool.ts";
import { asCodeList } from "../../api/wording.ts";
import { requestedNames } from "./requested_names.ts";

const LISTED_FOR_EACH_BACK_END = 30;

type SwitchPayload = ModelChoice & Audience;

export function open({ models, approvals }: FeatureContext): Feature {
  const switchTo = ({ agent, model, ...audience }: SwitchPayload): string => {
    models.switchTo({ agent, model }, audience);
    return `Switched to ${asCodeList([modelLabel({ agent, model })])}, from the next message on.`;
  };
  const tool = defineModelTool({
    name: "nova_model",
    description: "Switch your model when asked, by part of its name. No name lists them.",
    input: z.strictObject({ name: z.string().optional() }),
    effect: "ensures",
    maxCallsPerTurn: 2,
    isOffered: ({ actor }) => actor.kind === "owner",
    async run({ name }, { request, words, isTyped }) {
      if (!name?.trim()) return { text: await listModels(models) };
      const choice = await models.find(name);
      const { channelId, guildId } = request.audience;
      const payload: SwitchPayload = { ...choice, channelId, guildId };
      const label = modelLabel(choice);
      const { cost = "no price listed" } = (await models.list()).find((one) => modelLabel(one) === label) ?? {};
      // Text that the model has read can make it call this, so only the owner's own request needs no approval.
      if (isTyped && await isAskedFor(models, words, choice)) return { text: `${switchTo(payload)} Cost: ${cost}.` };
      const summary = `Switch the model${guildId ? ` in <#${channelId}>` : ""} to ${asCodeList([label])} (${cost})`;
      return proposalResult(
        await approvals.propose({ kind: "model", payload, summary, quotes: [], requestId: request.id }),
      );
    },
  });
  return { tools: [tool], approvalHandlers: { model: switchTo } };
}

/** Whether the owner's words ask for a switch, by a name that means this very model. */
async function isAskedFor(models: Models, words: string, choice: ModelChoice): Promise<boolean> {
  const found = await Promise.allSettled(requestedNames(words).map((name) => models.find(name)));
  return found.some((one) => one.status === "fulfilled" && modelLabel(one.value) === modelLabel(choice));
}

async function listModels(models: Models): Promise<string> {
  return [...Map.groupBy(await models.list(), ({ agent }) => agent).values()].flatMap((own) => [
    ...own.slice(0, LISTED_FOR_EACH_BACK_END).map((one) => `${modelLabel(one)}: ${one.cost}`),
    ...own.length > LISTED_FOR_EACH_BACK_END
      ? [`…and ${own.length - LISTED_FOR_EACH_BACK_END} more, which the owner can see with \`nova models\`.`]
      : [],
  ]).join("\n");
}
