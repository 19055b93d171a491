// OpenRouter's routes, for `startMediaService`.
import * as z from "zod";

export const IMAGE_MODEL = "google/gemini-2.5-flash-image";
/** With their prices in dollars. The list of models shows them as free. */
export const MUSIC_MODELS = { "google/lyria-3-clip-preview": 0.04, "google/lyria-3-pro-preview": 0.08 };
const MODELS = [
  { id: "openai/gpt-5", input: ["text", "image"], output: ["text"] },
  { id: IMAGE_MODEL, input: ["text", "image"], output: ["image", "text"] },
  { id: "acme/words-only", input: ["text"], output: ["image"] },
  ...Object.keys(MUSIC_MODELS).map((id) => ({ id, input: ["text", "image"], output: ["text", "audio"] })),
];

const IMAGE_BODY = z.strictObject({
  model: z.string(),
  prompt: z.string().min(1),
  n: z.int().min(1).max(10).optional(),
  aspect_ratio: z.enum(["1:1", "2:3", "3:2", "3:4", "4:3", "4:5", "5:4", "9:16", "16:9", "21:9", "auto"]).optional(),
  resolution: z.enum(["512", "1K", "2K", "4K"]).optional(),
  quality: z.enum(["auto", "low", "medium", "high", "xhigh", "max"]).optional(),
  input_references: z.array(z.strictObject({
    type: z.literal("image_url"),
    image_url: z.strictObject({ url: z.string().regex(/^data:image\/(png|jpeg|webp|gif);base64,/) }),
  })).optional(),
});
const MUSIC_BODY = z.strictObject({
  model: z.string(),
  messages: z.array(z.strictObject({ role: z.enum(["system", "user"]), content: z.string().min(1) })).min(1),
  modalities: z.array(z.enum(["text", "audio"])).refine((list) => list.includes("audio")),
  stream: z.literal(true, "Audio output requires stream: true"),
});

const refuse = (code, message, metadata) => Response.json({ error: { code, message, metadata } }, { status: code });

export function openRouterRoutes(service) {
  /** The checks that come before any work. It gives an answer if the request goes no further. */
  async function take(request, dollars) {
    if (service.credit < dollars) {
      return refuse(402, "Insufficient credits. Add more at openrouter.ai/settings/credits");
    }
    service.requests.push(request);
    if (service.refuses.test(request.prompt)) {
      const metadata = { reasons: ["violence"], flagged_input: request.prompt, model_slug: request.model };
      return refuse(403, `${request.model} requires moderation. Your input was flagged`, metadata);
    }
    service.credit -= dollars;
    return await service.intercept?.(request);
  }

  async function image(body, key) {
    const { model, prompt, input_references: references = [] } = body;
    const listed = MODELS.find(({ id, output }) => id === model && output.includes("image"));
    if (!listed) return refuse(404, `No model found for "${model}"`);
    if (references.length > 0 && !listed.input.includes("image")) return refuse(400, "No provider takes references");
    const sources = references.map(({ image_url: { url } }) => Uint8Array.fromBase64(url.split(",")[1]));
    const request = { kind: "image", route: "/images", key, model, prompt, sources, body };
    return await take(request, service.imageDollars) ?? Response.json({
      created: 1_798_700_000,
      data: [{ b64_json: service.picture(request).toBase64(), media_type: "image/png" }],
      usage: { prompt_tokens: 12, completion_tokens: 1290, total_tokens: 1302, cost: service.imageDollars },
    });
  }

  async function music(body, key) {
    const { model, messages } = body;
    const cost = MUSIC_MODELS[model];
    if (!cost) return refuse(400, `${model} is not a valid model ID`);
    const request = { kind: "music", route: "/chat/completions", key, model, prompt: messages.at(-1).content, body };
    const early = await take(request, cost);
    if (early) return early;
    const audio = service.song(request).toBase64();
    const middle = Math.floor(audio.length / 2);
    return musicStream(model, [
      { delta: { role: "assistant", content: service.lyrics } },
      ...[audio.slice(0, middle), audio.slice(middle)].map((data) => ({ delta: { audio: { data } } })),
      { finish_reason: "stop" },
      { usage: { prompt_tokens: 20, completion_tokens: 4, total_tokens: 24, cost } },
    ]);
  }

  function models(wanted = "text") {
    const isShown = ({ output }) =>
      wanted === "all" ||
      wanted.split(",").some((one) => output[0] === one || (one !== "text" && output.includes(one)));
    const data = MODELS.filter(isShown).map(({ id, input, output }) => ({
      id,
      context_length: 32_768,
      architecture: { input_modalities: input, output_modalities: output },
      supported_parameters: [],
      pricing: { prompt: "0", completion: "0" },
    }));
    return Response.json({ data });
  }

  return {
    base: "/api/v1",
    async answer(request) {
      const { pathname, searchParams } = new URL(request.url);
      const route = `${request.method} ${pathname}`;
      if (route === "GET /api/v1/models") return models(searchParams.get("output_modalities") ?? undefined);
      const [schema, handle] = {
        "POST /api/v1/images": [IMAGE_BODY, image],
        "POST /api/v1/chat/completions": [MUSIC_BODY, music],
      }[route] ?? [];
      if (!schema && route !== "GET /api/v1/key") return refuse(404, "Not Found");
      const key = request.headers.get("authorization")?.replace(/^Bearer /, "");
      if (!service.keys.includes(key)) return refuse(401, "User not found.");
      if (!schema) return Response.json({ data: { limit: 10, limit_remaining: service.credit, usage: 0 } });
      if (request.headers.get("content-type") !== "application/json") return refuse(400, "The body must be JSON");
      const { data, error } = schema.safeParse(await request.json().catch(() => undefined));
      return error ? refuse(400, error.issues[0].message) : await handle(data, key);
    },
  };
}

/** A chat stream of these chunks, each with any of `delta`, `finish_reason`, `usage` and `error`. */
export function musicStream(model, chunks, { isDone = true } = {}) {
  const events = chunks.map(({ delta = {}, finish_reason = null, ...rest }) => ({
    id: "gen-1",
    object: "chat.completion.chunk",
    created: 1_798_700_000,
    model,
    choices: [{ index: 0, delta, finish_reason }],
    ...rest,
  })).map((event) => `data: ${JSON.stringify(event)}\n\n`);
  const text = [": OPENROUTER PROCESSING\n\n", ...events, isDone ? "data: [DONE]\n\n" : ""].join("");
  return new Response(text, { headers: { "content-type": "text/event-stream" } });
}
