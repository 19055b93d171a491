import { modelLabel } from "../../../agents/mod.ts";
import type { ModelChoice } from "../../../host/listener/agent_plan.ts";
import type { Notice } from "../../api/messenger.ts";
import { asCodeList } from "../../api/nearest.ts";
import type { Records, Store } from "../../api/store.ts";
import { LETTERS } from "./alternatives.ts";
import type { CatalogueModel } from "./find_model.ts";

const OPEN_MS = 24 * 3_600_000;

/** The models that were offered for a request that met a usage limit. Stored as JSON. */
export interface ModelOffer {
  /** The request's ID. */
  id: string;
  channelId: string;
  choices: ModelChoice[];
  createdAt: number;
}

/** The offers that the owner can still answer in words, which outlast a restart. */
export class ModelOffers {
  readonly #records: Records<ModelOffer>;

  constructor(store: Store) {
    this.#records = store.records("model_offers");
  }

  /** Stores an offer, and gives the lines and buttons that show it. */
  open(id: string, channelId: string, models: CatalogueModel[]): Notice {
    for (const old of this.#records.all()) if (!isOpen(old)) this.close(old.id);
    const choices = models.map(({ agent, model }) => ({ agent, model }));
    this.#records.save({ id, channelId, choices, createdAt: Date.now() });
    if (models.length === 0) return { text: "" };
    const lines = models.map((one, index) => `**${LETTERS[index]}** ${asCodeList([modelLabel(one)])}: ${one.cost}`);
    return {
      text: ["", "Another model can answer:", ...lines, 'Say a letter, "switch to" any model, or "never mind".'].join(
        "\n",
      ),
      buttons: models.map(modelLabel)
        .map((label, index) => ({
          label: `${LETTERS[index]}: ${label}`,
          command: "fallback",
          value: `${id} ${label}`,
        })),
    };
  }

  get(id: string | undefined): ModelOffer | undefined {
    const offer = id === undefined ? undefined : this.#records.get(id);
    return offer && isOpen(offer) ? offer : undefined;
  }

  latestIn(channelId: string): ModelOffer | undefined {
    return this.#records.all().findLast((offer) => offer.channelId === channelId && isOpen(offer));
  }

  close(id: string): void {
    this.#records.delete(id);
  }
}

function isOpen({ createdAt }: ModelOffer): boolean {
  return Date.now() - createdAt < OPEN_MS;
}
