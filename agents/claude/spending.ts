import * as z from "zod/mini";
import { type CallUsage, type MeteredModel, serviceAt } from "../../host/metering.ts";
import type { TokenUsage } from "../api/turn.ts";
import { lenientObject, parseLenient } from "../driver/lenient_json.ts";
import { type Frame, modelUsageSchema } from "./frames.ts";
import type { ClaudeProcess } from "./process.ts";

/** Claude Code can be pointed at other makers' models, which it then prices as if they were its own. */
const CLAUDE_MODEL = /claude|sonnet|opus|haiku|fable|^default$/i;

const accountSchema = lenientObject({
  account: lenientObject({ subscriptionType: z.string(), tokenSource: z.string(), apiKeySource: z.string() }),
});
const sessionSchema = lenientObject({
  session: lenientObject({ total_cost_usd: z.number(), model_usage: modelUsageSchema }),
});

type Totals = Required<TokenUsage> & { dollars: number };

const NOTHING: Totals = { inputTokens: 0, cachedInputTokens: 0, outputTokens: 0, dollars: 0 };

/** Who is paid for a session, from the response to `initialize`. A login that is not known to be a plan counts as paid. */
export function billedModel(
  response: unknown,
  chosen: string | undefined,
  environment: Record<string, string> = {},
): MeteredModel {
  const { subscriptionType, tokenSource = "", apiKeySource } = parseLenient(accountSchema, response).account ?? {};
  const { ANTHROPIC_BASE_URL: url = "", ANTHROPIC_MODEL: usual } = environment;
  const model = chosen ?? (usual || "default");
  if (!CLAUDE_MODEL.test(model) && URL.canParse(url)) return { ...serviceAt(url), model };
  const isPlan = subscriptionType || (!apiKeySource && /oauth|claude\.ai/i.test(tokenSource));
  return { service: "claude", model, billing: isPlan ? "subscription" : "paid" };
}

/** Claude Code gives only a session's running totals, with its subagents'. This gives what is new in each report. */
export class Spending {
  /** Undefined while the totals of a saved session, which go on from its earlier runs, are not known. */
  #counted?: Totals;

  constructor(private readonly process: ClaudeProcess, readonly model: MeteredModel, isSaved: boolean) {
    this.#counted = isSaved ? undefined : NOTHING;
  }

  /** Asks the process. On a subscription it does not: Claude Code would ask its service too, and no money is at stake. */
  async sinceLast(): Promise<CallUsage> {
    if (this.model.billing === "subscription") return {};
    const answer = await this.process.request({ subtype: "get_usage" }).catch(() => undefined);
    const { total_cost_usd: dollars, model_usage: models } = parseLenient(sessionSchema, answer).session ?? {};
    const totals = totalsOf(dollars, models);
    // A result that came meanwhile has later totals.
    if (!totals || (this.#counted && totals.inputTokens <= this.#counted.inputTokens)) return {};
    return this.#advanceTo(totals) ?? {};
  }

  /** What a `result` frame adds. Undefined if that cannot be told from its totals. */
  inResult({ total_cost_usd: dollars, modelUsage }: Frame): CallUsage | undefined {
    const totals = totalsOf(dollars, modelUsage);
    // A command such as /clear starts the totals afresh.
    if (totals && this.#counted && totals.inputTokens < this.#counted.inputTokens) this.#counted = NOTHING;
    return totals && this.#advanceTo(totals);
  }

  #advanceTo(totals: Totals): CallUsage | undefined {
    const before = this.#counted;
    this.#counted = totals;
    if (!before) return undefined;
    const added = (key: keyof Totals): number => Math.max(0, totals[key] - before[key]);
    if (added("inputTokens") + added("outputTokens") === 0) return {};
    return {
      inputTokens: added("inputTokens"),
      cachedInputTokens: added("cachedInputTokens"),
      outputTokens: added("outputTokens"),
      dollars: this.model.service === "claude" ? added("dollars") : undefined,
    };
  }
}

function totalsOf(dollars: number | undefined, models: Frame["modelUsage"]): Totals | undefined {
  if (dollars === undefined || !models) return undefined;
  const totals = { ...NOTHING, dollars };
  for (const one of Object.values(models)) {
    const { inputTokens = 0, cacheCreationInputTokens = 0, cacheReadInputTokens = 0, outputTokens = 0 } = one;
    totals.inputTokens += inputTokens + cacheCreationInputTokens + cacheReadInputTokens;
    totals.cachedInputTokens += cacheReadInputTokens;
    totals.outputTokens += outputTokens;
  }
  return totals;
}
