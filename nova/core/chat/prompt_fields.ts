import { abortable } from "../../../host/wait.ts";
import type { PromptContext, PromptFields } from "../../api/prompt.ts";
import { traceOf } from "../event_bus.ts";
import type { ChatDependencies } from "./dependencies.ts";

/** What the features add to a turn's prompt. One that fails adds nothing. */
export async function gatherPromptFields(
  { features, log }: ChatDependencies,
  turn: PromptContext,
): Promise<PromptFields> {
  // A turn may have been stopped in order to erase its words, which a feature would write down again.
  turn.signal.throwIfAborted();
  const gathering = features.all.map((feature) =>
    Promise.try(() => feature.promptFields?.(turn)).catch((error) => {
      if (!turn.signal.aborted) log.error("a feature's prompt fields failed", traceOf(error));
    })
  );
  return Object.assign({}, ...await abortable(Promise.all(gathering), turn.signal));
}
