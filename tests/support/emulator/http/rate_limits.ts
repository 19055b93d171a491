import { createHash } from "node:crypto";

/**
 * Requests per window for each bot. Discord documents only `global`; the rest are plausible. `read` and `write` apply
 * to each route without a quota of its own, and all but `global` count separately for each channel or server.
 */
export const QUOTAS = {
  global: { limit: 50, windowMs: 1000 },
  history: { limit: 5, windowMs: 1000 },
  search: { limit: 10, windowMs: 1000 },
  read: { limit: 50, windowMs: 1000 },
  send: { limit: 5, windowMs: 5000 },
  react: { limit: 1, windowMs: 250 },
  rename: { limit: 2, windowMs: 600_000 },
  write: { limit: 10, windowMs: 1000 },
};

/** As `limits`, turns rate limiting off. */
export const UNLIMITED = Object.fromEntries(Object.keys(QUOTAS).map((name) => [name, { limit: Infinity }]));

/** Fixed windows, each opened by the first request that falls outside the last. */
export class RateLimits {
  #windows = new Map();

  constructor(overrides) {
    this.quotas = { ...QUOTAS };
    for (const [name, quota] of Object.entries(overrides)) {
      if (!QUOTAS[name]) throw new Error(`No quota is called ${name}; use one of ${Object.keys(QUOTAS).join(", ")}`);
      this.quotas[name] = { ...QUOTAS[name], ...quota };
    }
  }

  /** Counts a request. Returns the headers for its answer and, if it is over a limit, the 429 to answer with. */
  admit(bot, route, major, body) {
    const global = this.#count(bot.id, this.quotas.global);
    if (global.remaining < 0) return { refusal: tooManyRequests({ retryAfter: global.resetAfter, scope: "global" }) };
    const admission = this.admitToRoute(route, `${bot.id} ${major}`);
    const sublimit = !admission.refusal && route.sublimit?.(body ?? {});
    if (!sublimit) return admission;
    // It is the resource's and not the bot's, and the headers go on describing the bucket, which has room.
    const { remaining, resetAfter } = this.#count(`${sublimit} ${major}`, this.quotas[sublimit]);
    return { ...admission, refusal: remaining < 0 && tooManyRequests({ retryAfter: resetAfter, scope: "shared" }) };
  }

  /** The same without the global limit, from which interactions are exempt. Each `holder` has its own count. */
  admitToRoute(route, holder) {
    const quota = this.quotas[route.quota ?? (route.method === "GET" ? "read" : "write")];
    if (quota.limit === Infinity) return {};
    const bucket = createHash("md5").update(route.bucket ?? route.endpoint).digest("hex");
    const { remaining, resetAt, resetAfter } = this.#count(`${bucket} ${holder}`, quota);
    return {
      refusal: remaining < 0 ? tooManyRequests({ retryAfter: resetAfter }) : undefined,
      headers: {
        "x-ratelimit-bucket": bucket,
        "x-ratelimit-limit": quota.limit,
        "x-ratelimit-remaining": Math.max(remaining, 0),
        "x-ratelimit-reset": (resetAt / 1000).toFixed(3),
        "x-ratelimit-reset-after": resetAfter.toFixed(3),
      },
    };
  }

  #count(key, { limit, windowMs }) {
    const now = Date.now();
    if (!(this.#windows.get(key)?.resetAt > now)) this.#windows.set(key, { used: 0, resetAt: now + windowMs });
    const window = this.#windows.get(key);
    return { remaining: limit - ++window.used, resetAt: window.resetAt, resetAfter: (window.resetAt - now) / 1000 };
  }
}

export function tooManyRequests({ retryAfter, scope = "user" }) {
  const global = scope === "global";
  return {
    status: 429,
    headers: {
      "retry-after": Math.ceil(retryAfter),
      "x-ratelimit-scope": scope,
      ...global && { "x-ratelimit-global": "true" },
    },
    body: { message: "You are being rate limited.", retry_after: retryAfter, global },
  };
}
