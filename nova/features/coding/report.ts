import { shorten } from "../../../mcp/results/size.ts";
import type { Button } from "../../core/messaging/buttons.ts";
import type { Letter } from "../../core/messaging/notification_queue.ts";
import { MARKS } from "../../core/output/progress.ts";
import { plain } from "../../core/chat/step_words.ts";

/** About three messages. */
const MAX_CHAT_LENGTH = 5500;
const OPENING_LENGTH = 1000;
const FILES_SHOWN = 15;
const LONG_TURN_MS = 2 * 60_000;

/** How a turn ended. */
export interface Report {
  channelId?: string;
  heading?: string;
  text: string;
  isAnswer: boolean;
  previewId?: string;
  buttons?: Button[];
  changed?: string[];
  /** What the owner should know besides. */
  remarks?: string[];
  tookMs?: number;
}

/** The answer, in the preview's place, and then a new message if there is more to tell: an edit pings nobody. */
export function letterOf(report: Report, ownerId: string): Letter {
  const { channelId, heading, text, isAnswer, previewId, buttons, changed = [], remarks = [], tookMs = 0 } = report;
  const isVeryLong = text.length > MAX_CHAT_LENGTH;
  const pings = tookMs >= LONG_TURN_MS;
  const more = changed.length - FILES_SHOWN;
  const closing = [
    pings && `<@${ownerId}> ${isAnswer ? "Done" : "It ended"} after ${Math.round(tookMs / 60_000)} min.`,
    isVeryLong && "The whole answer is in this file.",
    changed.length > 0 &&
    `Changed: ${changed.slice(0, FILES_SHOWN).map((path) => plain(path, 100)).join(", ")}${
      more > 0 ? `, and ${more} more` : ""
    }`,
    ...remarks,
  ].filter(Boolean).join("\n");
  return {
    channelId,
    text: [heading, isVeryLong ? shorten(text, OPENING_LENGTH) : text].filter(Boolean).join("\n"),
    replaces: previewId,
    reaction: isAnswer ? MARKS.done : undefined,
    buttons,
    next: closing ? { text: closing, pings, file: isVeryLong ? { name: "answer.md", text } : undefined } : undefined,
  };
}
