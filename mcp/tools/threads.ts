import * as z from "zod";
import { isForum, isThread } from "../../gateway/protocol/channel.ts";
import { linkTo } from "../../gateway/protocol/links.ts";
import { compose } from "../../gateway/send/compose.ts";
import { randomNonce } from "../../gateway/send/nonce.ts";
import { send } from "../../gateway/send/send.ts";
import { createThread as create, updateThread as update } from "../../gateway/send/thread_changes.ts";
import { UserError } from "../../host/user_error.ts";
import { defineTool } from "../api/tool.ts";
import * as arg from "../input/arguments.ts";
import { FailureWithResult } from "../results/failure.ts";
import { channelView } from "../views/channel.ts";
import * as write from "../writing/arguments.ts";
import { checkBeforeRepeating } from "../writing/creating.ts";
import { receipts } from "../writing/receipts.ts";
import { changeIn } from "../writing/sending.ts";

const tags = z.array(z.string().trim().min(1).max(100)).max(5).optional();

export const createThread = defineTool({
  name: "discord_create_thread",
  toolset: "send",
  description: "Start a thread from a message or in a channel, or make a forum post (with content, and tags by name).",
  input: z.strictObject({
    ...arg.source,
    name: write.name,
    ...write.editable,
    files: write.body.files,
    tags,
    private: arg.defaultFalse.describe("Only invited members see it"),
    allowMentions: write.allowMentions,
    reason: write.reason,
  }),
  effect: "adds",
  async run({ name, tags, reason, ...input }, call) {
    const saysSomething = input.content ||
      [input.embeds, input.buttons, input.files, input.ping].some((list) => list?.length);
    const parts = saysSomething ? compose({ ...await write.draftOf(input, call), pings: write.pingsOf(input) }) : [];
    const { messageId, ...place } = await arg.locate(input, call);
    return changeIn(place, call, async (bot, parent) => {
      const plan = { name, messageId, isPrivate: input.private, tags, parts, reason };
      const { message, ...thread } = await create(bot, parent, plan).catch(
        checkBeforeRepeating("discord_list_channels"),
      );
      // A post's opening message is part of its creation, which takes no nonce.
      const opening = message && isForum(parent) ? [{ nonce: null, message }] : [];
      const nonce = randomNonce();
      const { sent, failure } = await send(bot, thread, parts.slice(isForum(parent) ? 1 : 0), nonce);
      const all = [...opening, ...sent];
      const result = {
        accountId: bot.accountId,
        ...call.resolve.notes,
        channel: channelView(thread),
        url: linkTo(parent.guild_id ?? "", thread.id),
        ...all.length > 0 && receipts([{ bot, channel: thread, asked: parts, sent: all }], call)[0],
      };
      if (!failure) return result;
      const remark = `The thread ${thread.id} was created, and ${all.length} of ${parts.length} messages are known ` +
        "to be in it. Do not repeat this call: read the thread, and send it what is missing.";
      const sendStatus = failure.kind === "outcome_unknown" ? "unknown" : "rejected";
      const safely = isForum(parent)
        ? ""
        : ` Sending it the same message with nonce "${nonce}" is safe for a few minutes.`;
      throw new FailureWithResult(failure, result, remark + safely, { nonce, sendStatus });
    });
  },
});

export const updateThread = defineTool({
  name: "discord_update_thread",
  toolset: "send",
  description: "Close (archived), reopen, lock, rename or retag a thread or forum post.",
  input: z.strictObject({
    channelId: arg.reference,
    guildId: arg.guildId,
    archived: z.boolean().optional(),
    locked: z.boolean().optional().describe("Only moderators can reopen"),
    name: write.name.optional(),
    tags: tags.describe("Names; replaces all"),
    reason: write.reason,
  }),
  effect: "replaces",
  async run({ channelId, guildId, reason, ...changes }, call) {
    if (Object.keys(changes).length === 0) throw new UserError("Give archived, locked, name or tags.");
    const place = await call.resolve.channel(channelId, guildId && await call.resolve.server(guildId), isThread);
    return changeIn(place, call, async (bot, thread) => ({
      accountId: bot.accountId,
      ...call.resolve.notes,
      channel: channelView(await update(bot, thread, { ...changes, reason })),
    }));
  },
});
