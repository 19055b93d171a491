import { Buffer } from "node:buffer";
import * as z from "zod/mini";
import { UncertainOutcome } from "../../../api/approvals.ts";
import { errorIn, ServiceFailure } from "./errors.ts";
import { fetchOnce } from "./http.ts";
import type { ServiceCall } from "./requests.ts";

const figure = z.catch(z.optional(z.number()), undefined);

/** OpenRouter's answer and OpenAI's, which name their tokens differently. */
const IMAGE_ANSWER = z.object({
  data: z.nullish(z.array(z.object({ b64_json: z.nullish(z.string()), url: z.nullish(z.string()) }))),
  usage: z.nullish(z.object({
    prompt_tokens: figure,
    input_tokens: figure,
    completion_tokens: figure,
    output_tokens: figure,
    cost: figure,
  })),
});

/** Reports what an answer says of its cost, and gives its picture's bytes. */
export async function readImageAnswer(body: unknown, { baseUrl, signal, report }: ServiceCall): Promise<Uint8Array> {
  const { data, usage } = IMAGE_ANSWER.safeParse(body).data ?? {};
  if (usage) {
    report({
      inputTokens: usage.input_tokens ?? usage.prompt_tokens,
      outputTokens: usage.output_tokens ?? usage.completion_tokens,
      dollars: usage.cost,
    });
  }
  if (!data) throw errorIn(body) ?? new UncertainOutcome("The service's answer was not a picture.");
  const { b64_json: base64, url } = data[0] ?? {};
  const written = base64 || url;
  if (!written) throw new ServiceFailure("The service sent no picture, which is how some models refuse.", false);
  report({ items: 1 });
  if (base64 || written.startsWith("data:")) {
    return new Uint8Array(Buffer.from(written.replace(/^data:[^,]*,/, ""), "base64"));
  }
  const link = URL.parse(written, baseUrl);
  if (link?.origin !== new URL(baseUrl).origin) {
    throw new ServiceFailure(
      "The service sent only a link to another host, which my sandbox does not let me open.",
      false,
    );
  }
  return await fetchOnce(new Request(link, { signal })).then((response) => response.bytes()).catch(() => {
    throw new UncertainOutcome("The service made it, but its link did not work.");
  });
}
