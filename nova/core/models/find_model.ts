import { type ModelInfo, modelLabel } from "../../../agents/mod.ts";
import type { ModelChoice } from "../../../host/listener/agent_plan.ts";
import { UserError } from "../../../host/user_error.ts";
import { nearest } from "../../api/nearest.ts";
import { asCodeList } from "../../api/wording.ts";

const MAX_NAME_LENGTH = 200;
/** A letter or two is inside almost every name. */
const MIN_PART_LENGTH = 3;
const MATCHES_SHOWN = 10;

/** A model that can be chosen. */
export interface CatalogueModel extends ModelChoice, Omit<ModelInfo, "id"> {
  /** What it costs, in a few words. */
  cost: string;
  /** Whether `cost` is in the credits of a Nova that runs as a service. */
  isInCredits?: boolean;
  /** Whether nova.json names it. */
  isConfigured: boolean;
}

/** A name means several models. `shown` are those that the message lists, in its order. */
export class SeveralModelsError extends UserError {
  constructor(message: string, readonly shown: CatalogueModel[]) {
    super(message);
  }
}

/** A name goes into messages, prompts and a program's arguments, so a model with any other is left out. */
export function isModelName(name: string): boolean {
  return name.length <= MAX_NAME_LENGTH && /^[\w~@/][\w.:/@~+=[\]-]*$/.test(name);
}

/** The words of a name. A version such as 4.5 is one word, and "gpt5" is two. */
export function wordsOfName(name: string): string[] {
  return name.toLowerCase().match(/\d+(?:\.\d+)*|\p{L}+/gu) ?? [];
}

/** The models whose label has every word of `name` as a word of its own. */
export function modelsWithWords<Model extends ModelChoice>(name: string, models: Model[]): Model[] {
  const words = wordsOfName(name);
  return words.length === 0 ? [] : models.filter((one) => {
    const own = wordsOfName(modelLabel(one));
    return words.every((word) => own.includes(word));
  });
}

/** The same or, if there are none, those whose label contains every word. So "mini" finds no Gemini if it need not. */
export function modelsMatching<Model extends ModelChoice>(name: string, models: Model[]): Model[] {
  const [whole, words] = [modelsWithWords(name, models), wordsOfName(name)];
  if (whole.length > 0 || words.every(({ length }) => length < MIN_PART_LENGTH)) return whole;
  return models.filter((one) => words.every((word) => modelLabel(one).toLowerCase().includes(word)));
}

/**
 * The one model that `name` means: a back end's name, a model's, or part of one. Where several back ends have a model
 * of that very name, the first in `models` wins. It never guesses among different models, since prices differ.
 */
export function findModel(name: string, models: CatalogueModel[]): CatalogueModel {
  if (name.length > MAX_NAME_LENGTH) throw new UserError(`A model's name has at most ${MAX_NAME_LENGTH} characters.`);
  const is = (text: string): boolean => text.toLowerCase() === name.trim().toLowerCase();
  const exact = models.find(({ agent }) => is(agent)) ?? models.find((one) => is(modelLabel(one))) ??
    models.find(({ model }) => is(model)) ?? models.find(({ model }) => is(model.replace(/^.*\//, "")));
  if (exact) return exact;

  const matches = withoutVariants(modelsMatching(name, models));
  const configured = matches.filter(({ isConfigured }) => isConfigured);
  const [found, another] = configured.length === 1 ? configured : matches;
  if (found && !another) return found;
  const shortName = (one: ModelChoice): string => one.agent === models[0]?.agent ? one.model : modelLabel(one);
  if (!found) {
    throw new UserError(
      `There is no such model. The nearest are ${asCodeList(nearest(name, models.map(shortName), 5))}.`,
    );
  }
  const shown = matches.slice(0, MATCHES_SHOWN);
  const lines = shown.map((one) => `- ${asCodeList([shortName(one)])}: ${one.cost}`);
  const rest = matches.length > MATCHES_SHOWN ? [`…and ${matches.length - MATCHES_SHOWN} more.`] : [];
  const heading = `${matches.length} models match. Give more of the name.`;
  throw new SeveralModelsError([heading, ...lines, ...rest].join("\n"), shown);
}

/** Leaves out `x:free` and `x[1m]` where plain `x` is there too. */
function withoutVariants(models: CatalogueModel[]): CatalogueModel[] {
  const labels = new Set(models.map(modelLabel));
  return models.filter(({ agent, model }) => {
    const plain = model.replace(/(:\w+|\[\w+\])$/, "");
    return plain === model || !labels.has(modelLabel({ agent, model: plain }));
  });
}

/** A figure to compare models by: the price of a million tokens in and a million out. */
export function totalPrice({ price }: Pick<CatalogueModel, "price">): number | undefined {
  return price && price.input + price.output;
}
