import * as z from "zod/mini";
import type { Finding } from "../../../../host/finding.ts";
import { nearest } from "../../../api/nearest.ts";
import type { GeneratePlan, ServicePlan } from "../settings/plan.ts";

const TIMEOUT_MS = 20_000;

const MODEL_LIST = z.object({
  data: z.array(z.object({
    id: z.string(),
    architecture: z.optional(
      z.object({ input_modalities: z.array(z.string()), output_modalities: z.array(z.string()) }),
    ),
  })),
});
const KEY_INFO = z.object({ data: z.object({ limit_remaining: z.nullish(z.number()) }) });

interface Wanted {
  check: string;
  service: ServicePlan;
  output: "image" | "audio";
  /** By its key in nova.json. */
  models: Record<string, string>;
}

/** What `doctor` finds of the key and the models. It only reads, and so costs nothing. */
export async function checkServices({ image, music }: GeneratePlan): Promise<Finding[]> {
  const findings = await Promise.all([
    image &&
    check({ check: "pictures", service: image.service, output: "image", models: { "image.model": image.model } }),
    music && check({
      check: "songs",
      service: music.service,
      output: "audio",
      models: { "music.model": music.model, "music.clipModel": music.clipModel },
    }),
  ]);
  return findings.flatMap((finding) => finding ?? []);
}

async function check(wanted: Wanted): Promise<Finding> {
  const { check, service } = wanted;
  const { host } = new URL(service.baseUrl);
  const isOpenRouter = service.api === "openrouter";
  const prefix = isOpenRouter ? "generate" : "generate.image";
  const fail = (detail: string, fix: string): Finding => ({ check, status: "fail", detail, fix });
  // OpenRouter lists only text models unless it is asked, and lists them to anyone.
  const answers = await Promise.all(
    (isOpenRouter ? ["/models?output_modalities=all", "/key"] : ["/models"]).map((route) => read(service, route)),
  ).catch(() => undefined);
  if (!answers) return fail(`Cannot reach ${host}.`, `Check the network, and ${prefix}.baseUrl in nova.json.`);
  if (answers.some(({ status }) => status === 401)) {
    const fix = service.apiKeyEnv
      ? `Put a valid key in the .env file as ${service.apiKeyEnv}.`
      : `Put its key in the .env file, and name that variable as ${prefix}.apiKeyEnv in nova.json.`;
    return fail(`${host} does not accept the key.`, fix);
  }
  const listed = MODEL_LIST.safeParse(answers[0]?.body).data?.data;
  if (!listed) {
    const detail = `${host} lists no models, so they were not checked.`;
    return { check, status: isOpenRouter ? "fail" : "warn", detail, fix: `Check ${prefix}.baseUrl in nova.json.` };
  }
  const left = KEY_INFO.safeParse(answers[1]?.body).data?.data.limit_remaining;
  if (typeof left === "number" && left <= 0) return fail("The key has reached its limit.", `Raise it at ${host}.`);
  const credit = typeof left === "number" ? `, with $${left.toFixed(2)} left on the key` : "";
  return problemWithModels(wanted, listed) ??
    { check, status: "ok", detail: `${Object.values(wanted.models).join(" and ")} at ${host}${credit}.` };
}

function problemWithModels(
  { check, service, output, models }: Wanted,
  listed: z.output<typeof MODEL_LIST>["data"],
): Finding | undefined {
  const able = listed.filter(({ architecture }) => architecture?.output_modalities.includes(output) ?? true);
  for (const [key, model] of Object.entries(models)) {
    // A suffix such as `:nitro` only chooses among a model's providers.
    const found = able.find(({ id }) => id === model || id === model.replace(/:\w+$/, ""));
    if (!found) {
      const near = nearest(model, able.map(({ id }) => id), 3);
      return {
        check,
        // Some local servers take any name.
        status: service.api === "openrouter" ? "fail" : "warn",
        detail: `The service lists no model ${model} that makes ${check}.`,
        fix: `Change generate.${key} in nova.json${near.length > 0 ? `, perhaps to ${near.join(" or ")}` : ""}.`,
      };
    }
    if (output === "image" && found.architecture?.input_modalities.includes("image") === false) {
      const fix = `For edits, choose another generate.${key}.`;
      return { check, status: "warn", detail: `${model} makes pictures, but cannot edit one.`, fix };
    }
  }
}

async function read({ baseUrl, apiKey }: ServicePlan, route: string): Promise<{ status: number; body: unknown }> {
  const response = await fetch(baseUrl + route, {
    headers: apiKey ? { Authorization: `Bearer ${apiKey}` } : {},
    redirect: "manual",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  return { status: response.status, body: await response.json().catch(() => undefined) };
}
