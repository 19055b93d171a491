import { AgentError, NO_OUTPUT, QuotaError, stillLimited } from "../../../agents/mod.ts";
import type { Scope } from "../../../host/listener/scope.ts";
import type { Picture } from "../../../media/image.ts";
import { withoutResidue } from "../output/answer_messages.ts";
import type { Nova } from "../environment.ts";
import { visibleText } from "../../api/visible_text.ts";

interface Question {
  instructions: string;
  data: object;
  pictures?: Picture[];
}

/** One answer from the DM's model, on a thread of its own with no tools, no search and no memory. */
export async function askOnce(nova: Nova, scope: Scope, question: Question): Promise<string> {
  const { agents, limits, bot } = nova;
  const { instructions, data, pictures } = question;
  const prompt = visibleText(JSON.stringify(data));
  const settings = nova.settings.of(scope, await nova.directChannelId());
  const standIns = limits.alternativesTo(settings).map((choice) => ({ ...settings, ...choice, effort: undefined }));
  let spent = stillLimited(limits.liftsAt(settings));
  for (const choice of [settings, ...standIns].filter((one) => !limits.liftsAt(one))) {
    const { agent, model, effort, tier, timeoutMs } = choice;
    const thread = await agents.get(agent).open({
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
      const signal = AbortSignal.any([late, bot.signal]);
      const { text } = await thread.runTurn({ ...NO_OUTPUT, prompt, pictures, signal, budgetMs: timeoutMs });
      const answer = withoutResidue(text);
      if (!answer) throw new AgentError("The model gave no answer.");
      return answer;
    } catch (error) {
      if (late.aborted) throw new AgentError(`The model did not finish within ${timeoutMs / 1000} s.`);
      if (!(error instanceof QuotaError)) throw error;
      if (error.liftsAt) limits.record(choice, error.liftsAt);
      spent = error;
    } finally {
      thread.close();
    }
  }
  throw spent;
}
