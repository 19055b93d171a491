import * as z from "zod";
import type { SearchSettings } from "./manifest.ts";
import { askForResults, askService, type SearchService } from "./service.ts";

const name = "Tavily";
const refusals = {
  400: "Tavily refused that query. Try other words.",
  401: "Tavily refused the key. Check the variable that search.apiKeyEnv names.",
  429: "Tavily is getting too many searches. Wait a minute.",
  432: "The Tavily plan's credits are used up. Wait for next month's, or change the plan.",
  433: "The spending limit at Tavily has been reached. Raise it in Tavily's dashboard.",
};

const text = z.string().nullish();
const resultsSchema = z.object({
  results: z.array(z.object({ url: z.string(), title: text, content: text, published_date: text })),
});
const usageSchema = z.object({
  account: z.object({ plan_usage: z.number().nullish(), plan_limit: z.number().nullish() }),
});

export function tavily(settings: SearchSettings): SearchService {
  return {
    async search({ query, within }, signal, meter) {
      // The depth is stated because `advanced` costs twice as much.
      const body = { query, max_results: settings.maxResults, search_depth: "basic", time_range: within };
      const request = { name, path: "/search", body, schema: resultsSchema, refusals };
      const { results } = await askForResults(settings, request, signal, meter);
      return { results: results.map((result) => ({ ...result, published: result.published_date })) };
    },
    async check(signal) {
      const { account } = await askService(settings, { name, path: "/usage", schema: usageSchema, refusals }, signal);
      const { plan_usage: used, plan_limit: limit } = account;
      return `Tavily takes the key${limit ? `, and ${used ?? 0} of the plan's ${limit} credits are used` : ""}`;
    },
  };
}
