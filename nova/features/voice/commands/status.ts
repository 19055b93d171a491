import type { StatusRow } from "../../../../host/listener/scope.ts";
import type { Command, CommandCall } from "../../../api/command.ts";
import type { Feature } from "../../../api/feature.ts";
import { plainText } from "../../../api/plain_text.ts";
import { timestampTag } from "../../../api/timestamp_tag.ts";
import { asText } from "../../../api/views/text.ts";
import { capitalised } from "../../../api/wording.ts";
import type { Calls } from "../calls/calls.ts";
import {
  agoFrom,
  type CallReport,
  type CallsReport,
  describeConnection,
  describePerson,
  reportCalls,
} from "../calls/report.ts";
import type { VoiceContext } from "../settings/context.ts";

const MAX_PEOPLE_SHOWN = 25;
const sayTime = (at: number): string => timestampTag(at, "R");

interface CallStatus {
  command: Command;
  reports: Pick<Feature, "addsToReply" | "statusRows">;
}

/** Says whom Nova has heard and when: in `/voice status`, `nova status`, `nova voice` and `discord-nova status`. */
export function callStatus(context: VoiceContext, calls: Calls): CallStatus {
  const replyTo = (call: CommandCall, whenIdle: string): { text: string; data: { calls: CallReport[] } } => {
    const report = visibleTo(call, reportCalls(context, calls, call.isPublic ? call.guildId : undefined));
    return { text: describeCalls(report).join("\n") || whenIdle, data: { calls: report.calls } };
  };
  const idle = context.settings.missing.length > 0
    ? "I cannot join calls until I have a transcriber."
    : "Calls are on. Join a voice channel, and use `/voicejoin`.";
  return {
    command: {
      name: "voice status",
      description: "Show whether I hear you in this call",
      surfaces: ["slash"],
      level: "anyone",
      isForEveryone: true,
      anywhere: true,
      run: (call) => replyTo(call, call.actor.kind === "owner" ? idle : "I am not in a call with you."),
    },
    reports: {
      addsToReply: { status: (call) => replyTo(call, ""), voice: (call) => replyTo(call, call.isPublic ? "" : idle) },
      statusRows: () => rowsOf(reportCalls(context, calls), context.clock.now()),
    },
  };
}

/** Only the owner, in private, sees all. Anyone else sees their own line, and a call's text chat sees who was heard. */
function visibleTo({ actor, isPublic, channelId }: CommandCall, report: CallsReport): CallsReport {
  if (actor.kind === "owner" && !isPublic) return report;
  const calls = report.calls.flatMap((call): CallReport[] => {
    const people = isPublic
      ? call.people.map((person) => ({ ...person, hasOptedOut: false }))
      : call.people.filter(({ id }) => id === actor.id);
    const transcriberFailure = call.transcriberFailure && "the transcriber failed";
    return (isPublic ? call.channelId === channelId : people.length > 0)
      ? [{ ...call, people, transcriberFailure }]
      : [];
  });
  return { calls, stayingOutOf: [], failedCalls: [] };
}

function describeCalls({ calls, stayingOutOf, failedCalls }: CallsReport): string[] {
  return [
    ...calls.flatMap((call) => [
      `${call.state === "listening" ? "Listening in" : capitalised(call.state)} <#${call.channelId}>. ` +
      `The call began ${sayTime(call.since)}.`,
      ...call.limitations,
      ...call.people.slice(0, MAX_PEOPLE_SHOWN).map((one) =>
        `- ${plainText(one.name)}: ${describePerson(one, sayTime)}`
      ),
      ...call.people.length > MAX_PEOPLE_SHOWN ? [`- and ${call.people.length - MAX_PEOPLE_SHOWN} more`] : [],
      ...describeConnection(call, sayTime).map((sentence) => `-# ${sentence}`),
    ]),
    ...failedCalls.map(({ channelId, at, why }) => `I could not be in <#${channelId}> ${sayTime(at)}. ${why}`),
    ...stayingOutOf.map(({ guildId, since }) =>
      `I was sent away from the calls of server ${guildId} ${sayTime(since)}, and stay out until \`/voicejoin\`.`
    ),
  ];
}

function rowsOf({ calls, stayingOutOf, failedCalls }: CallsReport, now: number): StatusRow[] {
  const ago = agoFrom(now);
  const callRow = (text: string): StatusRow => ({ label: "Call", text });
  return [
    ...calls.flatMap((call) => [
      callRow(`#${call.channelName}: ${call.state}, began ${ago(call.since)}`),
      ...[...call.limitations, ...describeConnection(call, ago)].map((text) => ({ label: "", text })),
      ...call.people.map((person) => ({ label: "", text: `${person.name}: ${describePerson(person, ago)}` })),
    ]),
    ...failedCalls.map(({ channelId, at, why }) => callRow(`channel ${channelId} failed ${ago(at)}. ${asText(why)}`)),
    ...stayingOutOf.map(({ guildId, since }) => callRow(`staying out of server ${guildId}, sent away ${ago(since)}`)),
  ];
}
