import { AgentError, ContentError, modelLabel, NO_OUTPUT, QuotaError } from "../../../agents/mod.ts";
import type { ModelChoice } from "../../../host/listener/agent_plan.ts";
import { defaultScope } from "../../../host/listener/scope.ts";
import type { OneOffQuestion } from "../../api/context.ts";
import type { ConversationSettings } from "../../api/conversations.ts";
import { meterFor } from "../../api/meter.ts";
import { visibleText } from "../../api/visible_text.ts";
import { mayReroute } from "../models/reroute.ts";
import { forPeople } from "../turns/answer_text.ts";
import { requireMembership } from "./conversation.ts";
import type { ChatDependencies } from "./dependencies.ts";
import { limitError } from "./limit_error.ts";

/** The lowest first. */
const EFFORTS = ["none", "minimal", "low", "medium", "high"];

/** One answer, by default from the DM's model, in a session of its own with no tools, web search or notes. */
export async function askOnce(dependencies: ChatDependencies, question: OneOffQuestion): Promise<string> {
  const { plan, usageLimits, statistics: { health }, log, signal } = dependencies;
  const choices = await choicesFor(dependencies, question);
  const [first] = choices;
  const failures: AgentError[] = [];
  for (const choice of choices) {
    const [firstFailure] = failures;
    if (firstFailure && !mayReroute(plan.agents, first, choice, firstFailure)) continue;
    const parked = limitError(dependencies, choice, question.spender?.guildId ?? question.forMembersOf);
    if (parked) {
      failures.push(parked);
      continue;
    }
    if (firstFailure) {
      const why = firstFailure instanceof QuotaError ? "usage limit" : "failure";
      log.info("rerouted", { from: modelLabel(first), to: modelLabel(choice), why });
    }
    try {
      return await health.watch(choice, question.signal ?? signal, () => askModel(dependencies, question, choice));
    } catch (error) {
      // Credit that is too little for a long job may be enough for chat, which parking would stop too.
      if (error instanceof QuotaError && error.kind !== "credit") usageLimits.park(choice, error);
      // Text that one service has refused is not passed on to the next.
      const movesOn = error instanceof AgentError &&
        (error instanceof QuotaError || (question.isUtility && !(error instanceof ContentError)));
      if (!movesOn || signal.aborted || question.signal?.aborted) throw error;
      failures.push(error);
    }
  }
  // The caller's next try should come when the first of these models can answer again.
  const retryAt = (error: AgentError): number => error instanceof QuotaError && error.retryAt || 0;
  throw failures.toSorted((a, b) => retryAt(a) - retryAt(b))[0];
}

async function askModel(
  { agents, catalogue, meter, signal }: ChatDependencies,
  question: OneOffQuestion,
  choice: ConversationSettings,
): Promise<string> {
  const { instructions, isUtility, forMembersOf, spender } = question;
  const { agent, model, effort, tier, timeoutMs } = choice;
  const session = await agents.get(agent).open({
    profile: "chat",
    model,
    effort: isUtility ? lowestEffort((await catalogue.lookUp(choice)).efforts) : effort,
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
      meter: meterFor(meter, { guildId: forMembersOf, ...spender, kind: "background" }),
    });
    if (!forPeople(text)) throw new AgentError("The model gave no answer.");
    return forPeople(text);
  } catch (error) {
    throw late.aborted ? new AgentError(`The model did not finish within ${timeoutMs / 1000} s.`) : error;
  } finally {
    session.close();
  }
}

/** The models to try, in order. Only those that the owner has named are here, and members' work has only its own. */
async function choicesFor(
  dependencies: ChatDependencies,
  { isUtility, forMembersOf: guildId, prefersUtility }: OneOffQuestion,
): Promise<[ConversationSettings, ...ConversationSettings[]]> {
  const { plan: { agents: { utility } }, features, usageLimits, listening, owner } = dependencies;
  const scope = listening.at("dms") ?? defaultScope("dms");
  const settings = dependencies.settings.of(scope, await owner.directChannelId());
  const on = (choice: ModelChoice): ConversationSettings => ({ ...settings, ...choice, effort: undefined });
  if (guildId) {
    const membership = requireMembership(features);
    const shared = prefersUtility && !membership.hasOwnAgent(guildId) ? utility : undefined;
    return [{ ...on(shared ?? membership.modelFor({ guildId })), tier: "default" }];
  }
  const first = isUtility && utility ? on(utility) : settings;
  const others = [settings, ...usageLimits.fallbacksFor(settings).map(on)];
  return [first, ...others.filter((one) => modelLabel(one) !== modelLabel(first))];
}

/** A service that lists no efforts is asked for `low`, and then for none if it refuses that. */
function lowestEffort(efforts: string[] = []): string {
  return EFFORTS.find((effort) => efforts.includes(effort)) ?? "low";
}
