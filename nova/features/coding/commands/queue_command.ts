import { UserError } from "../../../../host/user_error.ts";
import type { CommandCall, Reply } from "../../../api/command.ts";
import { fetchMessage } from "../../../api/messages.ts";
import { plainExcerpt, plainText } from "../../../api/plain_text.ts";
import { type CodeCommand, memberOf } from "../running/code_command.ts";
import { messageIdOf } from "../running/prompt.ts";
import { withoutQueuePrefix } from "../running/queue_prefix.ts";
import type { CodingService } from "../running/service.ts";
import type { StoredTurn } from "../running/turns.ts";

const EXCERPT_LENGTH = 60;
const BUTTONS_SHOWN = 4;

export function queueCommands(coding: CodingService): CodeCommand[] {
  return [{
    name: "code queue",
    description: "Show the messages that wait here, or remove some",
    usage: "code queue [remove <number> | clear]",
    argument: { name: "action", looksLike: /^(clear|list|(remove|delete|drop)( #?\d+)?)$/i, suggest: () => ["clear"] },
    level: "elevated",
    async run(call) {
      const member = memberOf(call);
      if (member && !coding.admits(call.channelId ?? "", member)) throw new UserError("You have no session here.");
      coding.binding(call.channelId);
      if (/^(list)?$/i.test(call.value)) return await list(call, coding);
      const chosen = choose(call, coding).filter(({ authorId }) => !member || authorId === member.id);
      const removed = chosen.filter(({ id }) => coding.turns.withdraw(id)).length;
      const lead = removed > 0 ? `Removed ${removed}.` : "Nothing was removed.";
      return { ...await list(call, coding, lead), replacesPressed: true };
    },
  }];
}

function waitingIn({ channelId }: CommandCall, { turns }: CodingService): StoredTurn[] {
  return turns.waiting().filter((turn) => turn.channelId === channelId && !turn.closesDay);
}

function choose(call: CommandCall, coding: CodingService): StoredTurn[] {
  const waiting = waitingIn(call, coding);
  if (/^clear$/i.test(call.value)) return waiting;
  // A button names its turn, since the numbers change as the queue moves.
  if (call.value.startsWith("turn:")) return waiting.filter(({ id }) => `turn:${id}` === call.value);
  const [, number] = /^(?:remove|delete|drop) #?(\d+)$/i.exec(call.value) ?? [];
  const turn = waiting[Number(number) - 1];
  if (!turn) throw new UserError("Write `code queue remove <number>`, with a number that `code queue` shows.");
  return [turn];
}

async function list(call: CommandCall, coding: CodingService, lead = ""): Promise<Reply> {
  const waiting = waitingIn(call, coding);
  if (waiting.length === 0) return { text: `${lead} Nothing is waiting. \`queue: <text>\` adds a turn.`.trim() };
  const lines = await Promise.all(waiting.map(async (turn, index) => `${index + 1}. ${await lineOf(turn, coding)}`));
  const removals = waiting.flatMap(({ id, isHandedOver }, index) =>
    isHandedOver ? [] : { label: `Remove ${index + 1}`, command: "code queue", value: `turn:${id}` }
  );
  const clear = removals.length > 1 ? [{ label: "Clear", command: "code queue", value: "clear" }] : [];
  const hints = [
    removals.length > 0 && "Edit or delete a message to change it.",
    removals.length < waiting.length && "One that is with the agent cannot be changed: send a new one.",
  ];
  return {
    text: [`${lead} Waiting:`.trim(), ...lines, `-# ${hints.filter(Boolean).join(" ")}`].join("\n"),
    buttons: memberOf(call) ? undefined : [...removals.slice(0, BUTTONS_SHOWN), ...clear],
  };
}

/** A message is read from Discord, since its words are not stored. */
async function lineOf(turn: StoredTurn, { context, sessions }: CodingService): Promise<string> {
  const words = turn.text ?? await fetchMessage(context.discord.bot, turn, messageIdOf(turn)).then(
    (message) => message ? withoutQueuePrefix(message.content) || "(an attachment)" : "(deleted)",
    () => "(cannot be read just now)",
  );
  const { task } = sessions.get(turn.sessionId) ?? {};
  const excerpt = plainExcerpt(context.host.redact(words), EXCERPT_LENGTH);
  return [excerpt, task && `(${plainText(task)})`, turn.isHandedOver && "(with the agent, after its current step)"]
    .filter(Boolean).join(" ");
}
