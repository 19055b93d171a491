// OpenAI's `/images` routes, for `startMediaService`. The model `local` is a server that sends a link unless asked.
import * as z from "zod";

const MODELS = ["gpt-image-1", "local"];
const FIELDS = z.strictObject({
  model: z.string(),
  prompt: z.string().min(1).max(32_000),
  n: z.coerce.number().int().min(1).max(10).optional(),
  size: z.enum(["auto", "1024x1024", "1536x1024", "1024x1536"]).optional(),
  quality: z.enum(["auto", "low", "medium", "high"]).optional(),
  response_format: z.enum(["url", "b64_json"]).optional(),
});
const SIGNATURES = { "image/png": /^89504e47/, "image/jpeg": /^ffd8ff/, "image/webp": /^52494646/ };

const refuse = (status, code, message) =>
  Response.json({ error: { message, type: "invalid_request_error", param: null, code } }, { status });

/** The fields and the files of an edit, or undefined if it is not a form with one to sixteen pictures. */
async function readForm(request) {
  const form = await request.formData().catch(() => new FormData());
  const files = [...form.getAll("image").slice(0, 1), ...form.getAll("image[]")];
  if (form.getAll("image").length > 1 || files.length === 0 || files.length > 16) return undefined;
  const sources = await Promise.all(files.map((file) => file.bytes()));
  if (!files.every(({ type }, index) => SIGNATURES[type]?.test(sources[index].subarray(0, 4).toHex()))) {
    return undefined;
  }
  return { sources, fields: Object.fromEntries([...form].filter(([name]) => !name.startsWith("image"))) };
}

export function openAiRoutes(service) {
  return {
    base: "/v1",
    async answer(incoming) {
      const route = new URL(incoming.url).pathname.replace(/^\/v1/, "");
      const key = incoming.headers.get("authorization")?.replace(/^Bearer /, "");
      if (!service.keys.includes(key)) return refuse(401, "invalid_api_key", `Incorrect API key provided: ${key}.`);
      if (route === "/models") return Response.json({ object: "list", data: MODELS.map((id) => ({ id })) });
      if (incoming.method !== "POST" || !/^\/images\/(generations|edits)$/.test(route)) {
        return refuse(404, "unknown_url", "Unknown request URL.");
      }
      const isJson = incoming.headers.get("content-type") === "application/json";
      const { fields, sources = [] } = route === "/images/edits"
        ? await readForm(incoming) ?? {}
        : { fields: isJson && await incoming.json() };
      const { data: body, error } = FIELDS.safeParse(fields);
      if (error) return refuse(400, "invalid_value", error.issues[0].message);
      const { model, prompt, response_format: format } = body;
      if (!MODELS.includes(model)) return refuse(404, "model_not_found", `The model '${model}' does not exist.`);
      if (model !== "local" && format) return refuse(400, "unknown_parameter", "Unknown parameter: 'response_format'.");
      if (service.credit <= 0) return refuse(429, "insufficient_quota", "You exceeded your current quota.");
      const request = { kind: "image", route, key, model, prompt, sources, body };
      service.requests.push(request);
      if (service.refuses.test(prompt)) {
        return refuse(400, "moderation_blocked", "Your request was rejected by the safety system.");
      }
      const isLink = model === "local" && format !== "b64_json";
      return await service.intercept?.(request) ?? Response.json({
        created: 1_798_700_000,
        data: [isLink ? { url: "https://files.example/1.png" } : { b64_json: service.picture(request).toBase64() }],
        usage: model === "local" ? undefined : { input_tokens: 12, output_tokens: 1056, total_tokens: 1068 },
      });
    },
  };
}
