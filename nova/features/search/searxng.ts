import * as z from "zod";
import { UserError } from "../../../host/user_error.ts";
import type { SearchSettings } from "./manifest.ts";
import { askForResults, type SearchService } from "./service.ts";

const refusals = {
  401: "SearXNG's proxy refused the request. Check search.apiKeyEnv.",
  403: "SearXNG refused to answer in JSON, which is off by default. Add json to search.formats in its settings.yml, " +
    "and restart it.",
  429: "SearXNG's limiter refused the search. Turn off server.limiter in its settings.yml, or add this machine to " +
    "pass_ip in its limiter.toml.",
};

const text = z.string().nullish();
const answerSchema = z.object({
  results: z.array(z.object({ url: text, title: text, content: text, publishedDate: text })),
  /** An encyclopaedia's article comes here, and not among the results. */
  infoboxes: z.array(z.object({ id: text, infobox: text, content: text })).catch([]),
  unresponsive_engines: z.array(z.array(z.string())).catch([]),
});

/**
 * A word that starts with one of these is a command to SearXNG: `!` chooses an engine, even a private one, `!!`
 * redirects, `:` sets the language and `<` the timeout. Python splits words at more characters than `\s` has.
 */
// deno-lint-ignore no-control-regex
const COMMAND_MARKS = /(?<=^|[\s\x1c-\x1f\x85])[!:<]+/g;

export function searxng(settings: SearchSettings): SearchService {
  const search: SearchService["search"] = async ({ query, within }, signal, meter) => {
    const q = query.replace(COMMAND_MARKS, "").trim();
    if (!q) throw new UserError("The query has no words.");
    const body = new URLSearchParams({ q, format: "json", ...within && { time_range: within } });
    const request = { name: "SearXNG", path: "/search", body, schema: answerSchema, refusals };
    const answer = await askForResults(settings, request, signal, meter);
    const results = [
      ...answer.infoboxes.map(({ id, infobox, content }) => ({ url: id ?? "", title: infobox, content })),
      ...answer.results.map((result) => ({ ...result, url: result.url ?? "", published: result.publishedDate })),
    ];
    const failed = answer.unresponsive_engines.slice(0, 10).map(([engine, why]) => `${engine} (${why})`).join(", ");
    return { results, warning: failed ? `Some of SearXNG's engines failed: ${failed.slice(0, 500)}.` : undefined };
  };
  return {
    search,
    async check(signal, meter) {
      const { results, warning = "" } = await search({ query: "wikipedia" }, signal, meter);
      if (results.length > 0) return `SearXNG answers in JSON. ${warning}`.trim();
      throw new UserError(
        `SearXNG found nothing for "wikipedia". ${warning || "Turn on an engine in its settings.yml."}`,
      );
    },
  };
}
