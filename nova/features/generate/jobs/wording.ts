import { withoutToolHints } from "../../../../gateway/protocol/errors.ts";
import { UserError } from "../../../../host/user_error.ts";
import { UncertainOutcome } from "../../../api/approvals.ts";
import type { Button } from "../../../api/messenger.ts";
import { plainExcerpt } from "../../../api/plain_text.ts";
import type { JobRecord } from "./job_store.ts";

/** The command that a job's buttons run. */
export const JOB_COMMAND = "making";

/** Discord's limit. */
export const MAX_ALT_LENGTH = 1024;

export type JobAction = "start" | "cancel" | "stop" | "retry";

/** A model's or a person's words, as a quotation on a line of its own. */
export function quoted(text: string, length = 1500): string {
  return `\n> ${plainExcerpt(text, length)}`;
}

/** A text's first words, for a file's name. Undefined if none is in Latin letters. */
export function slugOf(text: string): string | undefined {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().match(/[a-z\d]{1,20}/g)?.slice(0, 6).join("-");
}

export function buttonFor(label: string, action: JobAction, { id }: JobRecord): Button {
  return { label, command: JOB_COMMAND, value: `${action} ${id}` };
}

/** In a server, a message about a job starts with its person. */
export function addressed({ actor, audience }: JobRecord, text: string): string {
  return audience.guildId ? `<@${actor.id}> ${text}` : text;
}

export function stoppedText(noun: string, wasSent: boolean): string {
  return `Stopped making the ${noun}.${wasSent ? " What the service had begun may still be charged for." : ""}`;
}

export function rejectedText(noun: string, { audience }: JobRecord): string {
  const next = audience.guildId ? "try my owner's DM instead" : "try again later";
  return `I made the ${noun}, but Discord did not take it. I have kept it, and will ${next}.`;
}

/** `steps` counts those that are finished, and the paid ones whose outcome is unknown. */
export function failureText(noun: string, error: unknown, steps: { finished: number; sent: number }): string {
  const isUnknown = error instanceof UncertainOutcome;
  return [
    isUnknown ? `I did not get the ${noun}.` : `I could not make the ${noun}.`,
    error instanceof UserError ? withoutToolHints(error.message) : "Nova's log says what went wrong.",
    (isUnknown || steps.sent > 0) && "It may have been charged for, so I have not asked again by myself.",
    steps.finished > 0 && "Retry keeps what was finished.",
  ].filter(Boolean).join(" ");
}
