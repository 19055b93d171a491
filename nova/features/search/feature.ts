import * as z from "zod";
import { HOUR_MS } from "../../../gateway/time/time.ts";
import { shorten } from "../../../mcp/results/size.ts";
import { principalOf } from "../../api/actor.ts";
import type { FeatureContext } from "../../api/context.ts";
import type { Feature } from "../../api/feature.ts";
import { meterFor, spenderOf, SpendingRefusedError } from "../../api/meter.ts";
import { isLink, isMadeOfOwnWords } from "../../api/own_text.ts";
import { plainText } from "../../api/plain_text.ts";
import { defineModelTool, type ToolContext } from "../../api/tool.ts";
import { Allowance } from "./allowance.ts";
import { serviceFor } from "./backends.ts";
import { echoesQuery } from "./echo.ts";
import type { SearchServerSettings, SearchSettings } from "./manifest.ts";
import { PERIODS, SearchRefused, type SearchResult } from "./service.ts";

/** Tavily takes no longer query. */
const MAX_QUERY_LENGTH = 400;
const MAX_LINK_LENGTH = 2000;
/** For all the results' excerpts together. */
const EXCERPT_CHARACTERS = 7200;

/** Gives the model `search_web`. Codex has a `web_search` of its own, so the name differs. */
export function open(context: FeatureContext<SearchSettings, SearchServerSettings>): Feature {
  const { settings, servers, store, clock } = context;
  const service = serviceFor(settings);
  const allowance = new Allowance(store.database);

  const tool = defineModelTool({
    name: "search_web",
    description: "Search the public web. Cite the links that you use.",
    input: z.strictObject({
      // The kinds and numbers of spaces between known words could spell something.
      query: z.string().trim().min(1).max(MAX_QUERY_LENGTH).overwrite((query) => query.replace(/\s+/g, " ")),
      within: z.enum(PERIODS).optional(),
    }),
    effect: "browses",
    level: "member",
    maxCallsPerTurn: 8,
    isOffered: ({ actor, guildId }) =>
      principalOf(actor).kind === "owner" || Boolean(servers.settingsOf(guildId)?.searchesPerDay),
    step: ({ query }, result) =>
      `${result ? "Searched" : "Searching"} the web for '${plainText(query)}'${result ? "" : "…"}`,
    needsApproval({ query, within }, turn) {
      if (!turn.exposure.hasReadPrivate || isOwnQuery(query, turn)) return undefined;
      const period = within ? `, within the last ${within}` : "";
      return { summary: `Search the web for this${period}, after reading private data.`, quotes: [query] };
    },
    async run(input, turn) {
      const person = principalOf(turn.request.actor);
      const refund = person.kind === "member" ? allowance.take(person, servers.settingsOf(person.guildId)) : undefined;
      const { actor, audience } = turn.request;
      const meter = meterFor(context.meter, { ...spenderOf(actor, audience), kind: "search" });
      const { results, warning } = await service.search(input, turn.signal, meter).catch((error) => {
        if (error instanceof SearchRefused || error instanceof SpendingRefusedError) refund?.();
        throw error;
      });
      const shown = present(results, settings.maxResults, input.query, turn);
      // As JSON, so that no result's text can pass for another result.
      return {
        results: shown,
        warning,
        note: shown.length === 0 ? `Nothing was found.${input.within ? " Try without within." : ""}` : undefined,
        untrustedContent: true,
      };
    },
  });
  return {
    tools: [tool],
    searchesWeb: true,
    start() {
      allowance.dropExpired();
      clock.every(HOUR_MS, () => allowance.dropExpired());
    },
  };
}

/** A search service may open a link, so one that is put together from the actor's words is not theirs. */
function isOwnQuery(query: string, { exposure, parts }: ToolContext): boolean {
  const pieces = query.split(" ");
  const isKnown = (link: string): boolean => exposure.isKnownLink(link) || exposure.isKnownLink(`https://${link}`);
  return pieces.filter(isLink).every(isKnown) && isMadeOfOwnWords([query], parts);
}

/** The results as the model sees them. Their links become known, but not the links in their text, which may echo. */
function present(results: SearchResult[], max: number, query: string, { exposure, words }: ToolContext): object[] {
  const byLink = new Map<string, SearchResult>();
  for (const result of results) {
    const { href = "", username, password } = URL.parse(result.url) ?? {};
    const isUsable = /^https?:/.test(href) && href.length <= MAX_LINK_LENGTH && !username && !password;
    if (isUsable && byLink.size < max) byLink.getOrInsert(href, result);
  }
  return [...byLink].map(([url, { title, content, published }]) => {
    const isEcho = !exposure.isKnownLink(url) && echoesQuery(new URL(url), query, words);
    if (!isEcho) exposure.learnLinks(url);
    return {
      title: shorten(title ?? "", 200),
      url,
      published: published?.slice(0, 40),
      excerpt: shorten(content ?? "", Math.floor(EXCERPT_CHARACTERS / max)),
      note: isEcho ? "This link repeats your query, so it cannot be opened." : undefined,
    };
  });
}
