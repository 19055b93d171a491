import { modelLabel } from "../../../agents/mod.ts";
import { discordNow } from "../../../gateway/protocol/clock.ts";
import { asDiscordError } from "../../../gateway/protocol/errors.ts";
import { compareIds } from "../../../gateway/protocol/snowflake.ts";
import { UserError } from "../../../host/user_error.ts";
import type { Again } from "../../api/turns.ts";
import { allMembersKey } from "../store/conversation_settings.ts";
import { deskOf } from "../../api/feature.ts";
import {
  type Command,
  EVERY_WAY,
  inOneConversation,
  inScope,
  type Invocation,
  isIn,
  type Reply,
} from "../../api/command.ts";
import { settingsOf } from "./setting_commands.ts";

const MAX_STEER_LENGTH = 4000;
/** How long a fallback stands in when the service has not said when its limit lifts. */
const STAND_IN_MS = 60 * 60_000;
const DEEPER = "You have answered this already. The owner wants more: go deeper, and do not repeat yourself.";

export const TURN_COMMANDS: Command[] = [
  {
    name: "stop",
    description: "Stop the answer under way, and drop those waiting",
    ways: EVERY_WAY,
    run(call) {
      const desk = call.value ? undefined : deskOf(call.nova.features, call.channelId);
      const stopped = stopRequests(call, ({ id }) => !call.value || id === call.value) +
        (desk?.stop(call.channelId ?? "") ?? 0);
      return { text: stopped > 0 ? "Stopped." : "There is nothing to stop.", data: { stopped } };
    },
  },
  {
    name: "steer",
    description: "Correct the answer under way",
    ways: ["text", "slash"],
    argument: { name: "value", required: true, looksLike: /^(?!clear\b)./i, isFreeText: true },
    run({ jobs, value, nova, channelId = "" }) {
      if (!value || value.length > MAX_STEER_LENGTH) {
        throw new UserError(`Write \`nova steer <correction>\`, in up to ${MAX_STEER_LENGTH} characters.`);
      }
      if (
        !jobs.find(({ request }) => !request.asker)?.steer(value) &&
        !deskOf(nova.features, channelId)?.steer(channelId, value)
      ) {
        throw new UserError("No answer is under way. Send that as an ordinary message.");
      }
      return { text: "Changing course." };
    },
  },
  {
    name: "reset",
    description: "Start your conversation here afresh, or with all, members' too; saved notes stay",
    ways: EVERY_WAY,
    usage: "nova reset [all]",
    argument: { name: "value", looksLike: /^all$/i, worksAfterMention: true, suggest: () => ["all"] },
    run: reset,
  },
  {
    name: "compact",
    description: "Have the model sum this conversation up, to make room",
    ways: EVERY_WAY,
    async run(call) {
      const { channelId } = inOneConversation(call);
      if (call.jobs.some(({ request }) => !request.asker) || call.queue.isHeld(channelId)) {
        throw new UserError("I am busy here. Wait for the answer, or use `nova stop`.");
      }
      using _ = call.queue.hold(channelId);
      const isDone = await call.conversations[0]?.compact(settingsOf(call).timeoutMs);
      return { text: isDone ? "Compacted." : "There is nothing to compact yet." };
    },
  },
  {
    name: "retry",
    description: "Retry request",
    ways: [],
    usage: "try again",
    run: (call) => askAgain(call, call.value),
  },
  {
    name: "more",
    description: "Read more",
    ways: [],
    usage: "tell me more",
    run: (call) => askAgain(call, call.value, DEEPER),
  },
  {
    name: "fallback",
    description: "Answer with another model",
    ways: [],
    usage: "nova model <name>",
    async run(call) {
      const [, requestId = "", label] = /^(\d+) (.*)$/.exec(call.value) ?? [];
      const { limits, settings, plan: { agents: { usual, fallbacks } } } = call.nova;
      const choice = [usual, ...fallbacks].find((one) => modelLabel(one) === label);
      if (!choice) throw new UserError("That model is no longer in nova.json.");
      const until = limits.liftsAt(settingsOf(call)) ?? Date.now() + STAND_IN_MS;
      await askAgain(
        call,
        requestId,
        undefined,
        () => settings.change(inScope(call).key, { standIn: { ...choice, until } }),
      );
      return { text: `Using \`${label}\` here until <t:${Math.ceil(until / 1000)}:f>.` };
    },
  },
];

