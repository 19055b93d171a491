import type * as z from "zod";
import { type CallMeter, isTurnedAway, serviceAt, settling } from "../../../host/metering.ts";
import { readLimited } from "../../../host/read_limited.ts";
import { UserError } from "../../../host/user_error.ts";
import type { SearchSettings } from "./manifest.ts";

const MAX_BYTES = 4 * 2 ** 20;

export const PERIODS = ["day", "week", "month", "year"] as const;

export interface SearchRequest {
  query: string;
  /** Only pages from the last such period. */
  within?: typeof PERIODS[number];
}

export interface SearchResult {
  url: string;
  title?: string | null;
  content?: string | null;
  published?: string | null;
}

export interface SearchService {
  /** `warning` says why the results may be incomplete. */
  search(
    request: SearchRequest,
    signal: AbortSignal,
    meter: CallMeter,
  ): Promise<{ results: SearchResult[]; warning?: string }>;
  /** For `doctor`. Says what works, or throws a `UserError`. It spends no credit. */
  check(signal: AbortSignal, meter: CallMeter): Promise<string>;
}

/** The service answered with an error, so it has not charged for the search. */
export class SearchRefused extends UserError {
  override name = "SearchRefused";
}

interface ServiceRequest<Body> {
  /** The service's name, for errors. */
  name: string;
  path: string;
  /** Sent by POST, as a form or as JSON. */
  body?: URLSearchParams | object;
  schema: z.ZodType<Body>;
  /** By status, its cause and its fix. The service's own words are never shown, since they may repeat the key. */
  refusals: Record<number, string>;
}

/** A request that costs a credit. SearXNG is the owner's own wherever it runs, so it is free unless they price it. */
export function askForResults<Body>(
  settings: SearchSettings,
  request: ServiceRequest<Body>,
  signal: AbortSignal,
  meter: CallMeter,
): Promise<Body> {
  const { backend: model, baseUrl } = settings;
  const call = meter.begin({
    ...serviceAt(baseUrl),
    ...model === "searxng" && { billing: "local" },
    model,
    takesOwnKey: true,
  });
  return settling(
    call,
    signal,
    ({ ownKey, report }) =>
      askService({ ...settings, apiKey: ownKey ?? settings.apiKey }, request, signal, (status) => {
        if (isTurnedAway(status)) report({ dollars: 0 });
        else if (status < 300) report({ items: 1 });
      }),
  );
}

export async function askService<Body>(
  { baseUrl, apiKey }: SearchSettings,
  { name, path, body, schema, refusals }: ServiceRequest<Body>,
  signal: AbortSignal,
  onStatus?: (status: number) => void,
): Promise<Body> {
  const unreachable = (cause: unknown): never => {
    signal.throwIfAborted();
    throw new UserError(`${name} could not be reached. Check search.baseUrl, and that the service is up.`, { cause });
  };
  const isJson = body && !(body instanceof URLSearchParams);
  const response = await fetch(baseUrl + path, {
    method: body ? "POST" : "GET",
    body: body instanceof URLSearchParams ? body : JSON.stringify(body),
    headers: {
      ...isJson && { "content-type": "application/json" },
      ...apiKey && { authorization: `Bearer ${apiKey}` },
    },
    // A redirect would take the key and the query elsewhere.
    redirect: "manual",
    signal,
  }).catch(unreachable);
  onStatus?.(response.status);
  if (!response.ok) {
    await response.body?.cancel();
    const { status } = response;
    const fix = status < 500 ? "Check search.baseUrl." : "Try again later.";
    throw new SearchRefused(
      refusals[status] ?? `${name} answered ${status < 400 ? "with a redirect" : status}. ${fix}`,
    );
  }
  const bytes = response.body && await readLimited(response.body, MAX_BYTES).catch(unreachable);
  try {
    return schema.parse(JSON.parse(new TextDecoder().decode(bytes ?? undefined)));
  } catch (cause) {
    throw new UserError(`The answer is not in ${name}'s format. Check search.baseUrl.`, { cause });
  }
}
