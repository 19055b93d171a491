import type { Button } from "../../../api/messenger.ts";
import { plainText } from "../../../api/plain_text.ts";
import { listSome } from "../../../api/wording.ts";
import { decodePath, type RawPath } from "../checkout/git.ts";

const NAMES_SHOWN = 8;
const LINES_SHOWN = 8;

export type LandingVerb = "undo" | "merge" | "push";

/** What a button of `code undo`, `code merge` or `code push` asks for. It is the command's value, as JSON. */
export interface LandingRequest {
  sessionId?: string;
  step?: "approve" | "cancel" | "resolve" | "unlock" | "rest";
  /** The fingerprint of what the owner was shown. */
  shown?: string;
  /** The message for the commit of what is uncommitted. */
  message?: string;
  /** The branch to merge into or to push, if it is not the usual one. */
  branch?: string;
  /** For a push, whether what is uncommitted stays out. */
  isCommitsOnly?: boolean;
  /** For `unlock`, the lock files, each with its time when it was found. */
  locks?: Record<string, number>;
  /** For `resolve`, what the agent is asked. */
  job?: string;
  checkpointId?: string;
  /** Whether the checkpoint's changes are to come back. */
  isRedo?: boolean;
}

export function landingButton(label: string, verb: LandingVerb, request: LandingRequest): Button {
  return { label, command: `code ${verb}`, value: JSON.stringify(request) };
}

/** A branch's name, a path or an address as inline code, which a backtick would end. */
export const asCode = (text: string): string => `\`${text.replace(/[`\p{Cc}\p{Cf}]/gu, "\uFFFD")}\``;

export const fileName = (path: RawPath): string => plainText(decodePath(path), 80);

export function fileNames(paths: RawPath[]): string {
  return listSome(paths.map(fileName), NAMES_SHOWN, ", and ");
}

/** Titled lists for a phone, each cut short. If any is, all of them come whole in a file. */
export function shortLists(lists: Record<string, string[]>): { text: string; file?: { name: string; text: string } } {
  const filled = Object.entries(lists).filter(([, lines]) => lines.length > 0);
  const text = filled.flatMap(([title, lines]) => [
    `**${title}**`,
    ...lines.slice(0, LINES_SHOWN).map((line) => `- ${plainText(line, 70)}`),
    ...lines.length > LINES_SHOWN ? [`- and ${lines.length - LINES_SHOWN} more, in the file`] : [],
  ]).join("\n");
  if (filled.every(([, lines]) => lines.length <= LINES_SHOWN)) return { text };
  const whole = filled.map(([title, lines]) => [title, ...lines, ""].join("\n")).join("\n");
  return { text, file: { name: "changes.txt", text: whole } };
}
