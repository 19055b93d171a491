import { modelLabel } from "../../../agents/mod.ts";
import type { ModelChoice } from "../../../host/listener/agent_plan.ts";
import type { Reply } from "../../api/command.ts";
import { type CatalogueModel, modelsWithWords, SeveralModelsError, totalPrice } from "./find_model.ts";
import { type Choice, readChoice } from "./read_choice.ts";

/** A model's name without its back end or vendor, for a button. The message above it has the whole label. */
export function buttonName({ model }: ModelChoice): string {
  return model.replace(/^.*\/(?=.)/, "");
}

/** The one of a few listed models that a choice means, if that is clear. */
export function pickModel(choice: Choice, listed: CatalogueModel[]): CatalogueModel | undefined {
  if (choice.kind === "position") return listed.at(choice.index === "last" ? -1 : choice.index);
  if (choice.kind === "name") {
    const [named, another] = modelsWithWords(choice.name, listed);
    return another ? undefined : named;
  }
  if (choice.kind !== "price") return undefined;
  const priceOf = (one: CatalogueModel): number => totalPrice(one) ?? Infinity;
  const priced = listed.filter(({ price }) => price).sort((a, b) => priceOf(a) - priceOf(b));
  if (choice.wanted === "free") return priced.find((one) => priceOf(one) === 0);
  // Beside a dear, a cheap and a free model, "the cheap one" is not the free one.
  const paid = priced.filter((one) => priceOf(one) > 0);
  return choice.wanted === "cheap" && paid.length > 1 ? paid[0] : priced[0];
}

/**
 * Turns a name that means several models into a question, which a button or words can answer. Any other error is thrown
 * again. `prefix` goes before the model's label in the command's value.
 */
export function askWhichModel(error: unknown, command: string, prefix = ""): Reply {
  if (!(error instanceof SeveralModelsError)) throw error;
  const { message, shown } = error;
  const names = shown.map(buttonName);
  const areDistinct = new Set(names).size === names.length;
  return {
    text: message,
    failed: true,
    buttons: shown.map((one) => ({
      label: areDistinct ? buttonName(one) : modelLabel(one),
      command,
      value: prefix + modelLabel(one),
    })),
    readAnswer(text) {
      // The list has no letters, so a letter is for an offer above it.
      const choice = /\b[abc]\W*$/i.test(text) ? undefined : readChoice(text);
      // The list has no numbers either, so "4" is a version before it is a position.
      const version = /^\d$/.test(text) ? pickModel({ kind: "name", name: text }, shown) : undefined;
      const picked = version ?? (choice && pickModel(choice, shown));
      return picked && prefix + modelLabel(picked);
    },
  };
}
