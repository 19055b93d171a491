import type { ContextUsage, TokenUsage } from "../../../../agents/mod.ts";
import { shorten } from "../../../../mcp/results/size.ts";
import { type Button, type Notification, STATE_EMOJI } from "../../../api/messenger.ts";
import { plainText } from "../../../api/plain_text.ts";
import { joinLines, listSome } from "../../../api/wording.ts";
import type { Session } from "../sessions/sessions.ts";

/** A longer answer, of more than about three messages, is sent as a file. */
const MAX_CHAT_LENGTH = 5500;
const OPENING_LENGTH = 1000;
const FILES_SHOWN = 5;

/** What the owner is told when a turn has ended. */
export interface TurnReport {
  heading?: string;
  text: string;
  outcome: NonNullable<Session["outcome"]>;
  buttons?: Button[];
  /** Whether it ended badly without anyone having stopped it. */
  isRetryable?: boolean;
  changed?: string[];
  /** What Undo takes back. */
  checkpointId?: string;
  /** Whether the turn worked on a branch of its own, which can be merged. */
  hasWorktree?: boolean;
  /** Notes for the owner, such as which files were skipped. */
  remarks?: string[];
  tookMs?: number;
  usage?: TokenUsage;
  context?: ContextUsage;
}

/** Where a report goes, and whom it should reach. */
export interface Delivery {
  /** By default, the owner's DM. */
  channelId?: string;
  /** The request ID of the turn's preview, and its message if that is known. */
  preview?: { requestId: string; messageId?: string };
  /** In a server, a phone rings by default only for a mention. A DM needs none. */
  mentions?: string[];
}

/** A report is a new message, since an edit notifies nobody. Only that of a stopped turn, which is no news, is an edit. */
export function notificationOf(report: TurnReport, { channelId, preview, mentions = [] }: Delivery = {}): Notification {
  const { heading, text, outcome, buttons, isRetryable, changed = [], remarks = [] } = report;
  const isStopped = outcome === "interrupted" && !isRetryable;
  const isVeryLong = text.length > MAX_CHAT_LENGTH;
  const pinged = isStopped ? [] : mentions;
  const hasFigures = outcome === "completed" || changed.length > 0;
  const footer = [pinged.map((id) => `<@${id}>`).join(" "), ...hasFigures ? figuresOf(report) : []].filter(Boolean);
  const lines = [
    heading,
    withClosedFence(isVeryLong ? shorten(text, OPENING_LENGTH) : text),
    isVeryLong && "The whole answer is in this file.",
    ...remarks,
    footer.length > 0 && `-# ${footer.join(" · ")}`,
  ];
  return {
    channelId,
    text: joinLines(...lines),
    ...isStopped && preview?.messageId ? { replaces: preview.messageId } : { removesStatus: preview?.requestId },
    mentions: pinged.length > 0 ? pinged : undefined,
    reaction: outcome === "completed" ? STATE_EMOJI.done : undefined,
    file: isVeryLong ? { name: "answer.md", text } : undefined,
    buttons,
  };
}

function figuresOf({ changed = [], tookMs, usage, context }: TurnReport): (string | false | undefined)[] {
  const { inputTokens = 0, outputTokens = 0 } = usage ?? {};
  const files = listSome(changed.map((path) => plainText(path, 100)), FILES_SHOWN, ", and ");
  return [
    files && `Changed: ${files}`,
    tookMs !== undefined && durationText(tookMs),
    inputTokens + outputTokens > 0 && `${countText(inputTokens + outputTokens)} tokens`,
    context && contextText(context),
  ];
}

/** An open code block would swallow the lines after it, and a mention in code notifies nobody. */
function withClosedFence(text: string): string {
  let open: string | undefined;
  for (const [, fence = "", rest = ""] of text.matchAll(/^ *(`{3,})([^`\n]*)$/gm)) {
    if (!open) open = fence;
    else if (fence.length >= open.length && !rest.trim()) open = undefined;
  }
  return open && !text.trimEnd().endsWith(`${open}`) ? `${text}\n${open}` : text;
}

export function durationText(ms: number): string {
  const seconds = Math.max(1, Math.round(ms / 1000));
  return seconds < 120 ? `${seconds} s` : `${Math.round(seconds / 60)} min`;
}

export function contextText({ usedTokens, maxTokens }: ContextUsage): string {
  return maxTokens ? `context ${Math.ceil(100 * usedTokens / maxTokens)}% full` : `${countText(usedTokens)} in context`;
}

const countText = (count: number): string => count.toLocaleString("en", { notation: "compact" });
