import { abortable } from "../../../host/wait.ts";
import type { PromptContext, PromptFields, UpcomingTurn } from "../../api/prompt.ts";
import { traceOf } from "../event_bus.ts";
import type { ChatDependencies } from "./dependencies.ts";

/** Lets the features work ahead. One that fails does that work when the turn runs. */
export function prepareFeatures({ features, log }: ChatDependencies, turn: UpcomingTurn): void {
  for (const feature of features.all) {
    try {
      feature.prepareTurn?.(turn);
    } catch (error) {
      log.error("a feature could not prepare a turn", traceOf(error));
    }
  }
}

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
