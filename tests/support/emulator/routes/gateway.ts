import { DAILY_IDENTIFIES } from "../gateway/gateway.ts";

const DAY = 86_400_000;

export const gatewayRoutes = {
  "GET /gateway/bot": {
    handle: ({ discord: { gateway }, bot }) => ({
      url: gateway.url,
      shards: gateway.recommendedShards(bot),
      session_start_limit: {
        total: DAILY_IDENTIFIES,
        remaining: gateway.identifiesLeft,
        // The first day begins with the first identify.
        reset_after: DAY - Math.max(0, Date.now() - (gateway.identifies[0]?.at ?? Date.now())) % DAY,
        max_concurrency: gateway.maxConcurrency,
      },
    }),
  },
};
