import { AgentError, type AgentSession, NO_OUTPUT, QuotaError, stillLimited } from "../../agents/mod.ts";
import type { Scope } from "../../host/listener/scope.ts";
import type { Picture } from "../../media/image.ts";
import { withoutResidue } from "../delivery/answer.ts";
import type { Nova } from "../nova.ts";
import { visibleText } from "./visible_text.ts";

interface Question {
  instructions: string;
  data: object;
  pictures?: Picture[];
}

/** One answer from the DM's model, on a thread of its own with no tools, no search and no memory. */
export async function askOnce(nova: Nova, scope: Scope, question: Question): Promise<string> {
  const { agents, limits, bot } = nova;
  const settings = nova.settings.of(scope, await nova.directChannelId());
  const standIns = limits.alternativesTo(settings).map((choice) => ({ ...settings, ...choice, effort: undefined }));
  let spent = stillLimited(limits.liftsAt(settings));
  for (const choice of [settings, ...standIns].filter((one) => !limits.liftsAt(one))) {
    const { agent, model, effort, tier, timeoutMs } = choice;
    const { instructions } = question;
    const thread = await agents.get(agent).open({
      model,
      effort,
      tier,
      instructions,
      tools: [],
      webSearch: "disabled",
    });
    const late = AbortSignal.timeout(timeoutMs);
    try {
      return await collect(thread, question, AbortSignal.any([late, bot.signal]), timeoutMs);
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

async function collect(
  thread: AgentSession,
  { data, pictures = [] }: Question,
  signal: AbortSignal,
  budgetMs: number,
): Promise<string> {
  const whole: string[] = [];
  let text = "";
  await thread.answer({
    ...NO_OUTPUT,
    prompt: visibleText(JSON.stringify(data)),
    pictures,
    signal,
    budgetMs,
    onText: (delta) => text += delta,
    onTextEnd: () => void (whole.push(text), text = ""),
    onTextLost: () => text = "",
    onTextWasReasoning: () => text = "",
  });
  const answer = withoutResidue([...whole, text].join("\n\n"));
  if (!answer) throw new AgentError("The model gave no answer.");
  return answer;
}
