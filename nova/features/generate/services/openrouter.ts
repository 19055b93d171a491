import { Buffer } from "node:buffer";
import { OpenRouterCore } from "@openrouter/sdk/core.js";
import { chatSend } from "@openrouter/sdk/funcs/chatSend.js";
import { imagesGenerate } from "@openrouter/sdk/funcs/imagesGenerate.js";
import { env } from "@openrouter/sdk/lib/env.js";
import { HTTPClient } from "@openrouter/sdk/lib/http.js";
import type { ImageGenerationRequest } from "@openrouter/sdk/models/imagegenerationrequest.js";
import { UserError } from "../../../../host/user_error.ts";
import { UncertainOutcome } from "../../../api/approvals.ts";
import type { CallUsage } from "../../../api/meter.ts";
import type { ImagePlan } from "../settings/plan.ts";
import { errorIn, ServiceFailure, ServiceRefusal } from "./errors.ts";
import { fetchOnce } from "./http.ts";
import { readImageAnswer } from "./image_answer.ts";
import type { ImageRequest, Music, MusicRequest, ServiceCall } from "./requests.ts";

const ASPECT_RATIOS = { square: "1:1", landscape: "16:9", portrait: "9:16" } as const;

// The SDK reads the whole environment once, which the sandbox forbids. With OPENROUTER_DEBUG there, it would also log
// the key and every prompt. So that one reading is shown an empty environment.
const { toObject } = Deno.env;
Deno.env.toObject = () => ({});
try {
  env();
} finally {
  Deno.env.toObject = toObject;
}

export async function requestImage(
  { model, quality }: ImagePlan,
  { prompt, shape, sources = [] }: ImageRequest,
  call: ServiceCall,
): Promise<Uint8Array> {
  const references = sources.map(({ data, mimeType }) => ({
    type: "image_url" as const,
    imageUrl: { url: `data:${mimeType};base64,${data.toBase64()}` },
  }));
  const imageGenerationRequest: ImageGenerationRequest = {
    model,
    prompt,
    aspectRatio: shape && ASPECT_RATIOS[shape],
    quality: quality as ImageGenerationRequest["quality"],
    inputReferences: references.length > 0 ? references : undefined,
  };
  const result = await imagesGenerate(clientFor(call), { imageGenerationRequest }, { signal: call.signal });
  if (!result.ok) {
    // The SDK rejects an answer for any missing field. This one may have been paid for, or may hold a late error.
    if ("rawValue" in result.error && "statusCode" in result.error) return readImageAnswer(result.error.rawValue, call);
    throw unwrapped(result.error);
  }
  if (!("data" in result.value)) throw new UncertainOutcome("The service's answer was not a picture.");
  const { data, usage } = result.value;
  call.report(usageOf(usage));
  return readImageAnswer({ data: data.map(({ b64Json }) => ({ b64_json: b64Json })) }, call);
}

/** Lyria answers only as a stream, whose last chunk has the cost. */
export async function requestMusic({ model, prompt }: MusicRequest, call: ServiceCall): Promise<Music> {
  const result = await chatSend(clientFor(call), {
    chatRequest: { model, messages: [{ role: "user", content: prompt }], modalities: ["text", "audio"], stream: true },
  }, { signal: call.signal });
  if (!result.ok) throw ("rawValue" in result.error && errorIn(result.error.rawValue)) || unwrapped(result.error);
  if (!(result.value instanceof ReadableStream)) throw new UncertainOutcome("The service's answer was not a song.");

  let [base64, text, refusal, ending] = ["", "", "", ""];
  for await (const chunk of result.value) {
    if (chunk.usage) call.report(usageOf(chunk.usage));
    const error = errorIn(chunk);
    if (error) throw error;
    const { delta, finishReason } = chunk.choices[0] ?? {};
    base64 += delta?.audio?.data ?? "";
    text += delta?.content ?? delta?.audio?.transcript ?? "";
    refusal += delta?.refusal ?? "";
    ending ||= finishReason ?? (chunk.usage ? "stop" : "");
  }
  if (refusal || ending === "content_filter") throw new ServiceRefusal(refusal, false);
  if (!ending) throw new UncertainOutcome("The service's answer broke off.");
  if (ending !== "stop") throw new ServiceFailure("The service did not finish it.", false);
  if (!base64) {
    throw text.trim() ? new ServiceRefusal(text, false) : new ServiceFailure("The service sent no audio.", false);
  }
  call.report({ items: 1 });
  // Each piece may be padded by itself, or be any part of one long text.
  const pieces = base64.split(/=+/).map((piece) => Buffer.from(piece, "base64"));
  return { audio: new Uint8Array(Buffer.concat(pieces)), text };
}

function clientFor({ baseUrl, apiKey = "" }: ServiceCall): OpenRouterCore {
  return new OpenRouterCore({
    serverURL: baseUrl,
    apiKey,
    // By default the SDK repeats a request for up to an hour, after a 5xx or a lost connection.
    retryConfig: { strategy: "none" },
    httpClient: new HTTPClient({ fetcher: (input, init) => fetchOnce(new Request(input, init)) }),
  });
}

function usageOf(usage?: { promptTokens: number; completionTokens: number; cost?: number | null }): CallUsage {
  return { inputTokens: usage?.promptTokens, outputTokens: usage?.completionTokens, dollars: usage?.cost ?? undefined };
}

/** The SDK wraps what `fetchOnce` throws. */
function unwrapped(error: Error): Error {
  return error.cause instanceof UserError ? error.cause : error;
}
