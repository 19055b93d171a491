import { modelLabel } from "../../../agents/mod.ts";
import type { Suggestion } from "../../api/command.ts";
import type { CatalogueModel } from "./find_model.ts";

/** A model in a slash command's list, with its price if that is in credits. */
export function modelSuggestion(model: CatalogueModel): Suggestion {
  const label = modelLabel(model);
  return { name: label, value: label, detail: model.isInCredits ? model.cost : undefined };
}
