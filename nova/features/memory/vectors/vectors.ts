import { readQuestion } from "../../../../archive/ranking/mod.ts";
import { meterFor, type Spender, SpendingRefusedError } from "../../../api/meter.ts";
import { EMBEDDINGS, type Embeddings } from "../../../api/services/embeddings.ts";
import type { MemoryContext, MemoryPart } from "../api/part.ts";
import type { EmbeddingsSettings } from "../api/settings.ts";
import type { Log } from "../log/log.ts";
import { EmbeddingError } from "./client.ts";
import { Indexer } from "./indexer.ts";
import { ListVectors } from "./list_vectors.ts";
import { LogVectors } from "./log_vectors.ts";
import type { EmbeddingModel } from "./model.ts";
import { Pause } from "./pause.ts";
import { EmbeddedQuestion } from "./question.ts";
import { eraseVectorsOf } from "./tables.ts";
import type { Vector } from "./vector.ts";

/** The longest that a search waits for its question's vector. */
const DEADLINE_MS = 1500;

/** Keeps the vectors of the log and of the lists, and embeds questions to compare with those. */
export class Vectors implements MemoryPart, Embeddings {
  readonly #log: LogVectors;
  readonly #lists = new Map<string, ListVectors>();
  readonly #indexer: Indexer;
  readonly #pause: Pause;

  constructor(private readonly context: MemoryContext, settings: EmbeddingsSettings, log: Log) {
    this.#indexer = new Indexer(context, settings, () => [...this.#lists.values(), this.#log]);
    this.#log = new LogVectors(context, log, () => this.#indexer.wake());
    this.#pause = new Pause(context, "search by meaning paused");
    context.services.provide(EMBEDDINGS, this);
    // The rows go after this event, without the log's listeners being told.
    context.on("userErase", () => context.clock.after(0, () => this.#reread()));
    context.on("serverSettingsChange", () => this.#reread());
  }

  start(): void {
    this.#indexer.wake();
  }

  /** It must come after the parts whose texts it has vectors of. */
  wipe(): void {
    eraseVectorsOf(this.context.store.database, this.context.owner.id);
    this.#reread();
  }

  follow(name: string, texts: () => string[]): void {
    this.#lists.set(name, new ListVectors(this.context.store, name, texts));
    this.refresh(name);
  }

  refresh(name: string): void {
    this.#lists.get(name)?.open();
    this.#indexer.wake();
  }

  async meaningOf(written: string, spender: Spender): Promise<EmbeddedQuestion | undefined> {
    const { clock, host } = this.context;
    const { model } = this.#indexer;
    const { terms, period } = readQuestion(written, { now: clock.now(), timeZone: host.timeZone });
    if (!model || this.#pause.isOn || terms.every(({ isFiller }) => isFiller)) return undefined;
    try {
      const text = host.redact(written.trim());
      const vector = await this.#embedInTime(model, text, spender);
      this.#pause.reset();
      return vector && new EmbeddedQuestion(model, { log: this.#log, lists: this.#lists }, { text, vector, period });
    } catch (error) {
      // Another server may still have credits.
      if (error instanceof SpendingRefusedError) return undefined;
      this.#pause.begin(error);
      // It has the service's new model to measure, if that was the failure.
      this.#indexer.wake();
      return undefined;
    }
  }

  /** A late request is not cancelled, since Ollama would then stop loading its model, and be late the next time too. */
  async #embedInTime(model: EmbeddingModel, text: string, spender: Spender): Promise<Vector | undefined> {
    const late = Promise.withResolvers<never>();
    const timer = this.context.clock.after(DEADLINE_MS, () => late.reject(new EmbeddingError("slow", "It was late.")));
    const meter = meterFor(this.context.meter, { ...spender, kind: "embedding" });
    const [vector] = await Promise.race([model.embed([text], meter), late.promise]).finally(() => timer.cancel());
    return vector;
  }

  /** Works out afresh which texts there are, and drops what is held in memory of any others. */
  #reread(): void {
    const { model } = this.#indexer;
    if (model) this.#log.open(model.dimensions);
    for (const name of this.#lists.keys()) this.refresh(name);
  }
}
