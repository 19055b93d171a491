import * as z from "zod";
import { parseTime } from "../../../../gateway/time/time.ts";
import { UserError } from "../../../../host/user_error.ts";
import * as arg from "../../../../mcp/input/arguments.ts";
import { isOwner, principalOf } from "../../../api/actor.ts";
import { plainText } from "../../../api/plain_text.ts";
import { defineModelTool, type ModelTool } from "../../../api/tool.ts";
import type { MemoryContext } from "../api/part.ts";
import { expose, MEMORY_SOURCE, passageOf } from "./passages.ts";
import { Reach } from "./reach.ts";
import type { Recall } from "./recall.ts";

const MAX_RESULTS = 10;
const MAX_TOKENS_EACH = 350;

export function recallTool(context: MemoryContext, recall: Recall): ModelTool {
  return defineModelTool({
    name: "nova_recall",
    description: "Search what was said to you and by you earlier, and saved notes. With no query, the latest.",
    input: z.strictObject({
      query: z.string().max(500).default(""),
      place: arg.reference.optional().describe("A channel, or DM"),
      person: arg.reference.optional().describe("Who asked"),
      after: arg.since,
      before: arg.time,
    }),
    effect: "reads",
    maxCallsPerTurn: 6,
    level: "member",
    recordsExposure: true,
    isOffered: ({ actor, guildId }) => isOwner(actor) || context.servers.settingsOf(guildId)?.memory === true,
    step: ({ query }) => query ? `Looked for '${plainText(query)}' in memory` : "Looked through memory",
    async run({ query, place, person, after, before }, { request, resolve, clock, mayRead, exposure }) {
      const { id: requestId, actor, audience } = request;
      const askerId = principalOf(actor).id;
      const isDirect = /^(the |my |our )?(dms?|direct messages?)$/i.test(place ?? "");
      if (isDirect && audience.guildId) throw new UserError("A DM is recalled only in that DM.");
      // A name that is not found is answered with similar ones, which other people chose.
      const lookUp = <Id>(finding: Promise<Id>): Promise<Id> =>
        finding.catch((error) => (exposure.addOthersText(), Promise.reject(error)));
      const channelId = isDirect ? audience.channelId : place && (await lookUp(resolve.channel(place))).channelId;
      const personId = person && await lookUp(resolve.user(person, audience.guildId));
      const from = after ? parseTime(after, "after", clock) : 0;
      const until = before ? parseTime(before, "before", clock) : Number.MAX_SAFE_INTEGER;

      const reach = new Reach(context, { ...audience, actor }, mayRead, { withMembers: Boolean(person) });
      const found = await recall.find(reach, {
        words: query,
        limit: MAX_RESULTS + 1,
        channelId,
        personId,
        period: after || before ? { from, until } : undefined,
        skips: (entry) => entry.requestId === requestId,
      });
      const shown = found.slice(0, MAX_RESULTS);
      for (const one of shown) expose(one, askerId, exposure);
      // The model chose these words, perhaps because of something it read, so what it found is posted only on approval.
      if (shown.length > 0 && !audience.guildId) exposure.inherit({ sources: [MEMORY_SOURCE], hasReadOthers: false });
      const options = { question: query, personId: askerId, timeZone: clock.timeZone, maxTokens: MAX_TOKENS_EACH };
      return {
        recalled: shown.map((one) => passageOf(one, options)),
        more: found.length > MAX_RESULTS ? "There is more. Narrow the words, the place or the time." : undefined,
        warning: isOwner(actor) && !context.settings.log ? "The log is off, so only notes were searched." : undefined,
      };
    },
  });
}
