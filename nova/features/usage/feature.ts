import { UserError } from "../../../host/user_error.ts";
import type { FeatureContext } from "../../api/context.ts";
import type { Feature } from "../../api/feature.ts";
import { recordNames } from "./record_names.ts";

const WORD = String
  .raw`\d[\w./–-]*|-|(?:by|per|last|this|past) [a-z]+|for|in|on|of|over|during|the|as|an?|and|from|to|since|until|through|` +
  "between|ago|this|last|past|previous|today|yesterday|all|all-time|time|ever|total|csv|export|daily|monthly|people|" +
  "(?:day|week|month|year|feature|model|server|person|user|member)s?|(?:mon|tues|wednes|thurs|fri|satur|sun)day|" +
  "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sept?|oct|nov|dec|" +
  "(?:septem|octo|novem|decem)ber";
/** Only words that belong in a request. "nova usage tips" and "nova spending habits" are chat. */
const REQUEST = new RegExp(`^(?:${WORD})(?:[\\s,]+(?:${WORD})){0,15}\\??$`, "i");

/** The code of the reports is loaded when one is asked for. */
export function open(context: FeatureContext): Feature {
  recordNames(context);
  return {
    commands: [{
      name: "usage",
      alias: "spending",
      description: "Show what I have used and cost, by day, feature, model, server and person",
      surfaces: ["text", "slash"],
      anywhere: true,
      usage: "nova usage [period] [by day|month|feature|model|server|person] [csv]",
      argument: { name: "period", looksLike: REQUEST },
      options: [
        {
          name: "period",
          description: 'Such as "today", "last month" or "2026-03-01 to 2026-03-15". By default, this month',
          suggest: () => ["today", "yesterday", "7 days", "30 days", "this month", "last month", "this year", "all"],
        },
        {
          name: "by",
          description: "One table in full",
          choices: ["day", "month", "feature", "model", "server", "person"],
        },
        { name: "csv", description: "As a file for a spreadsheet", type: "Boolean" },
      ],
      async run(call) {
        if (call.isPublic) throw new UserError("Ask for that in your DM, or with `/usage`, which only you see.");
        return await (await import("./reply.ts")).usageReply(call);
      },
    }],
    pages: async () => (await import("./dashboard.ts")).USAGE_CONTENT,
  };
}
