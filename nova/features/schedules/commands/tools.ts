import * as z from "zod";
import { UserError } from "../../../../host/user_error.ts";
import * as arg from "../../../../mcp/input/arguments.ts";
import { proposalResult } from "../../../api/approvals.ts";
import type { FeatureContext } from "../../../api/context.ts";
import type { ConversationInfo } from "../../../api/conversations.ts";
import { parentsOf } from "../../../api/messages.ts";
import { findById, shortId } from "../../../api/operation.ts";
import { defineModelTool, type ModelTool, type ToolContext } from "../../../api/tool.ts";
import { messagesOf } from "../../../api/turns.ts";
import { describeSchedule } from "../definition/describe.ts";
import { parseDefinition } from "../definition/parse_definition.ts";
import { PAYLOADS } from "../definition/payloads.ts";
import { readTiming } from "../definition/resolve_timing.ts";
import type { Reminder, ScheduleDefinition, ScheduleKind, ScheduleOrigin } from "../definition/schedule.ts";
import type { Schedules } from "../running/schedules.ts";
import { leastMinutesOf } from "../times/limits.ts";
import type { Confirmations } from "./confirmation.ts";
import { inListOrder } from "./listing.ts";
import { linkOf } from "./remind_command.ts";

const when = z.string().trim().min(1).max(200);
const id = z.string().trim().toLowerCase().max(40);
const { content } = PAYLOADS.reminder.shape;
const channel = { channelId: arg.reference.optional(), guildId: arg.guildId };
const INPUTS = {
  remind: z.strictObject({ content, when, replaces: id.optional(), ...channel }),
  prompt: z.strictObject({ prompt: content, when, ...channel }),
  alert: PAYLOADS.alert.pick({ content: true, condition: true, repeat: true })
    .extend({ when: when.optional(), until: when.optional() }),
  digest: PAYLOADS.digest.pick({ guildId: true, query: true, authorIds: true, channelIds: true })
    .extend({ when: when.optional() }),
  list: z.strictObject({}),
  removal: z.strictObject({ id }),
};

/** What the tools that add or remove a schedule share. A scheduled prompt's run has none, so it cannot make more. */
const WRITING_TOOL = {
  effect: "adds",
  maxCallsPerTurn: 5,
  isOffered: ({ guildId, actor }: ConversationInfo): boolean => !guildId && actor.kind === "owner",
} as const;

