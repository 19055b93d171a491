import * as z from "zod";
import { proposalResult } from "../../api/approvals.ts";
import type { FeatureContext } from "../../api/context.ts";
import type { ConversationInfo } from "../../api/conversations.ts";
import type { Feature } from "../../api/feature.ts";
import { findById, shortId } from "../../api/operation.ts";
import { OLD_DATA } from "../../api/services/old_data.ts";
import { defineModelTool, type ModelTool } from "../../api/tool.ts";
import { scheduleCommand } from "./commands.ts";
import { describeSchedule } from "./describe.ts";
import type { SchedulesSettings } from "./manifest.ts";
import { takeOldSchedules } from "./old_schedules.ts";
import { parseDefinition } from "./parse_definition.ts";
import { PAYLOADS } from "./payloads.ts";
import { KINDS, type ScheduleKind } from "./schedule.ts";
import { type ProposedDefinition, Schedules } from "./schedules.ts";

/** How often old schedules are deleted, and those that ran under a wrong clock are put right. */
const TIDY_EVERY_MS = 60_000;
const TOOL_DESCRIPTIONS: Record<ScheduleKind, string> = {
  reminder:
    "Propose a reminder in this DM. runAt is its first time, local, such as 2027-03-04T09:00. To repeat at that " +
    "time of day give weekdays, intervalMonths, or whole days in intervalMinutes.",
  alert: "Propose an alert in this DM: on new Discord messages (channelIds alone means any message there), or on a " +
    "read-only app tool's result. It ends at its first match unless repeat is set.",
  digest:
    "Propose a recurring summary, in this DM, of new Discord messages (guildId alone means all). Times are as for a reminder.",
};

const isOffered = ({ guildId }: ConversationInfo): boolean => !guildId;

/** Adds reminders, alerts and digests: a command for each, and the tools with which the model proposes them. */
export function open(context: FeatureContext<SchedulesSettings>): Feature {
  const schedules = new Schedules(context);
  const { scheduler } = schedules;
  context.services.provide(OLD_DATA, (reader) => takeOldSchedules(context, scheduler.records, reader));
  for (const event of ["connect", "scopesChange", "notificationDelivered", "deliveryResolved"] as const) {
    context.on(event, () => scheduler.runDue());
  }
  context.clock.every(TIDY_EVERY_MS, () => scheduler.runDue());
  return {
    commands: KINDS.map((kind) => scheduleCommand(kind, schedules)),
    tools: [
      ...KINDS.map((kind) => proposeTool(kind, schedules, context)),
      listTool(schedules),
      proposeRemovalTool(schedules, context),
    ],
    pages: () => import("./dashboard.tsx").then(({ dashboardContent }) => dashboardContent(schedules)),
    approvalHandlers: {
      schedule: (shown: ProposedDefinition) => `Added ${schedules.lineOf(schedules.addApproved(shown))}`,
      unschedule: ({ id }: { id: string }) => `Removed the ${describeSchedule(schedules.remove(id))}.`,
    },
  };
}

function proposeTool(kind: ScheduleKind, schedules: Schedules, context: FeatureContext): ModelTool {
  return defineModelTool<z.ZodObject>({
    name: `nova_prepare_${kind}`,
    description: TOOL_DESCRIPTIONS[kind],
    input: PAYLOADS[kind],
    effect: "adds",
    maxCallsPerTurn: 5,
    isOffered,
    run: async (input, { request }) =>
      proposalResult(await schedules.propose(await parseDefinition(kind, input, context), request.id)),
  });
}

function listTool(schedules: Schedules): ModelTool {
  return defineModelTool({
    name: "nova_list_schedules",
    description: "List the owner's reminders, alerts and digests.",
    input: z.strictObject({}),
    effect: "reads",
    isOffered,
    step: () => "Looked up your schedules",
    run: () => ({ text: JSON.stringify({ schedules: schedules.all().map((one) => schedules.lineOf(one)) }) }),
  });
}

function proposeRemovalTool(schedules: Schedules, { approvals }: FeatureContext): ModelTool {
  return defineModelTool({
    name: "nova_prepare_removal",
    description: "Propose removing a reminder, alert or digest.",
    input: z.strictObject({ id: z.string().trim().toLowerCase().max(40) }),
    effect: "adds",
    maxCallsPerTurn: 5,
    isOffered,
    async run({ id }, { request }) {
      const schedule = findById(schedules.all(), id, "reminder");
      const summary = `Remove \`${shortId(schedule)}\`, the ${describeSchedule(schedule)}.`;
      const payload = { id: schedule.id };
      return proposalResult(await approvals.propose({ kind: "unschedule", payload, summary, requestId: request.id }));
    },
  });
}
