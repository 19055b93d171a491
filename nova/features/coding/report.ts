import { shorten } from "../../../mcp/results/size.ts";
import { type Button, type Notification, STATE_EMOJI } from "../../api/messenger.ts";
import { plainText } from "../../api/plain_text.ts";
import type { Session } from "./sessions.ts";

/** A longer answer, of more than about three messages, is sent as a file. */
const MAX_CHAT_LENGTH = 5500;
const OPENING_LENGTH = 1000;
const FILES_SHOWN = 15;
const LONG_TURN_MS = 2 * 60_000;

/** What the owner is told when a turn has ended. */
export interface TurnReport {
  channelId?: string;
  heading?: string;
  text: string;
  outcome: NonNullable<Session["outcome"]>;
  previewId?: string;
  buttons?: Button[];
  /** Whether it ended badly without anyone having stopped it. */
  isRetryable?: boolean;
  changed?: string[];
  /** Notes for the owner, such as which files were skipped. */
  remarks?: string[];
  tookMs?: number;
}

/** The answer replaces the preview. Anything more follows in a new message, since an edit pings nobody. */
export function notificationOf(report: TurnReport, ownerId: string): Notification {
  const { channelId, heading, text, outcome, previewId, buttons, changed = [], remarks = [], tookMs = 0 } = report;
  const isAnswer = outcome === "completed";
  const isVeryLong = text.length > MAX_CHAT_LENGTH;
  const pings = tookMs >= LONG_TURN_MS;
  const more = changed.length - FILES_SHOWN;
  const closing = [
    pings && `<@${ownerId}> ${isAnswer ? "Done" : "It ended"} after ${Math.round(tookMs / 60_000)} min.`,
    isVeryLong && "The whole answer is in this file.",
    changed.length > 0 &&
    `Changed: ${changed.slice(0, FILES_SHOWN).map((path) => plainText(path, 100)).join(", ")}${
      more > 0 ? `, and ${more} more` : ""
    }`,
    ...remarks,
  ].filter(Boolean).join("\n");
  return {
    channelId,
    text: [heading, isVeryLong ? shorten(text, OPENING_LENGTH) : text].filter(Boolean).join("\n"),
    replaces: previewId,
    reaction: isAnswer ? STATE_EMOJI.done : undefined,
    buttons,
    next: closing ? { text: closing, pings, file: isVeryLong ? { name: "answer.md", text } : undefined } : undefined,
  };
}