/** The tools with which the model sets reminders, and proposes all other schedules. */
export function scheduleTools(
  schedules: Schedules,
  confirmations: Confirmations,
  context: FeatureContext,
): ModelTool[] {
  async function parse<Kind extends ScheduleKind>(kind: Kind, { when, until, ...rest }: Record<string, unknown>) {
    const { clock, host: { timeZone } } = context;
    // A model passes on the owner's "Friday at 6:30" as it was said, and can be asked which half of the day that is.
    if (when) await readTiming(`${when}`, "when", { now: clock.now(), timeZone, isStrict: true }, leastMinutesOf(kind));
    return parseDefinition(kind, { ...rest, runAt: when, expiresAt: until }, context).catch((error) => {
      if (!(error instanceof UserError)) throw error;
      throw new UserError(error.message.replaceAll("runAt", "when").replaceAll("expiresAt", "until"));
    });
  }
  const propose = async (kind: ScheduleKind, input: Record<string, unknown>, { request }: ToolContext) =>
    proposalResult(await schedules.propose(await parse(kind, input), request.id));

  const remind = defineModelTool({
    ...WRITING_TOOL,
    name: "nova_remind",
    description:
      "Set a reminder in this DM, or propose one for a channel. when: one time or a repeat, in English with am or pm, " +
      'such as "in 20 minutes", "friday 5pm" or "every other monday 9am until March 3". replaces: the ID of one to change.',
    input: INPUTS.remind,
    async run({ replaces, ...input }, turn) {
      if (input.channelId && replaces) throw new UserError("To move one to a channel, remove it and add another.");
      if (input.channelId) return await propose("reminder", input, turn);
      const definition = await parse("reminder", { ...input, content: withLink(input.content, turn) });
      turn.bot.signal.throwIfAborted();
      // A request that is run again after a crash finds the reminder that it set before.
      const source = `${turn.request.id} ${input.when} ${input.content}`;
      const origin = { source, exposure: turn.exposure.record() };
      const reminder = schedules.reminders().find((one) => one.source === source) ??
        context.store.transaction(() => setReminder({ ...definition, ...origin }, replaces));
      await context.messenger.notifications.deliver(`${reminder.id} added`);
      return {
        text: `Set: ${schedules.lineOf(reminder)}\nThe owner has been told, so answer NO_REPLY unless there is more.`,
      };
    },
  });

  function setReminder(
    definition: ScheduleDefinition & { kind: "reminder" } & ScheduleOrigin,
    replaces?: string,
  ): Reminder {
    const inDirect = schedules.reminders().filter(({ destination }) => !destination);
    const old = replaces ? findById(inDirect, replaces, "reminder") : undefined;
    // One that has ended, or is being delivered, needs no taking back.
    const replaced = old?.nextRunAt && !old.pendingDelivery ? schedules.remove(old.id) : undefined;
    const added = schedules.add({ ...definition, replaced: replaced && { ...replaced, replaced: undefined } });
    const { text, buttons } = confirmations.of(added);
    const isFixedText = [added, replaced ?? added].every(({ exposure }) => exposure?.hasReadOthers === false);
    context.messenger.notifications.add(`${added.id} added`, { text, buttons, isFixedText });
    return added;
  }

  return [
    remind,
    defineModelTool({
      ...WRITING_TOOL,
      name: "nova_prepare_schedule",
      description: "Propose a prompt that you will run at set times, with your reading tools. Its answer goes to " +
        "this DM, or to channelId. Write the prompt as the owner's request, to be understood alone.",
      input: INPUTS.prompt,
      run: ({ prompt, ...input }, turn) => propose("prompt", { ...input, content: prompt }, turn),
    }),
    defineModelTool({
      ...WRITING_TOOL,
      name: "nova_prepare_alert",
      description: "Propose an alert in this DM: on new Discord messages (channelIds alone means any message there), " +
        "or on a read-only app tool's result. It ends at its first match unless repeat is set. when: how often to check.",
      input: INPUTS.alert,
      run: (input, turn) => propose("alert", input, turn),
    }),
    defineModelTool({
      ...WRITING_TOOL,
      name: "nova_prepare_digest",
      description: "Propose a recurring summary, in this DM, of a server's new messages: all, or those that match.",
      input: INPUTS.digest,
      run: (input, turn) => propose("digest", input, turn),
    }),
    defineModelTool({
      name: "nova_list_schedules",
      description: "List the owner's reminders, scheduled prompts, alerts and digests.",
      input: INPUTS.list,
      effect: "reads",
      recordsExposure: true,
      isOffered: ({ guildId }) => !guildId,
      step: () => "Looked up your schedules",
      run(_, { exposure }) {
        const all = inListOrder(schedules.listed());
        for (const one of all) exposure.inherit(one.exposure ?? { sources: [], hasReadOthers: true });
        return { schedules: all.map((one) => schedules.lineOf(one)) };
      },
    }),
    defineModelTool({
      ...WRITING_TOOL,
      name: "nova_prepare_removal",
      description: "Propose removing one of those.",
      input: INPUTS.removal,
      async run({ id }, { request }) {
        const schedule = findById(schedules.all(), id, "schedules");
        const summary = `Remove \`${shortId(schedule)}\`, the ${describeSchedule(schedule)}.`;
        const draft = { kind: "unschedule", payload: { id: schedule.id }, summary, requestId: request.id };
        return proposalResult(await context.approvals.propose(draft));
      },
    }),
  ];
}

/** "Remind me about this", as a reply, links the message that it replies to. */
function withLink(text: string, { request, words }: ToolContext): string {
  const parent = /\b(this|that)\b/i.test(words) ? parentsOf(messagesOf(request)).at(-1) : undefined;
  return parent && !text.includes(parent.id) ? `${text}\n${linkOf(parent)}` : text;
}
