import { modelLabel } from "../../../agents/mod.ts";
import type { ModelChoice } from "../../../host/listener/agent_plan.ts";
import { UserError } from "../../../host/user_error.ts";
import type { Audience } from "../../api/audience.ts";
import type { ConversationSettings, SettingChanges } from "../../api/conversations.ts";
import type { ChatDependencies } from "./dependencies.ts";
import { settingsOf } from "./settings.ts";

/** Unparks a model that the owner has named, and gives the changes that move a conversation to it. */
export function prepareSwitch(
  { catalogue, usageLimits, clock }: ChatDependencies,
  from: ConversationSettings,
  { agent, model }: ModelChoice,
): SettingChanges {
  const choice = { agent, model };
  usageLimits.forget(choice);
  const keepsEffort = catalogue.describe(choice).efforts?.includes(from.effort ?? "") ?? from.agent === agent;
  const switchedFrom = { agent: from.agent, model: from.model, effort: from.effort, at: clock.now() };
  return {
    choice,
    standIn: undefined,
    ...modelLabel(from) !== modelLabel(choice) && { switchedFrom },
    ...!keepsEffort && { effort: undefined },
  };
}

/** Changes the model of the owner's conversation in a channel, from its next turn on. */
export function switchModelIn(dependencies: ChatDependencies, audience: Audience, choice: ModelChoice): void {
  const { agents, settings, owner } = dependencies;
  if (!agents.names.includes(choice.agent)) throw new UserError("That model's back end is no longer in nova.json.");
  const from = settingsOf(dependencies, { ...audience, actor: owner });
  settings.change(audience.channelId, prepareSwitch(dependencies, from, choice));
}
