import * as z from "zod";
import { toldToModel } from "../../core/approvals/approvals.ts";
import { findById, shortId } from "../../api/operation.ts";
import { type Action, defineAction, type Venue } from "../../core/chat/conversation_tools.ts";
import type { Feature } from "../../api/feature.ts";
import type { Parts } from "../../core/runtime/parts.ts";
import { scheduleCommand } from "./commands.ts";
import { define } from "./define.ts";
import { PAYLOADS } from "./payloads.ts";
import type { Kind } from "./schedule.ts";
import { Schedules, type Shown } from "./schedules.ts";
import { describe } from "./wording.ts";

/** How often old schedules are deleted, and those that ran under a wrong clock are put right. */
const TIDY_EVERY_MS = 60_000;
const KINDS: Kind[] = ["reminder", "alert", "digest"];
const PURPOSES: Record<Kind, string> = {
  reminder:
    "Propose a reminder in this DM. runAt is its first time, local, such as 2027-03-04T09:00. To repeat at that " +
    "time of day give weekdays, intervalMonths, or whole days in intervalMinutes.",
  alert: "Propose an alert in this DM: on new Discord messages (channelIds alone means any message there), or on a " +
    "read-only app tool's result. It ends at its first match unless repeat is set.",
  digest: "Propose a recurring summary, in this DM, of new Discord messages. Times are as for a reminder.",
};

const isOffered = ({ isDirect }: Venue): boolean => isDirect;

/** Reminders, alerts and digests. */
export function schedulesFeature(parts: Parts): Feature {
  const schedules = new Schedules(parts);
  const commands = KINDS.map((kind) => scheduleCommand(kind, schedules));
  if (!parts.nova.plan.configuration.settings.reminders) return { commands };
  return {
    commands,
    actions: [
      ...KINDS.map((kind) => prepare(kind, schedules, parts)),
      list(schedules),
      prepareRemoval(schedules, parts),
    ],
    deeds: {
      schedule: (shown: Shown) => `Added ${schedules.lineOf(schedules.addApproved(shown))}`,
      unschedule: ({ id }: { id: string }) => `Removed the ${describe(schedules.remove(id))}.`,
    },
    start: () => parts.nova.clock.every(TIDY_EVERY_MS, () => schedules.scheduler.wake()),
    wake: () => schedules.scheduler.wake(),
  };
}

function prepare(kind: Kind, schedules: Schedules, { nova }: Parts): Action {
  return defineAction<z.ZodObject>({
    name: `nova_prepare_${kind}`,
    description: PURPOSES[kind],
    input: PAYLOADS[kind],
    limit: 5,
    isOffered,
    run: async (input, { request }) =>
      toldToModel(await schedules.propose(await define(kind, input, nova), request.id)),
  });
}

function list(schedules: Schedules): Action {
  return defineAction({
    name: "nova_list_schedules",
    description: "List the owner's reminders, alerts and digests.",
    input: z.strictObject({}),
    limit: Infinity,
    isOffered,
    step: () => "Looked up your schedules",
    run: () => ({ text: JSON.stringify({ schedules: schedules.all().map((one) => schedules.lineOf(one)) }) }),
  });
}

function prepareRemoval(schedules: Schedules, { approvals }: Parts): Action {
  return defineAction({
    name: "nova_prepare_removal",
    description: "Propose removing a reminder, alert or digest.",
    input: z.strictObject({ id: z.string().trim().toLowerCase().max(40) }),
    limit: 5,
    isOffered,
    async run({ id }, { request }) {
      const schedule = findById(schedules.all(), id, "reminder");
      const summary = `Remove \`${shortId(schedule)}\`, the ${describe(schedule)}.`;
      const payload = { id: schedule.id };
      return toldToModel(await approvals.propose({ kind: "unschedule", payload, summary, requestId: request.id }));
    },
  });
}
