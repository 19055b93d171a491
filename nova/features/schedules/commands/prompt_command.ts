import { UserError } from "../../../../host/user_error.ts";
import { assertDirect, type Command, type CommandCall, type Reply } from "../../../api/command.ts";
import { channelToPostIn, findTypedChannel, splitChannel } from "../definition/destination.ts";
import { parseDefinition } from "../definition/parse_definition.ts";
import { OWN_WORDS } from "../definition/schedule.ts";
import type { Schedules } from "../running/schedules.ts";
import type { Confirmations } from "./confirmation.ts";
import { proposalReply, runOperation } from "./operations.ts";
import { splitWhen } from "./split_when.ts";
import { SCHEDULE_ARGUMENT, TYPED_ARGUMENT } from "./typed_forms.ts";

const EXAMPLE = "`nova schedule weekdays at 8am, tell me what happened in my servers`";

/** `nova schedule`, which adds a scheduled prompt, and lists or changes the schedules of every kind. */
export function promptCommand(schedules: Schedules, confirmations: Confirmations): Command {
  async function add(call: CommandCall): Promise<Reply> {
    const { context, context: { clock, host: { timeZone } } } = call;
    const { channel, rest: text } = splitChannel(call.value.trim());
    const { when, rest: content } = await splitWhen(text, { now: clock.now(), timeZone });
    if (!content) throw new UserError(`Say what to do then, as in ${EXAMPLE}.`);
    const named = channel ?? channelToPostIn(content);
    const written = { content, runAt: when, channelId: named && await findTypedChannel(call, named) };
    const definition = await parseDefinition("prompt", written, context).catch((error) => {
      throw error instanceof UserError ? new UserError(error.message.replaceAll("runAt", "That time")) : error;
    });
    if (call.byTool) return await proposalReply(definition, schedules);
    return confirmations.of(schedules.add({ ...definition, exposure: OWN_WORDS }));
  }

  return {
    name: "schedule",
    alias: "schedules",
    description: "Run a prompt at set times, such as: weekdays at 8am, tell me what happened",
    surfaces: ["text", "slash", "tool"],
    usage: "nova schedule [<when> <prompt>|status|run|pause|resume|remove <id>]",
    anywhere: true,
    hasLastingButtons: true,
    argument: { name: "prompt", looksLike: SCHEDULE_ARGUMENT, isFreeText: true },
    recognise({ text, repliesTo, follows }) {
      const id = /^(\S+) failed \d+$/.exec(repliesTo ?? follows ?? "")?.[1];
      if (id && /^resume( it)?[.!]*$/i.test(text)) return `resume ${id}`;
      return id && /^(retry|try again|run( it)?( now| again)?)[.!]*$/i.test(text) ? `run ${id}` : undefined;
    },
    run(call) {
      schedules.assertListening();
      if (call.value && !TYPED_ARGUMENT.test(call.value)) return add(call);
      assertDirect(call);
      return runOperation("prompt", call, schedules);
    },
  };
}
