import { AgentError, NO_OUTPUT, QuotaError, stillLimited } from "../../../agents/mod.ts";
import { defaultScope } from "../../../host/listener/scope.ts";
import type { OneOffQuestion } from "../../api/context.ts";
import { visibleText } from "../../api/visible_text.ts";
import { forPeople } from "../turns/answer_text.ts";
import type { ChatDependencies } from "./dependencies.ts";

/** One answer from the DM's model, in a session of its own with no tools, no web search and no notes. */
export async function askOnce(dependencies: ChatDependencies, question: OneOffQuestion): Promise<string> {
  const { agents, usageLimits, listening, owner, signal } = dependencies;
  const scope = listening.at("dms") ?? defaultScope("dms");
  const settings = dependencies.settings.of(scope, await owner.directChannelId());
  const fallbacks = usageLimits.alternativesTo(settings).map((choice) => ({
    ...settings,
    ...choice,
    effort: undefined,
  }));
  let lastLimit = stillLimited(usageLimits.liftsAt(settings));
  for (const choice of [settings, ...fallbacks].filter((one) => !usageLimits.liftsAt(one))) {
    const { agent, model, effort, tier, timeoutMs } = choice;
    const { instructions } = question;
    const session = await agents.get(agent).open({
      profile: "chat",
      model,
      effort,
      tier,
      instructions,
      tools: [],
      webSearch: "disabled",
    });
    const late = AbortSignal.timeout(timeoutMs);
    try {
      const { text } = await session.runTurn({
        ...NO_OUTPUT,
        prompt: visibleText(JSON.stringify(question.data)),
        pictures: question.pictures,
        signal: AbortSignal.any([late, signal]),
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
