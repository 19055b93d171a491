import { UserError } from "../../../host/user_error.ts";
import { proposalView } from "../../api/approvals.ts";
import { assertDirect, type Command, type CommandCall, type Reply, USUAL_SURFACES } from "../../api/command.ts";
import { findById, readOperation, shortId } from "../../api/operation.ts";
import { TYPED_ARGUMENT } from "./manifest.ts";
import { inOptionNames, OPTIONS, payloadFrom } from "./options.ts";
import { parseChanges, parseDefinition } from "./parse_definition.ts";
import type { Schedule, ScheduleKind } from "./schedule.ts";
import type { Schedules } from "./schedules.ts";

/** How long `run` waits for a result. A digest may take minutes, which is longer than an MCP client waits. */
const RUN_WAIT_MS = 20_000;
const OPERATIONS = ["list", "add", "status", "update", "pause", "resume", "run", "remove", "resolve", "stop"] as const;

const DESCRIPTIONS: Record<ScheduleKind, string> = {
  reminder: "Add, list or change reminders",
  alert: "Add, list or change alerts on new messages or an app",
  digest: "Add, list or change summaries of what is new",
};

/** The command that lists and changes the schedules of one kind. */
export function scheduleCommand(kind: ScheduleKind, schedules: Schedules): Command {
  const suggest = () =>
    schedules.all(kind).map((one) => ({
      name: `${shortId(one)} ${"content" in one ? one.content : one.query || "messages"}`,
      value: one.id,
    }));
  return {
    name: kind,
    alias: `${kind}s`,
    description: DESCRIPTIONS[kind],
    surfaces: USUAL_SURFACES,
    usage: `nova ${kind} [add <json>|run|pause|resume|remove <id>]`,
    anywhere: true,
    argument: { name: "operation", looksLike: TYPED_ARGUMENT, isFreeText: true },
    options: [
      ...OPTIONS[kind],
      { name: "operation", description: "By default, add what is given, or else list", choices: [...OPERATIONS] },
      { name: "id", description: `The ${kind} to change`, suggest },
      { name: "configuration", description: "JSON, in place of the other options" },
    ],
    run(call) {
      if (kind !== "digest" || call.isPublic) assertDirect(call);
      if (!schedules.scheduler.scope) {
        throw new UserError("That needs me to listen to your DMs: `discord-nova listen --dms`.");
      }
      return runOperation(kind, call, schedules).catch((error) => {
        const isByOptions = ["when", "until", "every", "zone"].some((name) => call.fields[name]);
        throw isByOptions && error instanceof UserError ? new UserError(inOptionNames(error.message)) : error;
      });
    },
  };
}

async function runOperation(kind: ScheduleKind, call: CommandCall, schedules: Schedules): Promise<Reply> {
  const { operation: asked, id: written, configuration } = readOperation(call, [...OPERATIONS]);
  const [id, verdict] = written?.split(/\s+/) ?? [];
  const takesPayload = !asked || asked === "add" || asked === "update";
  const fromOptions = takesPayload ? payloadFrom(kind, call, !id) : undefined;
  if (configuration && fromOptions) throw new UserError("Give either `configuration` or the other options.");
  const payload = configuration ?? fromOptions;
  const operation = asked ?? (payload ? id ? "update" : "add" : "list");
  const reply = (lead: string, schedule: Schedule): Reply => ({
    text: lead + schedules.lineOf(schedule),
    data: schedules.dataOf(schedule),
  });

  if (operation === "add") {
    if (!payload) throw new UserError(`Say what to add: ask me in your own words, or use \`/nova ${kind}\`.`);
    const guildId = call.fields.guild ?? call.guildId;
    const definition = await parseDefinition(kind, kind === "digest" ? { guildId, ...payload } : payload, call.context);
    // An MCP client's app alert needs approval, since whether it fires would reveal what is in the owner's apps.
    if (call.byTool && definition.kind === "alert" && definition.condition.type === "app") {
      const proposal = await schedules.propose(definition, "");
      return { text: "The owner has been asked to approve that.", data: { approval: proposalView(proposal) } };
    }
    return reply("Added ", schedules.add(definition));
  }
  if (!id && (operation === "list" || operation === "status")) {
    const all = schedules.all(kind);
    return {
      text: all.map((one) => `- ${schedules.lineOf(one)}`).join("\n") || `You have no ${kind}s.`,
      data: { schedules: all.map((one) => schedules.dataOf(one)) },
    };
  }

  const schedule = findById(schedules.all(kind), id, kind);
  switch (operation) {
    case "list":
    case "status":
      return reply("", schedule);
    case "update":
      return reply("Changed ", schedules.update(schedule.id, await parseChanges(schedule, payload ?? {})));
    case "pause":
    case "resume":
      return reply("", schedules.update(schedule.id, { paused: operation === "pause" }));
    case "remove":
    case "stop":
      return {
        text: `Removed \`${shortId(schedule)}\`.`,
        data: { id: schedules.remove(schedule.id).id, removed: true },
      };
    case "resolve": {
      const delivered = configuration?.delivered ?? call.fields.delivered ??
        { delivered: true, lost: false }[verdict ?? ""];
      if (typeof delivered === "boolean") return reply("Noted. ", schedules.resolve(schedule.id, delivered));
      throw new UserError(`Write \`nova ${kind} resolve ${shortId(schedule)} delivered\`, or the same with \`lost\`.`);
    }
    case "run": {
      const running = schedules.scheduler.runNow(schedule);
      const hadNews = await Promise.race([running, call.context.clock.sleep(RUN_WAIT_MS).then(() => undefined)]);
      if (hadNews === undefined) {
        const text = `⚠️ That run of \`${shortId(schedule)}\` failed.`;
        running.catch(() => call.context.messenger.notifications.add(crypto.randomUUID(), { text }));
      }
      const text = hadNews === undefined ? "It is running." : hadNews ? "Sent to your DM." : "There is nothing new.";
      return { text, data: { id: schedule.id, hadNews }, isToldAnyway: hadNews };
    }
  }
}
