import { type Finding, findingFromError } from "../../../../host/finding.ts";
import { UNMETERED } from "../../../../host/metering.ts";
import { messageOf } from "../../../../host/user_error.ts";
import type { EmbeddingsSettings } from "../api/settings.ts";
import { EmbeddingClient } from "./client.ts";
import { EmbeddingModel } from "./model.ts";

const TIMEOUT_MS = 30_000;

/** For `doctor`. It sends only the invented samples. */
export async function checkEmbeddings(settings: EmbeddingsSettings): Promise<Finding[]> {
  const [check, signal] = ["embeddings", AbortSignal.timeout(TIMEOUT_MS)];
  try {
    const { dimensions } = await EmbeddingModel.measure(new EmbeddingClient(settings, signal), UNMETERED);
    return [{ check, status: "ok", detail: `${settings.model} gives vectors of ${dimensions} dimensions` }];
  } catch (error) {
    const message = signal.aborted ? `The service took more than ${TIMEOUT_MS / 1000} s.` : messageOf(error);
    return [findingFromError(check, "fail", message, "Check the service, and memory.embeddings.")];
  }
}
