import { withoutToolHints } from "../../../../gateway/protocol/errors.ts";
import { UserError } from "../../../../host/user_error.ts";
import { proposalView } from "../../../api/approvals.ts";
import type { CommandCall, Reply } from "../../../api/command.ts";
import { findById, readOperation, shortId } from "../../../api/operation.ts";
import { hasWord } from "../../../api/owner_words.ts";
import { describeRuns, describeSchedule } from "../definition/describe.ts";
import { parseChanges, parseDefinition } from "../definition/parse_definition.ts";
import {
  commandOf,
  destinationOf,
  OWN_WORDS,
  type Schedule,
  type ScheduleDefinition,
  type ScheduleKind,
} from "../definition/schedule.ts";
import type { Schedules } from "../running/schedules.ts";
import { listReply } from "./listing.ts";
import { payloadFrom } from "./options.ts";

/** How long `run` waits for a result. A digest may take minutes, which is longer than an MCP client waits. */
const RUN_WAIT_MS = 20_000;
const MATCHES_SHOWN = 5;
export const OPERATIONS = [
  "list",
  "add",
  "status",
  "update",
  "pause",
  "resume",
  "run",
  "remove",
  "resolve",
  "stop",
] as const;

/** Lists, adds or changes schedules. The command for prompts also reaches those of every other kind. */
export async function runOperation(kind: ScheduleKind, call: CommandCall, schedules: Schedules): Promise<Reply> {
  const { operation: asked, id: written, configuration } = readOperation(call, [...OPERATIONS]);
  const [id, verdict] = written?.split(/\s+/) ?? [];
  const takesPayload = !asked || asked === "add" || asked === "update";
  const fromOptions = takesPayload && kind !== "prompt" ? payloadFrom(kind, call, !id) : undefined;
  if (configuration && fromOptions) throw new UserError("Give either `configuration` or the other options.");
  const payload = (call.byTool && configuration ? on24HourClock(configuration) : configuration) ?? fromOptions;
  const [command, listedKind] = [commandOf(kind), kind === "prompt" ? undefined : kind];
  const exposure = call.byTool ? undefined : OWN_WORDS;
  const operation = asked ?? (payload ? id ? "update" : "add" : "list");
  const reply = (lead: string, schedule: Schedule): Reply => ({
    text: lead + schedules.lineOf(schedule),
    data: schedules.dataOf(schedule),
  });

  if (operation === "add") {
    if (!payload) {
      throw new UserError(
        `Say what to add: ask me in your own words, or use \`${kind === "prompt" ? "/schedule" : `/nova ${kind}`}\`.`,
      );
    }
    const guildId = call.fields.guild ?? call.guildId;
    const definition = await parseDefinition(kind, kind === "digest" ? { guildId, ...payload } : payload, call.context);
    // An MCP client's app alert needs approval, since whether it fires would reveal what is in the owner's apps.
    const readsApp = definition.kind === "alert" && definition.condition.type === "app";
    if (call.byTool && (readsApp || actsForOwner(definition))) return proposalReply(definition, schedules);
    return reply("Added ", schedules.add({ ...definition, exposure }));
  }
  if ((!id || /^[1-9]\d{0,2}$/.test(id)) && (operation === "list" || operation === "status")) {
    const all = schedules.listed(listedKind);
    // A reminder that has been delivered needs no more attention, and there may be many.
    const shown = all.filter((one) => one.kind !== "reminder" || one.nextRunAt !== null || one.pendingDelivery);
    const page = listReply(shown, Number(id ?? 1), command, (one) => schedules.lineOf(one));
    return { ...page, data: { schedules: all.map((one) => schedules.dataOf(one)) } };
  }

  const schedule = (!call.byTool && findByWord(schedules.listed(listedKind), id)) ||
    findById(schedules.all(listedKind), id, command);
  if (call.byTool && actsForOwner(schedule) && ["update", "resume", "run", "resolve"].includes(operation)) {
    throw new UserError(`Only the owner can ${operation === "update" ? "change" : operation} that one, in Discord.`);
  }
  switch (operation) {
    case "list":
    case "status":
      return { ...reply("", schedule), text: schedules.lineOf(schedule) + describeRuns(schedule) };
    case "update": {
      const changes = await parseChanges(schedule, payload ?? {});
      return reply(
        "Changed ",
        schedules.update(schedule.id, "content" in changes ? { ...changes, exposure } : changes),
      );
    }
    case "pause":
    case "resume":
      return reply("", schedules.update(schedule.id, { paused: operation === "pause" }));
    case "remove":
    case "stop":
      return {
        text: `Removed \`${shortId(schedule)}\`, the ${describeSchedule(schedule)}.`,
        data: { id: schedules.remove(schedule.id).id, removed: true },
      };
    case "resolve": {
      const delivered = configuration?.delivered ?? call.fields.delivered ??
        { delivered: true, lost: false }[verdict ?? ""];
      if (typeof delivered === "boolean") return reply("Noted. ", schedules.resolve(schedule.id, delivered));
      throw new UserError(
        `Write \`nova ${command} resolve ${shortId(schedule)} delivered\`, or the same with \`lost\`.`,
      );
    }
    case "run":
      return runNow(schedule, call, schedules);
  }
}

