import type { CallMeter } from "../../../../host/metering.ts";
import { meterFor } from "../../../api/meter.ts";
import type { EmbeddingsSettings } from "../api/settings.ts";
import type { MemoryContext } from "../api/part.ts";
import type { Backlog, PendingText } from "./backlog.ts";
import { EmbeddingClient } from "./client.ts";
import { BATCH_SIZE, EmbeddingModel } from "./model.ts";
import { Pause } from "./pause.ts";
import { eraseAllVectors } from "./tables.ts";
import { distance, storedIn } from "./vector.ts";

/** A model whose samples have a centre this near to the stored one is the same model. */
const MAX_CENTRE_DISTANCE = 0.05;

/** Gives every text its vector, in the background and one batch at a time. */
export class Indexer {
  readonly #client: EmbeddingClient;
  readonly #pause: Pause;
  /** A batch has texts from anywhere, so it is no one server's or person's. */
  readonly #meter: CallMeter;
  #model?: EmbeddingModel;
  #isRunning = false;

  /** The earlier of `backlogs` are served first. */
  constructor(
    private readonly context: MemoryContext,
    private readonly settings: EmbeddingsSettings,
    private readonly backlogs: () => Backlog[],
  ) {
    this.#client = new EmbeddingClient(settings, context.signal);
    this.#meter = meterFor(context.meter, { kind: "embedding" });
    this.#pause = new Pause(context, "embedding paused", () => this.wake());
  }

  /** The model of every stored vector. Undefined until the service has been found to have it. */
  get model(): EmbeddingModel | undefined {
    return this.#model?.isReplaced ? undefined : this.#model;
  }

  /** Call it when there may be work. The work starts later, so it is safe in a transaction. */
  wake(): void {
    if (this.#isRunning || this.#pause.isOn) return;
    this.#isRunning = true;
    this.context.clock.after(0, () => this.#run());
  }

  async #run(): Promise<void> {
    const { log, clock, signal } = this.context;
    try {
      let count = 0;
      for (;;) {
        const model = this.model ?? await this.#measure();
        const batch = this.backlogs().flatMap((backlog) => backlog.pending(BATCH_SIZE)).slice(0, BATCH_SIZE);
        if (batch.length === 0) break;
        count += await this.#embed(model, batch);
        // A batch of entries that are gone asks nothing, and many of those would hold the listener up.
        await clock.sleep(0, signal);
      }
      log.debug("embedding caught up", { count });
    } catch (error) {
      this.#pause.begin(error);
    } finally {
      this.#isRunning = false;
    }
  }

  /** Gives how many texts got a vector. */
  async #embed(model: EmbeddingModel, batch: PendingText[]): Promise<number> {
    const { store, host, log, signal } = this.context;
    const asked = batch.filter(({ text }) => text);
    const vectors = asked.length > 0 ? await model.embed(asked.map(({ text }) => host.redact(text)), this.#meter) : [];
    signal.throwIfAborted();
    store.transaction(() => {
      for (const pending of batch) {
        const vector = vectors[asked.indexOf(pending)];
        pending.settle(vector && model.scale.stored(vector));
      }
    });
    if (asked.length > 0) this.#pause.reset();
    const refused = vectors.filter((vector) => !vector).length;
    if (refused > 0) log.warn("the embedding service refused some texts", { count: refused });
    return asked.length - refused;
  }

  /** Finds out which model the service has, and erases the vectors of any other. */
  async #measure(): Promise<EmbeddingModel> {
    const { context: { store, store: { database }, signal }, settings: { model: name } } = this;
    const model = await EmbeddingModel.measure(this.#client, this.#meter);
    signal.throwIfAborted();
    const { centre } = model.scale;
    const row = database.prepare("SELECT centre FROM memory_vector_model WHERE name = ?").get(name);
    if (distance(centre, new Float32Array(storedIn(row?.centre).slice().buffer)) > MAX_CENTRE_DISTANCE) {
      store.transaction(() => {
        eraseAllVectors(database);
        database.prepare("INSERT INTO memory_vector_model VALUES (?, ?)").run(name, new Uint8Array(centre.buffer));
      });
    }
    for (const backlog of this.backlogs()) backlog.open(model.dimensions);
    return this.#model = model;
  }
}
