import { UserError } from "../../../../host/user_error.ts";
import { imageTypeOf } from "../../../../media/image.ts";
import { UncertainOutcome } from "../../../api/approvals.ts";
import { type CallRequest, fromDollars, type MeteredModel, serviceAt, type Spender } from "../../../api/meter.ts";
import type { GenerateContext, ImagePlan, MusicPlan, ServicePlan } from "../settings/plan.ts";
import { ServiceFailure } from "./errors.ts";
import type { ImageFile, ImageRequest, Music, MusicRequest, ServiceCall } from "./requests.ts";

const TIMEOUT_MINUTES = { image: 5, music: 10 };
/** What is reserved for one item of a model whose price is not known. */
const USUAL_DOLLARS = { image: 0.05, music: 0.08 };

/** What a job expects to spend, and on which model most of it. */
export interface Estimate extends MeteredModel {
  /** In thousandths of a cent. */
  estimate: number;
}

/** Who a paid request is for, and what stops it. A `Job` is one. */
export interface Requester {
  spender: Spender;
  signal: AbortSignal;
}

type Context = Pick<GenerateContext, "meter">;

/** What so many pictures or songs of a model will cost. */
export function estimateOf(
  { meter }: Context,
  kind: "image" | "music",
  { service, model }: { service: ServicePlan; model: string },
  items = 1,
): Estimate {
  const metered = { ...serviceAt(service.baseUrl), model };
  return { ...metered, estimate: meter.estimate(metered, { items }) || fromDollars(USUAL_DOLLARS[kind] * items) };
}

/**
 * Makes or edits one picture, in one metered request that is never repeated. Call it in a paid step. It throws a
 * `ServiceRefusal`, an `UncertainOutcome` or another `UserError`, or else the signal's reason.
 */
export async function makeImage(
  context: Context,
  plan: ImagePlan,
  request: ImageRequest,
  requester: Requester,
): Promise<ImageFile> {
  const client = await (plan.service.api === "openai" ? import("./openai_images.ts") : import("./openrouter.ts"));
  const data = await metered(context, "image", plan, requester, (call) => client.requestImage(plan, request, call));
  try {
    return { data, mimeType: imageTypeOf(data) };
  } catch {
    throw new UserError("What the service sent is not a PNG, JPEG, WebP or GIF picture.");
  }
}

/** The same for one song or clip. */
export async function makeMusic(
  context: Context,
  { service }: Pick<MusicPlan, "service">,
  request: MusicRequest,
  requester: Requester,
): Promise<Music> {
  const client = await import("./openrouter.ts");
  const { model } = request;
  return await metered(context, "music", { service, model }, requester, (call) => client.requestMusic(request, call));
}

function metered<Result>(
  context: Context,
  kind: "image" | "music",
  plan: { service: ServicePlan; model: string },
  { spender, signal }: Requester,
  send: (call: ServiceCall) => Promise<Result>,
): Promise<Result> {
  const request: CallRequest = { ...spender, ...estimateOf(context, kind, plan), kind, takesOwnKey: true };
  return context.meter.run(request, async ({ ownKey, report }) => {
    const { baseUrl, apiKey } = plan.service;
    const deadline = AbortSignal.timeout(TIMEOUT_MINUTES[kind] * 60_000);
    try {
      return await send({ baseUrl, apiKey: ownKey ?? apiKey, signal: AbortSignal.any([signal, deadline]), report });
    } catch (error) {
      if (error instanceof ServiceFailure && error.isUncharged) report({ dollars: 0 });
      signal.throwIfAborted();
      if (error instanceof UserError) throw error;
      const why = deadline.aborted
        ? `The service took more than ${TIMEOUT_MINUTES[kind]} minutes.`
        : "The service's answer broke off, or could not be read.";
      throw new UncertainOutcome(why, { cause: error });
    }
  }, signal);
}