/** The one waiting schedule whose text has a word, as "milk" in `nova reminder remove milk`. An ID comes first. */
function findByWord(all: Schedule[], word: string | undefined): Schedule | undefined {
  if (!word || /\d/.test(word) || all.some(({ id }) => id.startsWith(word))) return undefined;
  const found = all.filter((one) =>
    one.nextRunAt !== null && hasWord("content" in one ? one.content : one.query, word)
  );
  if (found.length < 2) return found[0];
  const lines = found.slice(0, MATCHES_SHOWN).map((one) => `- \`${shortId(one)}\` ${describeSchedule(one)}`);
  throw new UserError([`${found.length} have that word. Give the ID of one:`, ...lines].join("\n"));
}

/** A program's bare "5:30" is on a 24-hour clock, though a person's is more likely the afternoon. */
function on24HourClock(configuration: Record<string, unknown>): Record<string, unknown> {
  const padded = ["runAt", "expiresAt"].flatMap((key) => {
    const written = configuration[key];
    const isBare = typeof written === "string" && !/night|noon|eve(ning)?\b/i.test(written);
    return isBare ? [[key, written.replace(/(?<=^| )(?<!\bat )\d:\d\d(?=$| (?![ap]\.?m\b))/i, "0$&")]] : [];
  });
  return { ...configuration, ...Object.fromEntries(padded) };
}

async function runNow(schedule: Schedule, { context, byTool }: CommandCall, schedules: Schedules): Promise<Reply> {
  const running = schedules.scheduler.runNow(schedule);
  const hadNews = await Promise.race([running, context.clock.sleep(RUN_WAIT_MS).then(() => undefined)]);
  const data = { id: schedule.id, hadNews };
  if (hadNews === undefined) {
    const tell = (text: string): void => {
      if (!context.signal.aborted) context.messenger.notifications.add(crypto.randomUUID(), { text });
    };
    const subject = `That run of \`${shortId(schedule)}\``;
    running.then(
      (hadNews) => hadNews || byTool || tell(`${subject} ended with nothing to send.`),
      (error) => tell(`⚠️ ${subject} failed. ${error instanceof UserError ? withoutToolHints(error.message) : ""}`),
    );
    return { text: "It is running.", data };
  }
  if (!hadNews) return { text: "There is nothing new.", data };
  const { channelId } = destinationOf(schedule) ?? {};
  return {
    text: channelId ? `It is on its way to <#${channelId}>.` : "Sent to your DM.",
    data,
    isToldAnyway: !channelId,
  };
}

export async function proposalReply(definition: ScheduleDefinition, schedules: Schedules): Promise<Reply> {
  const proposal = await schedules.propose(definition, "");
  return { text: "The owner has been asked to approve that.", data: { approval: proposalView(proposal) } };
}

/** Whether a schedule runs or speaks in the owner's name, so that an MCP client must not word, time or start it. */
function actsForOwner(definition: ScheduleDefinition): boolean {
  return definition.kind === "prompt" || destinationOf(definition) !== undefined;
}
