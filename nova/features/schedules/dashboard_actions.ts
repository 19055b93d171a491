// The forms that add and change schedules. They also work while the DM is not listened to, and then say so.
import { withoutToolHints } from "../../../gateway/protocol/errors.ts";
import { wallClock } from "../../../gateway/time/time.ts";
import { UserError } from "../../../host/user_error.ts";
import type { FeatureContext } from "../../api/context.ts";
import { conflictsIn, type FormAction, type FormFields, type FormResult } from "../../api/dashboard.ts";
import { asOwnersText } from "../../api/views/owner_text.ts";
import { asText, localTime } from "../../api/views/text.ts";
import { capitalised } from "../../api/wording.ts";
import { describeSchedule } from "./definition/describe.ts";
import { resolveDestination } from "./definition/destination.ts";
import { parseChanges, parseDefinition } from "./definition/parse_definition.ts";
import { OWN_WORDS, type Schedule } from "./definition/schedule.ts";
import type { Schedules } from "./running/schedules.ts";

export const MAX_CONTENT_LENGTH = 1500;
/** By a payload's key, the form's field and what an error calls it. */
const FIELDS = { runAt: ["when", "That time"], content: ["content", "The text"], every: ["every", "That repeat"] };

/** What a schedule's form starts with. Its time is in the schedule's own zone, in which a new one is read. */
export function editableOf(schedule: Schedule): { content?: string; when: string } {
  const next = schedule.nextRunAt === null ? undefined : wallClock(schedule.nextRunAt, schedule.timeZone);
  return {
    content: "content" in schedule ? schedule.content : undefined,
    when: next ? `${next.date} ${next.time}` : "",
  };
}

export function scheduleActions(schedules: Schedules): FormAction[] {
  /** Says what is stored now, and whether that will run. */
  async function confirm(context: FeatureContext, lead: string, schedule: Schedule): Promise<FormResult> {
    const { paused, nextRunAt } = schedule;
    const { timeZone } = context.host;
    const next = nextRunAt === null
      ? "It has ended."
      : paused
      ? "It is paused."
      : `It is due on ${localTime(nextRunAt, timeZone)} (${timeZone})${
        schedules.scheduler.scope ? "." : ", but will not run until Nova listens to your direct messages."
      }`;
    return { ok: true, text: `${lead} the ${await asOwnersText(context, describeSchedule(schedule))}. ${next}` };
  }

  async function add(
    context: FeatureContext,
    { kind = "reminder", content, when, channel }: FormFields,
  ): Promise<FormResult> {
    if (kind !== "reminder" && kind !== "prompt") return refusal("kind", "It is reminder or prompt.");
    if (!content?.trim()) return refusal("content", "This is needed.");
    if (!when?.trim()) return refusal("when", "This is needed.");
    const destination = channel?.trim()
      ? await resolveDestination(context, channel.trim()).catch((error) =>
        error instanceof UserError ? error : Promise.reject(error)
      )
      : undefined;
    if (destination instanceof UserError) return refusal("channel", withoutToolHints(destination.message));
    const definition = await parseDefinition(kind, { content, runAt: when }, context);
    return confirm(context, "Added", schedules.add({ ...definition, destination, exposure: OWN_WORDS }));
  }

  async function edit(context: FeatureContext, schedule: Schedule, form: FormFields): Promise<FormResult> {
    const { content, when, every = "" } = form;
    if (content !== undefined && !content.trim()) return refusal("content", "Write it, or remove the schedule.");
    const repeat = /^(never|once)$/i.test(every.trim()) ? { intervalMinutes: null } : every.trim() && { every };
    const written = { ...content !== undefined && { content }, ...when?.trim() && { runAt: when }, ...repeat };
    if (Object.keys(written).length === 0) return { ok: true, text: "Nothing was changed." };
    const changes = await parseChanges(schedule, written);
    const changed = schedules.update(schedule.id, "content" in changes ? { ...changes, exposure: OWN_WORDS } : changes);
    return await confirm(context, "Saved", changed);
  }

  return [{ path: "/schedules", run: (form, { context }) => add(context, form).catch(besideField) }, {
    path: "/schedules/:id",
    async run(form, { context, params, loaded }) {
      const schedule = schedules.all().find(({ id }) => id === params.id);
      if (!schedule) throw new UserError("That schedule has been removed.");
      const { id } = schedule;
      const { operation = "update" } = form;
      switch (operation) {
        case "pause":
        case "resume":
          return await confirm(
            context,
            capitalised(`${operation}d`),
            schedules.update(id, { paused: operation === "pause" }),
          );
        case "delivered":
        case "lost":
          return await confirm(
            context,
            `Noted as ${operation}: the last notice of`,
            schedules.resolve(id, operation === "delivered"),
          );
        case "remove":
          return {
            ok: true,
            text: `Removed the ${await asOwnersText(context, describeSchedule(schedules.remove(id)))}.`,
          };
        case "update": {
          const conflict = conflictsIn(form, loaded, editableOf(schedule));
          if (conflict) return { ok: false, text: "That was changed meanwhile, so nothing was saved.", conflict };
          return await edit(context, schedule, form).catch(besideField);
        }
        default:
          throw new UserError("The operation is update, pause, resume, remove, delivered or lost.");
      }
    },
  }];
}

const refusal = (field: string, why: string): FormResult => ({ ok: false, text: "", errors: { [field]: why } });

/** Puts an error about the JSON payload beside the field that it is about, in the form's words. */
function besideField(error: unknown): FormResult {
  if (!(error instanceof UserError)) throw error;
  const message = asText(error.message.replace(/^That \w+ is not right[:.]\s*/, ""));
  const [key, [field = "", name = ""] = []] = Object.entries(FIELDS).find(([key]) => message.startsWith(key)) ?? [];
  if (key) return refusal(field, message.replace(key, name));
  return { ok: false, text: message.replaceAll("runAt", "a time") };
}
