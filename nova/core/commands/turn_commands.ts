import { discordNow } from "../../../gateway/protocol/clock.ts";
import { compareIds, isId } from "../../../gateway/protocol/snowflake.ts";
import { UserError } from "../../../host/user_error.ts";
import { isOwner, principalOf } from "../../api/actor.ts";
import {
  type Command,
  type CommandCall,
  type PlainMessage,
  type Reply,
  requireAudience,
  USUAL_SURFACES,
} from "../../api/command.ts";
import type { ChatTurn } from "../chat/chat_turn.ts";
import { gatherSummaries } from "../chat/compaction.ts";
import { readChoice } from "../models/read_choice.ts";
import { allMembersKey } from "../store/conversation_settings.ts";
import { type CommandDependencies, isIn, settingsIn, settingsKey, turnsIn } from "./dependencies.ts";
import { admitMember, repeatOf } from "./repeat_request.ts";
import { saysStop } from "./stop_words.ts";

const MAX_STEER_LENGTH = 4000;
const SAYS_RETRY =
  /^(?:(?:ok(?:ay)?|please|pls|just)\W+)*(?:retry(?: it| that| request)?|try (?:it |that )?again)(?: now)?[.!?]*$/i;
const GO_DEEPER = "You have answered this already. The owner wants more: go deeper, and do not repeat yourself.";

/** The commands that stop, correct, reset or repeat a turn. */
export function turnCommands(core: CommandDependencies): Command[] {
  const { features } = core;
  return [
    {
      name: "stop",
      description: "Stop the answer under way, and drop those waiting",
      surfaces: USUAL_SURFACES,
      recognisesBeforeHandler: true,
      /** A plain "stop" is for the owner's own requests, and leaves members' alone. */
      recognise({ text, channelId, repliesTo }) {
        if (!saysStop(text, { isReply: repliesTo !== undefined })) return undefined;
        const open = core.inbox.open().filter(({ audience }) => audience.channelId === channelId);
        if (features.handlerOf(channelId)) return open.length > 0 ? "" : undefined;
        const own = open.filter(({ actorId, origin }) => actorId === core.owner.id && !origin?.hasOwnOutput);
        return own.map(({ id }) => id).join(" ") || undefined;
      },
      /** Its value, if it has one, is the IDs of the requests to stop. */
      run(call) {
        const { value } = call;
        const outlasting = value ? [] : features.all.filter((one) => one.stopAnswersIn?.(call.channelId ?? ""));
        const stopped = stopRequests(core, call, ({ id }) => !value || value.split(" ").includes(id)) ||
          outlasting.length;
        return { text: stopped > 0 ? "Stopped." : "There is nothing to stop.", data: { stopped } };
      },
    },
    {
      name: "steer",
      description: "Correct the answer under way",
      surfaces: ["text", "subcommand"],
      argument: { name: "value", required: true, looksLike: /^(?!clear\b)./i, isFreeText: true },
      run(call) {
        const { value, channelId = "" } = call;
        if (!value || value.length > MAX_STEER_LENGTH) {
          throw new UserError(`Write \`nova steer <correction>\`, in up to ${MAX_STEER_LENGTH} characters.`);
        }
        const isSteered = ownersTurnIn(core, call)?.steer(value) ||
          features.handlerOf(channelId)?.steer(channelId, value);
        if (!isSteered) throw new UserError("No answer is under way. Send that as an ordinary message.");
        return { text: "Changing course." };
      },
    },
    {
      name: "reset",
      description: "Start your conversation here afresh, or with all, members' too; saved notes stay",
      surfaces: USUAL_SURFACES,
      usage: "nova reset [all]",
      argument: { name: "value", looksLike: /^all$/i, worksAfterMention: true, suggest: () => ["all"] },
      run: (call) => reset(core, call),
    },
    {
      name: "compact",
      description: "Have the model sum this conversation up, to make room",
      surfaces: USUAL_SURFACES,
      run: (call) => compact(core, call),
    },
    {
      name: "retry",
      description: "Retry request",
      surfaces: [],
      usage: "try again",
      anywhere: true,
      hasLastingButtons: true,
      hasMembersButtons: true,
      recognise: (message) => SAYS_RETRY.test(message.text) ? failureAnsweredBy(core, message) : undefined,
      async run(typedOrPressed) {
        const { id, value, context: { commands } } = typedOrPressed;
        // A typed command is in the inbox under its own ID already.
        const call = { ...typedOrPressed, id: core.inbox.outcomeOf(id) ? `${id}-again` : id };
        const own = core.inbox.find(value)?.origin?.retry;
        const command = own && commands.list().find(({ name }) => name === own.command);
        if (command && isOwner(call.actor)) return await commands.run(command, { ...call, value: own.value ?? "" });
        const request = await repeatOf(core, call, value);
        if (request.actor.kind === "member") admitMember(core, request.actor, request.audience);
        core.turns.submit(request);
        return { text: "Trying again." };
      },
    },
    {
      name: "more",
      description: "Read more",
      surfaces: [],
      usage: "tell me more",
      async run(call) {
        core.turns.submit({ ...await repeatOf(core, call, call.value), note: GO_DEEPER });
        return { text: "Going deeper." };
      },
    },
  ];
}

