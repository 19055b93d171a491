import type { ImagePlan } from "../settings/plan.ts";
import { fetchOnce } from "./http.ts";
import { readImageAnswer } from "./image_answer.ts";
import type { ImageRequest, ServiceCall } from "./requests.ts";

/** Asks an OpenAI-compatible service: `/images/generations` in JSON, or `/images/edits` as a form. */
export async function requestImage(
  { model, quality, sizes }: ImagePlan,
  { prompt, shape, sources = [] }: ImageRequest,
  call: ServiceCall,
): Promise<Uint8Array> {
  const isEdit = sources.length > 0;
  const fields = {
    model,
    prompt,
    quality,
    size: shape || !isEdit ? sizes[shape ?? "square"] : undefined,
    // Most services send a link unless they are asked. OpenAI's own models send the bytes, and refuse this field.
    response_format: /(^|\/)(chat)?gpt-image/.test(model) ? undefined : "b64_json",
  };
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) if (value) form.set(name, value);
  for (const [index, { data, mimeType }] of sources.entries()) {
    const file = new File([data.slice()], `${index + 1}.${mimeType.replace("image/", "")}`, { type: mimeType });
    form.append(sources.length > 1 ? "image[]" : "image", file);
  }
  const response = await fetchOnce(
    new Request(`${call.baseUrl}/images/${isEdit ? "edits" : "generations"}`, {
      method: "POST",
      headers: {
        ...call.apiKey && { Authorization: `Bearer ${call.apiKey}` },
        ...!isEdit && { "Content-Type": "application/json" },
      },
      body: isEdit ? form : JSON.stringify(fields),
      signal: call.signal,
    }),
  );
  return await readImageAnswer(await response.json(), call);
}
