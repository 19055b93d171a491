import { type Agents, costOf, type ModelInfo, type Price } from "../../../agents/mod.ts";
import { HOUR_MS } from "../../../gateway/time/time.ts";
import { isOpenRouter, type ModelChoice } from "../../../host/listener/agent_plan.ts";
import { abortable } from "../../../host/wait.ts";
import { CREDIT_PRICES } from "../../api/services/credit_prices.ts";
import type { Environment } from "../environment.ts";
import { type CatalogueModel, findModel, isModelName } from "./find_model.ts";

const REFRESH_MS = HOUR_MS;
/** How long to wait for a back end's list. Codex and Claude Code have to start a process first. */
const LIST_MS = 12_000;
/** A back end that took `SLOW_MS` over its list is left alone for `REST_MS`, since one tool call may need it often. */
const [SLOW_MS, REST_MS] = [3000, 60_000];

interface StoredList {
  models: ModelInfo[];
  fetchedAt: number;
}

/**
 * The models of every back end in nova.json. A list with prices, as OpenRouter's is, is kept in SQLite and fetched
 * again each hour. Any other back end is asked only when its list is needed.
 */
export class ModelCatalogue {
  /** By back end, the list that it last gave, by ID. */
  readonly #latest = new Map<string, Map<string, ModelInfo>>();
  /** By back end, the request for its list that callers share. */
  readonly #requests = new Map<string, Promise<void>>();
  /** The back ends that have a refresh coming. */
  readonly #refreshed = new Set<string>();

  constructor(
    private readonly environment: Pick<
      Environment,
      "plan" | "store" | "clock" | "log" | "signal" | "events" | "features"
    >,
    private readonly agents: Agents,
  ) {
    for (const agent of agents.names) {
      const [baseUrl, stored] = [this.#baseUrlOf(agent), this.#stored(agent)];
      if (stored) this.#latest.set(agent, byId(stored.models));
      if (stored || (baseUrl && isOpenRouter(baseUrl))) this.#refreshAfter(agent, stored?.fetchedAt ?? 0);
    }
  }

  /** The models of these back ends, in their order. Of one that gives no list, only nova.json's are known. */
  async list(names: string[] = this.agents.names, waitMs: number = LIST_MS): Promise<CatalogueModel[]> {
    const late = AbortSignal.timeout(waitMs);
    const unknown = names.filter((agent) => !this.#refreshed.has(agent) || !this.#latest.has(agent));
    await Promise.allSettled(unknown.map((agent) => abortable(this.#request(agent), late)));
    return this.known(names);
  }

  /** The same from the lists that have been seen so far, without asking any back end. */
  known(names: string[] = this.agents.names): CatalogueModel[] {
    return names.flatMap((agent) => {
      const listed = this.#latest.get(agent)?.keys() ?? [];
      return [...new Set([...this.#configuredOf(agent), ...listed])].map((model) => this.describe({ agent, model }));
    });
  }

  /** What is known so far of one model. */
  describe({ agent, model }: ModelChoice): CatalogueModel {
    const { id: _, ...info } = this.#latest.get(agent)?.get(model) ?? { id: model };
    const { plan, features } = this.environment;
    const credits = features.get(CREDIT_PRICES)?.of({ agent, model }, info.price);
    const cost = credits ?? costOf(plan.agents.backEnds[agent]?.backend, info.price);
    return {
      ...info,
      agent,
      model,
      cost,
      isInCredits: credits !== undefined,
      isConfigured: this.#configuredOf(agent).includes(model),
    };
  }

  /** The same, after asking its back end if need be. */
  async lookUp(choice: ModelChoice): Promise<CatalogueModel> {
    await this.list([choice.agent]);
    return this.describe(choice);
  }

  /** See `Models.find`. If several back ends have a model of that name, `preferred` is the one to take. */
  async find(name: string, preferred: string = this.environment.plan.agents.usual.agent): Promise<ModelChoice> {
    const models = await this.list([...new Set([preferred, ...this.agents.names])]);
    // There is nothing to check a name against if the back end gives no list, so its full label is taken on trust.
    const [, backEnd = "", written = ""] = /^(\w+):(.*)$/.exec(name) ?? [];
    const isUnlisted = this.agents.names.includes(backEnd) && !this.hasList(backEnd) && isModelName(written);
    const { agent, model } = isUnlisted ? { agent: backEnd, model: written } : findModel(name, models);
    return { agent, model };
  }

  priceOf({ agent, model }: ModelChoice): Price | undefined {
    return this.#latest.get(agent)?.get(model)?.price;
  }

  hasList(agent: string): boolean {
    return this.#latest.has(agent);
  }

  /** When the stored list of a back end was fetched, if it has one. */
  fetchedAt(agent: string): number | undefined {
    return this.#stored(agent)?.fetchedAt;
  }

  #request(agent: string): Promise<void> {
    const { clock } = this.environment;
    return this.#requests.getOrInsertComputed(agent, async () => {
      const started = clock.now();
      await Promise.allSettled([abortable(this.#fetch(agent), AbortSignal.timeout(LIST_MS))]);
      if (clock.now() - started < SLOW_MS) this.#requests.delete(agent);
      else clock.after(REST_MS, () => this.#requests.delete(agent));
    });
  }

  /** False if the back end gave no list. The last one then stays. */
  async #fetch(agent: string): Promise<boolean> {
    const { store, clock, signal } = this.environment;
    const listed = await this.agents.get(agent).models().catch(() => undefined) ?? [];
    const [models, baseUrl] = [listed.filter(({ id }) => isModelName(id)), this.#baseUrlOf(agent)];
    if (models.length === 0 || signal.aborted) return false;
    this.#latest.set(agent, byId(models));
    if (!baseUrl || !(this.#refreshed.has(agent) || models.some(({ price }) => price))) return true;
    store.database.prepare("INSERT OR REPLACE INTO model_catalogues VALUES (?, ?, ?)")
      .run(baseUrl, JSON.stringify(models), Math.round(clock.now()));
    if (!this.#refreshed.has(agent)) this.#refreshAfter(agent, clock.now());
    return true;
  }

  #refreshAfter(agent: string, fetchedAt: number): void {
    const { clock, log, events } = this.environment;
    this.#refreshed.add(agent);
    const refresh = async (): Promise<void> => {
      this.#refreshAfter(agent, clock.now());
      if (!await this.#fetch(agent)) log.warn("the list of models was not refreshed", { agent });
    };
    const dueInMs = Math.min(fetchedAt + REFRESH_MS - clock.now(), REFRESH_MS);
    clock.after(Math.max(dueInMs, 0), () => events.guard("timer failed", { source: "catalogue" }, refresh));
  }

  #stored(agent: string): StoredList | undefined {
    const baseUrl = this.#baseUrlOf(agent);
    const row = baseUrl &&
      this.environment.store.database.prepare("SELECT * FROM model_catalogues WHERE base_url = ?").get(baseUrl);
    return row ? { models: JSON.parse(`${row.models}`), fetchedAt: Number(row.fetched_at) } : undefined;
  }

  #baseUrlOf(agent: string): string | undefined {
    const backEnd = this.environment.plan.agents.backEnds[agent];
    return backEnd?.backend === "openai" ? backEnd.baseUrl : undefined;
  }

  #configuredOf(agent: string): string[] {
    const { usual, fallbacks, utility } = this.environment.plan.agents;
    return [usual, ...fallbacks, utility].flatMap((one) => one?.agent === agent ? [one.model] : []);
  }
}

function byId(models: ModelInfo[]): Map<string, ModelInfo> {
  return new Map(models.map((one) => [one.id, one]));
}
