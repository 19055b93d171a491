import { FENCE } from "../../../gateway/markdown/code.ts";
import { visibleText } from "../../api/visible_text.ts";
import type { Button } from "../messaging/buttons.ts";
import type { Letter } from "../messaging/notification_queue.ts";

/** With the summary, it still fits in one message. */
const MAX_INLINE_LENGTH = 1200;
const MAX_BUTTONS = 24;

/** Something that a model wants done. */
export interface Draft {
  /** Names the deed that carries it out. */
  kind: string;
  /** All that the deed is given. */
  payload: object;
  /** One line of the host's own words. */
  summary: string;
  /** The request that it came from. */
  requestId: string;
}

/** What a running agent is waiting to be told. It has no deed, and does not outlive the listener. */
export interface Question {
  /** Who is waiting: a session or a task. */
  askerId: string;
  channelId: string;
  summary: string;
  exactly?: { language: string; text: string };
  /** To choose from, or to answer in other words. Without them, it asks for approval. */
  options?: string[];
  /** What "for this session" would allow, if that is on offer. */
  lasting?: string;
}

export interface Proposal extends Draft {
  id: string;
  state: "pending" | "running" | "done" | "failed" | "uncertain" | "declined" | "expired";
  question?: Question;
  /** The letter that shows it. Undefined if the owner's own words were approval enough. */
  letterId?: string;
  outcome?: string;
  createdAt: number;
}

function exactlyOf({ payload, question }: Proposal): Question["exactly"] {
  return question ? question.exactly : { language: "json", text: JSON.stringify(payload, null, 1) };
}

/** What the owner has to see in order to decide. */
export function exactText(proposal: Proposal): string | undefined {
  const exactly = exactlyOf(proposal);
  return exactly && spellOut(exactly.text, exactly.language === "json");
}

export function letterFor(proposal: Proposal, ownerId: string): Letter {
  const { id, summary, question } = proposal;
  const { channelId, options, lasting } = question ?? {};
  const [exactly, text = ""] = [exactlyOf(proposal), exactText(proposal)];
  // In JSON a backtick can be escaped. Any other text that could end its code block goes in a file.
  const isInFile = text.length > MAX_INLINE_LENGTH || text.includes("``");
  const buttons: Button[] = options
    ? options.slice(0, MAX_BUTTONS).map((label, index) => ({
      label: `${index + 1}. ${label}`,
      command: "answer",
      value: `${id} ${index + 1}`,
    }))
    : [
      { label: "Approve once", command: "approve", value: id },
      ...lasting ? [{ label: "For this session", command: "approve", value: `${id} session` }] : [],
    ];
  const typed = options ? `nova answer ${id} <numbers or words>` : `nova approve ${id}`;
  const lines = [
    `${question ? `<@${ownerId}> ` : ""}**${options ? "A question:" : "Approve this?"}** ${summary}`,
    exactly && (isInFile ? "All of it is in the file." : `${FENCE}${exactly.language}\n${text}\n${FENCE}`),
    `-# Or type \`${typed}\` or \`nova decline ${id}\`.${lasting ? ` "For this session" allows ${lasting}.` : ""}`,
  ];
  return {
    channelId,
    pings: question !== undefined,
    text: lines.filter(Boolean).join("\n"),
    buttons: [...buttons, { label: "Decline", command: "decline", value: id }],
    file: exactly && isInFile ? { name: `proposal.${exactly.language}`, text } : undefined,
  };
}

/** Nothing in it can be there without being seen. */
function spellOut(text: string, withBackticks: boolean): string {
  const escape = (run: string): string =>
    run.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  return text.replace(/[^\P{Cc}\n\t]/gu, escape).replace(
    /`|\P{ASCII}+/gu,
    (run) => (run === "`" ? withBackticks : visibleText(run) !== run) ? escape(run) : run,
  );
}
