import { type Agent, AgentError, NO_OUTPUT, QuotaError, stillLimited } from "../../../agents/mod.ts";
import { defaultScope } from "../../../host/listener/scope.ts";
import type { OneOffQuestion } from "../../api/context.ts";
import type { ConversationSettings } from "../../api/conversations.ts";
import { visibleText } from "../../api/visible_text.ts";
import { forPeople } from "../turns/answer_text.ts";
import { requireMembership } from "./conversation.ts";
import type { ChatDependencies } from "./dependencies.ts";

/** The lowest first. */
const EFFORTS = ["none", "minimal", "low", "medium", "high"];

/** One answer, by default from the DM's model, in a session of its own with no tools, web search or notes. */
export async function askOnce(dependencies: ChatDependencies, question: OneOffQuestion): Promise<string> {
  const { agents, usageLimits, signal } = dependencies;
  const { instructions, isUtility, forMembersOf } = question;
  const choices = await choicesFor(dependencies, question);
  let lastLimit = stillLimited(usageLimits.liftsAt(choices[0]));
  for (const choice of choices.filter((one) => !usageLimits.liftsAt(one))) {
    const { model, effort, tier, timeoutMs } = choice;
    const agent = agents.get(choice.agent);
    const session = await agent.open({
      profile: "chat",
      model,
      effort: isUtility ? await lowestEffort(agent, model) : effort,
      // Codex's dearer tier only buys speed.
      tier: isUtility ? "default" : tier,
      instructions,
      tools: [],
      webSearch: "disabled",
      isForOthers: forMembersOf !== undefined,
    });
    const late = AbortSignal.timeout(timeoutMs);
    try {
      const { text } = await session.runTurn({
        ...NO_OUTPUT,
        prompt: visibleText(JSON.stringify(question.data)),
        pictures: question.pictures,
        signal: AbortSignal.any([late, signal, question.signal ?? signal]),
        budgetMs: timeoutMs,
      });
      if (!forPeople(text)) throw new AgentError("The model gave no answer.");
      return forPeople(text);
    } catch (error) {
      if (late.aborted) throw new AgentError(`The model did not finish within ${timeoutMs / 1000} s.`);
      if (!(error instanceof QuotaError)) throw error;
      if (error.liftsAt) usageLimits.record(choice, error.liftsAt);
      lastLimit = error;
    } finally {
      session.close();
    }
  }
  throw lastLimit;
}

/** The models to try, in order. One that was chosen to spare the owner's quota has no fallback. */
async function choicesFor(
  dependencies: ChatDependencies,
  { isUtility, forMembersOf: guildId }: OneOffQuestion,
): Promise<[ConversationSettings, ...ConversationSettings[]]> {
  const { plan, features, usageLimits, listening, owner } = dependencies;
  const scope = listening.at("dms") ?? defaultScope("dms");
  const settings = dependencies.settings.of(scope, await owner.directChannelId());
  const only = guildId ? requireMembership(features).modelFor({ guildId }) : isUtility && plan.agents.utility;
  if (only) return [{ ...settings, ...only, effort: undefined, tier: "default" }];
  const fallbacks = usageLimits.alternativesTo(settings);
  return [settings, ...fallbacks.map((choice) => ({ ...settings, ...choice, effort: undefined }))];
}

/** A service that lists no efforts is asked for `low`, and then for none if it refuses that. */
async function lowestEffort(agent: Agent, model: string): Promise<string> {
  const { efforts = [] } = (await agent.models().catch(() => []))?.find(({ id }) => id === model) ?? {};
  return EFFORTS.find((effort) => efforts.includes(effort)) ?? "low";
}
