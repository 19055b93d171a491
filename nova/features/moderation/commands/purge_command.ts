import type { APIMessage } from "discord-api-types/v10";
import type { Bot } from "../../../../gateway/bot.ts";
import { readHistory } from "../../../../gateway/channels/history.ts";
import { deleteMessages, MAX_PURGE, MAX_SEARCHED, selectMessages } from "../../../../gateway/moderation/purge.ts";
import type { Channel } from "../../../../gateway/protocol/channel.ts";
import { DiscordError, isOutcomeUnknown, withoutToolHints } from "../../../../gateway/protocol/errors.ts";
import { neededToRead } from "../../../../gateway/protocol/permissions.ts";
import { isId, timeOf } from "../../../../gateway/protocol/snowflake.ts";
import { UserError } from "../../../../host/user_error.ts";
import type { Reply } from "../../../api/command.ts";
import { timestampTag } from "../../../api/timestamp_tag.ts";
import { countOf } from "../../../api/wording.ts";
import type { Effect } from "../actions/attempt.ts";
import { CHANNEL, countIn, idIn, USER } from "../actions/options.ts";
import type { StaffCall, StaffCommand } from "../actions/staff_command.ts";
import { channelOf, targetOf } from "../actions/targets.ts";
import { nameText } from "../records/wording.ts";

const MAX_AUTHORS_NAMED = 5;

export const PURGE_COMMAND: StaffCommand = {
  name: "purge",
  description: "Delete the latest messages, but for pinned ones",
  permission: "ManageMessages",
  options: [
    { name: "count", description: `How many, up to ${MAX_PURGE}`, type: "Integer", required: true },
    { ...USER, description: "Only this person's", required: false },
    CHANNEL,
    { name: "before", description: "Only those older than this message: its link or ID" },
    { name: "after", description: "Only those newer than this message: its link or ID" },
    { name: "preview", description: "Say what would be deleted, and delete nothing", type: "Boolean" },
  ],
  async plan(call) {
    const count = countIn(call, "count", 1, MAX_PURGE);
    const [before, after] = [messageIn(call, "before"), messageIn(call, "after")];
    const channel = await channelOf(call, (one) => [...neededToRead(one), "ManageMessages"]);
    const userId = call.given.user && idIn(call, "user");
    // A webhook is no user, and has no rank.
    if (userId) await targetOf(call, { orSelf: true }).catch(ignoreNotFound);
    const { messages, gaveUp } = await selectMessages(call.bot, channel, { count, authorId: userId, before, after });
    const limit = gaveUp ? `I looked only at the latest ${MAX_SEARCHED} messages.` : "";
    if (messages.length === 0) throw new UserError(`I found nothing to delete. ${limit}`.trim());
    if (call.given.preview && call.given.preview !== "false") return previewOf(messages, channel, limit);

    const described = ({ length }: APIMessage[]): string =>
      `${countOf(length, "message")}${userId ? ` of <@${userId}>` : ""} in <#${channel.id}>`;
    const effect = (deleted: APIMessage[], why: string): Effect => {
      const left = messages.length - deleted.length;
      return {
        summary: `Deleted ${described(deleted)}.`,
        // The authors stay out of the summary, since the channel may be hidden from the log's readers.
        aside: [left > 0 && `${left} not deleted. ${why}`, !userId && `They were from ${authorsOf(deleted)}.`, limit]
          .filter(Boolean).join(" "),
        isPartial: left > 0,
      };
    };
    return {
      intent: `delete ${described(messages)}`,
      userId,
      channelId: channel.id,
      async apply() {
        const { deleted, failure } = await deleteMessages(call.bot, channel, messages, call.audit);
        if (isOutcomeUnknown(failure)) throw failure;
        return effect(messages.slice(0, deleted), withoutToolHints(failure?.message ?? ""));
      },
      async lookUp(bot) {
        const deleted = await goneOf(bot, channel, messages);
        return deleted.length > 0 && effect(deleted, "Discord stopped answering.");
      },
    };
  },
};

/** Its data holds the options that limit a purge to these very messages, whatever is posted or deleted meanwhile. */
function previewOf(messages: APIMessage[], channel: Channel, limit: string): Reply {
  const [newest, oldest] = [messages[0]?.id ?? "", messages.at(-1)?.id ?? ""];
  const what = `${countOf(messages.length, "message")} in <#${channel.id}>, from ${authorsOf(messages)}`;
  const since = timestampTag(timeOf(oldest), "R");
  return {
    text: `This would delete ${what}. The oldest was posted ${since}. ${limit}`.trim(),
    data: { before: `${BigInt(newest) + 1n}`, after: `${BigInt(oldest) - 1n}` },
  };
}

/** "@ann (12), @bob (3) and 2 others (2)", with the most messages first. */
function authorsOf(messages: APIMessage[]): string {
  const groups = [...Map.groupBy(messages, ({ author }) => author.username)].sort((a, b) => b[1].length - a[1].length);
  const names = groups.slice(0, MAX_AUTHORS_NAMED).map(([name, { length }]) => `@${nameText(name)} (${length})`);
  const others = groups.slice(MAX_AUTHORS_NAMED).map(([, theirs]) => theirs);
  if (others.length > 0) names.push(`${countOf(others.length, "other")} (${others.flat().length})`);
  return new Intl.ListFormat("en-GB").format(names);
}

/** Those of the selected messages that the channel no longer has. */
async function goneOf(bot: Bot, channel: Channel, messages: APIMessage[]): Promise<APIMessage[]> {
  const after = `${BigInt(messages.at(-1)?.id ?? 1) - 1n}`;
  const left = new Set((await readHistory(bot, channel, { after }, MAX_SEARCHED)).map(({ id }) => id));
  return messages.filter(({ id }) => !left.has(id));
}

function messageIn({ given }: StaffCall, name: string): string | undefined {
  const id = given[name]?.split("/").at(-1);
  if (id !== undefined && !isId(id)) throw new UserError(`\`${name}\` must be a message's link or ID.`);
  return id;
}

function ignoreNotFound(error: unknown): void {
  if (!(error instanceof DiscordError && error.kind === "not_found")) throw error;
}