function reset(call: Invocation): Reply {
  const { nova: { settings, sources, community, features }, queue, listening, channelId, guildId } = call;
  const { scope, key } = inScope(call);
  const includesMembers = call.value.toLowerCase() === "all";
  const resetAt = discordNow();
  stopRequests(call, ({ askerId }) => includesMembers || !askerId);
  for (const conversation of queue.conversations.values()) {
    if (isIn(call, conversation, listening) && (includesMembers || !conversation.askerId)) conversation.reset();
  }
  settings.change(key, { resetAt });
  if (includesMembers) settings.change(allMembersKey(key), { resetAt });
  if (scope.place === "dms") sources.reset();

  const membersChat = (channelId ? [guildId] : community.guildIds).some((id) =>
    (community.of(id)?.chat ?? "off") !== "off"
  );
  const own = channelId ? "Your conversation here" : "Your conversations in every server";
  const sentences = [
    includesMembers && membersChat
      ? `${own} and every member's start afresh.`
      : `${own} ${channelId ? "starts" : "start"} afresh.`,
    "Saved notes stay.",
    membersChat && !includesMembers && "Members' conversations go on: `nova reset all` resets those too.",
    deskOf(features, channelId) && "The session that is attached here is not reset.",
  ];
  return { text: sentences.filter(Boolean).join(" ") };
}

/** Gives how many. Those found while catching up are not in the queue yet. */
function stopRequests(
  { nova: { inbox, outbox }, jobs, queue, channelId, id }: Invocation,
  isMeant: (request: { id: string; askerId?: string }) => boolean,
): number {
  const queued = jobs.filter(({ request }) => isMeant({ id: request.id, askerId: request.asker?.id }));
  const found = inbox.open().filter((request) =>
    isMeant(request) && request.channelId === channelId && compareIds(request.id, id) < 0 && !queue.has(request.id) &&
    !outbox.uncertain().some(({ requestId }) => requestId === request.id)
  );
  for (const job of queued) queue.cancel(job, "stopped");
  for (const request of found) inbox.finish(request.id, "stopped");
  return queued.length + found.length;
}

/** Makes a new request of an earlier one's messages. */
async function askAgain(call: Invocation, requestId: string, note?: string, beforehand?: () => void): Promise<Reply> {
  const { nova: { inbox, outbox, bot }, queue, id } = call;
  const { scope, channelId, guildId } = inOneConversation(call);
  if (outbox.uncertain().some((delivery) => delivery.channelId === channelId)) {
    throw new UserError("A delivery here is uncertain, so that could post twice. See `nova deliveries` first.");
  }
  if (settingsOf(call).paused) throw new UserError("I am paused here. Use `nova resume` first.");
  const again: Again = { messageIds: inbox.messagesOf(requestId), from: inbox.originOf(requestId), note };
  const found = await Promise.all(
    again.messageIds.map((messageId) =>
      bot.message(again.from ?? channelId, messageId).then(
        (message) => [{ ...message, guild_id: guildId }],
        (error) => asDiscordError(error).kind === "not_found" ? [] : Promise.reject(error),
      )
    ),
  );
  if (found.flat().length === 0) throw new UserError("That request has been deleted.");
  beforehand?.();
  queue.addAgain({ id, channelId, guildId, scope, messages: found.flat(), addressed: true, again });
  return { text: note ? "Going deeper." : "Trying again." };
}
