import { type LimitKind, modelLabel } from "../../../agents/mod.ts";
import { type CatalogueModel, totalPrice } from "./find_model.ts";

export const LETTERS = ["A", "B", "C"];
/** The context that Nova needs. */
const MIN_CONTEXT_TOKENS = 32_000;

export interface LimitedModel {
  limited: CatalogueModel;
  kind: LimitKind;
  /** nova.json's fallbacks that are not parked. */
  preferred: CatalogueModel[];
  /** Every model that is not parked, each back end's in its own order. */
  models: CatalogueModel[];
}

/**
 * Up to three models to offer at a usage limit: nova.json's fallbacks, and then one from each back end in turn. The
 * limited back end comes last, since a limit often covers a whole account.
 */
export function chooseAlternatives({ limited, kind, preferred, models }: LimitedModel): CatalogueModel[] {
  const isUsable = (one: CatalogueModel): boolean => !sharesLimit(one, limited, kind);
  const first = new Map(preferred.filter(isUsable).map((one) => [modelLabel(one), one]));
  const candidates = models.filter((one) =>
    isUsable(one) && !first.has(modelLabel(one)) && (one.contextTokens ?? Infinity) >= MIN_CONTEXT_TOKENS
  );
  const shortlists = [...Map.groupBy(candidates, ({ agent }) => agent)]
    .sort(([a], [b]) => Number(a === limited.agent) - Number(b === limited.agent))
    .map(([, own]) => shortlistOf(own, limited));
  const inTurn = LETTERS.flatMap((_, rank) => shortlists.flatMap((shortlist) => shortlist[rank] ?? []));
  return [...first.values(), ...inTurn].slice(0, LETTERS.length);
}

/**
 * Whether one model's limit stops another too. With no credit only free models answer, and OpenRouter's free models
 * have one daily quota among them.
 */
export function sharesLimit(one: CatalogueModel, limited: CatalogueModel, kind: LimitKind): boolean {
  if (one.agent !== limited.agent) return false;
  if (one.model === limited.model) return true;
  if (kind === "credit") return totalPrice(one) !== 0;
  return kind === "quota" && totalPrice(limited) === 0 && totalPrice(one) === 0;
}

/**
 * One back end's best offers. Where there are prices, those are a model of about the same price and no dearer, a
 * cheap one and a free one. Without a price to compare with, the middle of the list stands in for it.
 */
function shortlistOf(models: CatalogueModel[], limited: CatalogueModel): CatalogueModel[] {
  const priceOf = (one: CatalogueModel | undefined): number => (one && totalPrice(one)) ?? 0;
  if (models.every(({ price }) => !price)) return models;
  const paid = models.filter((one) => priceOf(one) > 0).sort((a, b) => priceOf(b) - priceOf(a));
  const ceiling = priceOf(limited) || priceOf(paid[Math.floor(paid.length / 2)]);
  const noDearer = paid.filter((one) => priceOf(one) <= ceiling);
  const free = models.filter((one) => totalPrice(one) === 0);
  const picks = [noDearer[0], noDearer[Math.floor(noDearer.length / 2)], ...free, ...paid.toReversed()];
  return [...new Set(picks)].filter((one) => one !== undefined);
}
