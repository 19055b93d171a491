import { withoutToolHints } from "../../../../gateway/protocol/errors.ts";
import { UserError } from "../../../../host/user_error.ts";
import { UncertainOutcome } from "../../../api/approvals.ts";
import type { Button } from "../../../api/messenger.ts";
import { plainText } from "../../../api/plain_text.ts";
import type { JobRecord } from "./job_store.ts";

/** The command that a job's buttons run. */
export const JOB_COMMAND = "making";

export type JobAction = "start" | "cancel" | "stop" | "retry";

/** A model's or a person's words, as a quotation on a line of its own. */
export function quoted(text: string, length = 1500): string {
  return `\n> ${plainText(text, length)}${[...text].length > length ? "…" : ""}`;
}

export function buttonFor(label: string, action: JobAction, { id }: JobRecord): Button {
  return { label, command: JOB_COMMAND, value: `${action} ${id}` };
}

/** In a server, a message about a job starts with its person. */
export function addressed({ actor, audience }: JobRecord, text: string): string {
  return audience.guildId ? `<@${actor.id}> ${text}` : text;
}

export function failureText(noun: string, error: unknown): string {
  if (error instanceof UncertainOutcome) {
    return `I did not get the ${noun}. ${error.message} It may have been charged for, so I have not asked again. ` +
      "Retry does, and keeps what was finished.";
  }
  const why = error instanceof UserError ? withoutToolHints(error.message) : "Nova's log says what went wrong.";
  return `I could not make the ${noun}. ${why}`;
}
