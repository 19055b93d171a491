import type { CallMeter } from "../../../../host/metering.ts";
import { type EmbeddingClient, EmbeddingError } from "./client.ts";
import { PROBE, SAMPLES, SMALL_TALK } from "./samples.ts";
import { Scale } from "./scale.ts";
import { distance, type Vector } from "./vector.ts";

/** How many texts one request has, beside the probe. A small local server needs about a second for them. */
export const BATCH_SIZE = 15;
/** Only the start of a longer text is sent. In English this fits the 256 tokens of the smallest models. */
export const MAX_TEXT_LENGTH = 1000;
/** A text that is still refused at this length is not refused for its length. */
const MIN_TEXT_LENGTH = 100;
/** One model's vectors for one text differ a little with the batch and the hardware. */
const MAX_PROBE_DISTANCE = 0.15;

type Send = (texts: string[]) => Promise<Vector[]>;

/** The model that a service had when it was measured. It never gives a vector from any other. */
export class EmbeddingModel {
  /** Set once the service is found to have another model. */
  isReplaced = false;

  private constructor(
    private readonly client: EmbeddingClient,
    private readonly probe: Vector,
    readonly scale: Scale,
  ) {}

  /** Embeds the samples. Throws an `EmbeddingError` if the service fails, or its vectors mean nothing. */
  static async measure(client: EmbeddingClient, meter: CallMeter): Promise<EmbeddingModel> {
    const [probe = new Float32Array()] = await client.embed([PROBE], meter);
    const embed = async (texts: string[]): Promise<Vector[]> => {
      const vectors = await embedEach(texts, (some) => sendWithProbe(client, probe, some, meter));
      return vectors.map((vector) => vector ?? probe);
    };
    const scale = new Scale({
      questions: await embed(SAMPLES.map(({ question }) => question)),
      exchanges: await embed(SAMPLES.map(({ exchange }) => exchange)),
      smallTalk: await embed(SMALL_TALK),
    });
    if (scale.isMeaningful) return new EmbeddingModel(client, probe, scale);
    throw new EmbeddingError(
      "meaningless",
      "The service's vectors do not tell related texts from unrelated ones. Set memory.embeddings.model to an " +
        "embedding model.",
    );
  }

  get dimensions(): number {
    return this.probe.length;
  }

  /** A vector for each text, or undefined for one that the service refuses. Throws if the service as a whole fails. */
  async embed(texts: string[], meter: CallMeter): Promise<(Vector | undefined)[]> {
    try {
      return await embedEach(texts, (some) => sendWithProbe(this.client, this.probe, some, meter));
    } catch (error) {
      this.isReplaced ||= error instanceof EmbeddingError && error.reason === "replaced";
      throw error;
    }
  }
}

async function sendWithProbe(
  client: EmbeddingClient,
  probe: Vector,
  texts: string[],
  meter: CallMeter,
): Promise<Vector[]> {
  const [present, ...vectors] = await client.embed([PROBE, ...texts], meter);
  if (present && distance(present, probe) <= MAX_PROBE_DISTANCE) return vectors;
  throw new EmbeddingError("replaced", "The service gave two different vectors for one text. Check its model.");
}

/** Splits a batch that is refused until the text at fault is alone, and then shortens that text. */
async function embedEach(written: string[], send: Send): Promise<(Vector | undefined)[]> {
  const texts = written.map((text) => text.slice(0, MAX_TEXT_LENGTH).toWellFormed());
  try {
    if (texts.length <= BATCH_SIZE) return await send(texts);
  } catch (error) {
    if (!(error instanceof EmbeddingError && error.mayBeTheText)) throw error;
    // If the probe alone fails too, the service is at fault, and this throws.
    await send([]);
  }
  const [first = ""] = texts;
  if (texts.length === 1) {
    return first.length > MIN_TEXT_LENGTH ? embedEach([first.slice(0, first.length / 2)], send) : [undefined];
  }
  const half = texts.length >> 1;
  return [...await embedEach(texts.slice(0, half), send), ...await embedEach(texts.slice(half), send)];
}
