import { modelLabel } from "../../../agents/mod.ts";
import { DAY_MS } from "../../../gateway/time/time.ts";
import type { ModelChoice } from "../../../host/listener/agent_plan.ts";
import type { Notice } from "../../api/messenger.ts";
import type { Records, Store } from "../../api/store.ts";
import { asCodeList } from "../../api/wording.ts";
import { LETTERS } from "./alternatives.ts";
import type { CatalogueModel } from "./find_model.ts";
import { buttonName } from "./pick_model.ts";

const OPEN_MS = DAY_MS;
const HOW_TO_ANSWER = 'This stays unanswered unless you say a letter, "switch to" any model, or "try again".';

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
    if (models.length === 0) return { text: ' This stays unanswered unless you say "try again".' };
    const lines = models.map((one, index) => `**${LETTERS[index]}** ${asCodeList([modelLabel(one)])}: ${one.cost}`);
    return {
      text: ["", "Another model can answer:", ...lines, HOW_TO_ANSWER].join(
        "\n",
      ),
      buttons: models
        .map((one, index) => ({
          label: `${LETTERS[index]}: ${buttonName(one)}`,
          command: "fallback",
          value: `${id} ${modelLabel(one)}`,
        })),
    };
  }

  get(id: string | undefined): ModelOffer | undefined {
    const offer = id === undefined ? undefined : this.#records.get(id);
    return offer && isOpen(offer) ? offer : undefined;
  }

  /** Oldest first. */
  allIn(channelId: string): ModelOffer[] {
    return this.#records.all().filter((offer) => offer.channelId === channelId && isOpen(offer));
  }

  close(id: string): void {
    this.#records.delete(id);
  }
}

function isOpen({ createdAt }: ModelOffer): boolean {
  return Date.now() - createdAt < OPEN_MS;
}