/** The owner's request whose notice of failure a message replies to or follows, if that notice has Retry. */
function failureAnsweredBy(core: CommandDependencies, { text, repliesTo, follows }: PlainMessage): string | undefined {
  const { inbox, owner, messenger, modelOffers } = core;
  const id = repliesTo ?? follows ?? "";
  // After an offer of other models, those words also end the wait for the limited one.
  if (modelOffers.get(id) && readChoice(text)) return undefined;
  const { audience, origin } = inbox.find(id) ?? {};
  const hasRetry = inbox.actorIdOf(id) === owner.id && messenger.messagesOf(id, "notice").length > 0 &&
    (origin?.retry || !origin?.needsResubmit);
  const isAskedAgain = inbox.open().some((one) =>
    one.id !== id && one.actorId === owner.id && one.audience.channelId === audience?.channelId &&
    !one.origin?.hasOwnOutput
  );
  return hasRetry && (repliesTo || !isAskedAgain) ? id : undefined;
}

/** Whether Nova runs a turn by itself and outside the owner's conversation, as it does a scheduled prompt. */
function isUnattended({ request: { actor, conversation } }: ChatTurn): boolean {
  return actor.kind === "system" && conversation !== undefined;
}

/** The owner's turn that is under way or next. */
function ownersTurnIn(core: CommandDependencies, call: CommandCall): ChatTurn | undefined {
  return turnsIn(core, call).find((turn) => isOwner(turn.request.actor) && !isUnattended(turn));
}

async function compact(core: CommandDependencies, call: CommandCall): Promise<Reply> {
  const { features, queue, owner, turns: { conversations } } = core;
  const audience = requireAudience(call);
  const { channelId } = audience;
  if (ownersTurnIn(core, call) || queue.isHeld(channelId)) {
    throw new UserError("I am busy here. Wait for the answer, or use `nova stop`.");
  }
  using _ = queue.hold(channelId);
  // First, so that the turns stay in the session if this fails.
  const summaries = await gatherSummaries(features, {
    conversation: { ...audience, actor: owner },
    conversationKey: channelId,
    keptRequestIds: new Set(),
    isAskedFor: true,
  });
  const isDone = await conversations.find(channelId)?.compact(settingsIn(core, call).timeoutMs);
  return { text: isDone || summaries.length > 0 ? "Compacted." : "There is nothing to compact yet." };
}

function reset(core: CommandDependencies, call: CommandCall): Reply {
  const { settings, features, servers, owner, turns: { conversations } } = core;
  const { channelId, guildId } = call;
  const includesMembers = call.value.toLowerCase() === "all";
  const resetAt = discordNow();
  const spared = turnsIn(core, call).filter(isUnattended);
  const isSpared = (id: string): boolean => spared.some(({ request }) => request.id === id);
  stopRequests(core, call, ({ id, actorId }) => !isSpared(id) && (includesMembers || actorId === owner.id));
  for (const conversation of conversations.all.filter((one) => !spared.some((turn) => turn.conversation === one))) {
    const { info } = conversation;
    if (isIn(core, call, info) && (includesMembers || isOwner(info.actor))) conversation.reset();
  }
  settings.change(settingsKey(call), { resetAt });
  if (includesMembers) settings.change(allMembersKey(settingsKey(call)), { resetAt });
  if (call.scope?.place === "dms") conversations.directExposure.setEarlierSourcesAside();

  const membersChat = (channelId ? [guildId] : servers.ids).some((id) => features.membership?.allowsChat(id));
  const own = channelId ? "Your conversation here" : "Your conversations in every server";
  const sentences = [
    includesMembers && membersChat
      ? `${own} and every member's start afresh.`
      : `${own} ${channelId ? "starts" : "start"} afresh.`,
    "Saved notes stay.",
    membersChat && !includesMembers && "Members' conversations go on: `nova reset all` resets those too.",
  ];
  return { text: sentences.filter(Boolean).join(" ") };
}

/** Gives how many it stopped. That includes those found while catching up, which have no turn yet. */
function stopRequests(
  core: CommandDependencies,
  call: CommandCall,
  matches: (request: { id: string; actorId: string }) => boolean,
): number {
  const { inbox, queue, messenger } = core;
  // A command that was missed in an outage may be read after a later request has come.
  const cameLater = (id: string): boolean => isId(id) && isId(call.id) && compareIds(id, call.id) > 0;
  const turns = turnsIn(core, call).filter(({ request: { id, actor } }) =>
    matches({ id, actorId: principalOf(actor).id }) && !cameLater(id)
  );
  const found = inbox.open().filter(({ id, actorId, audience }) =>
    matches({ id, actorId }) && audience.channelId === call.channelId && compareIds(id, call.id) < 0 &&
    !queue.isInHand(id) && !queue.find(id) && messenger.uncertain(id).length === 0
  );
  for (const turn of turns) turn.cancel("stopped");
  for (const { id } of found) inbox.finish(id, "stopped");
  return turns.length + found.length;
}
