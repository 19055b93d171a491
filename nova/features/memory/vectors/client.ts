import * as z from "zod/mini";
import { dollarsIn, loadService, type Service, ServiceError } from "../../../../agents/mod.ts";
import { type CallMeter, OwnKeyRefusedError, serviceAt, settling } from "../../../../host/metering.ts";
import { UserError } from "../../../../host/user_error.ts";
import type { EmbeddingsSettings } from "../api/settings.ts";
import { normalised, type Vector } from "./vector.ts";

/** Long enough for a local server to load its model. An answer never waits for this. */
const TIMEOUT_MS = 60_000;
const MAX_DIMENSIONS = 8192;

const answerSchema = z.object({
  data: z.array(z.object({
    index: z.nullish(z.int()),
    embedding: z.array(z.number()).check(z.maxLength(MAX_DIMENSIONS)),
  })),
});

const tokens = z.optional(z.number());
const usageSchema = z.object({ usage: z.object({ prompt_tokens: tokens, total_tokens: tokens }) });

/** Its message is for the owner, and may quote the service. Only `reason` may be logged. */
export class EmbeddingError extends UserError {
  /** With `mayBeTheText`, other texts might have been accepted. */
  constructor(readonly reason: string, message: string, readonly mayBeTheText = false) {
    super(message);
  }
}

/** Single requests to an OpenAI-compatible `/embeddings`. */
export class EmbeddingClient {
  #service?: Promise<Service>;

  constructor(private readonly settings: EmbeddingsSettings, private readonly signal?: AbortSignal) {}

  /** One vector of length 1 for each text, all with the same dimensions. */
  async embed(input: string[], meter: CallMeter): Promise<Vector[]> {
    const service = await (this.#service ??= loadService(this.settings));
    const until = AbortSignal.any([AbortSignal.timeout(TIMEOUT_MS), ...this.signal ? [this.signal] : []]);
    const { baseUrl, model } = this.settings;
    const call = meter.begin({ ...serviceAt(baseUrl), model, takesOwnKey: true });
    const answer = await settling(call, this.signal, async ({ ownKey, report }) => {
      // No `encoding_format`: every service gives floats by default, and not all accept the field.
      const answer = await service.requestJson("/embeddings", until, { model, input }, ownKey).catch((error) => {
        if (error instanceof ServiceError && error.isTurnedAway) report({ dollars: 0 });
        const isOwnKeys = ownKey && error instanceof ServiceError && error.isAboutAccount;
        throw isOwnKeys ? new OwnKeyRefusedError() : this.#explained(error);
      });
      const { prompt_tokens, total_tokens } = usageSchema.safeParse(answer).data?.usage ?? {};
      report({ inputTokens: prompt_tokens ?? total_tokens, dollars: dollarsIn(answer) });
      return answer;
    });
    const data = answerSchema.safeParse(answer).data?.data ?? [];
    const vectors = input.flatMap((_, place) => {
      const found = data.find(({ index }, position) => (index ?? position) === place);
      return (found && normalised(found.embedding)) ?? [];
    });
    const isWhole = data.length === input.length && vectors.length === input.length;
    if (isWhole && vectors.every(({ length }) => length === vectors[0]?.length)) return vectors;
    throw new EmbeddingError(
      "malformed",
      "The service's answer is not a vector for each text. Check memory.embeddings.baseUrl, which often ends in /v1.",
      true,
    );
  }

  #explained(error: unknown): EmbeddingError {
    this.signal?.throwIfAborted();
    if (!(error instanceof ServiceError)) {
      const message = "The service does not answer. Check that it is running, and memory.embeddings.baseUrl.";
      return new EmbeddingError("unreachable", message, true);
    }
    const { kind, status } = error;
    const cause = error.withDetail(`The service answered HTTP ${status}`, this.settings.apiKey);
    const fix = kind === "key" ? "Check memory.embeddings.apiKeyEnv." : "Check the service, and memory.embeddings.";
    // The status alone does not tell: llama.cpp answers 500 to a text that is too long.
    return new EmbeddingError(kind, `${cause} ${fix}`, !error.isAboutAccount);
  }
}
