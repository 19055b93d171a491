import { FENCE } from "../../../gateway/markdown/code.ts";
import type { Proposal, Question } from "../../api/approvals.ts";
import type { Button, Notice, Notification } from "../../api/messenger.ts";
import { plainText } from "../../api/plain_text.ts";
import { exactJson, quotesOf } from "../../api/proposal_text.ts";
import { joinLines } from "../../api/wording.ts";

/** Quotes of this length still fit in one message with their summary. */
const MAX_INLINE_LENGTH = 1200;
const MAX_BUTTONS = 23;
/** What a proposal's message says once it waits no longer. */
export const OUTCOMES = {
  done: "Approved and done.",
  failed: "Approved, but it failed.",
  uncertain: "Approved, but I cannot tell whether it happened.",
  declined: "Declined.",
  expired: "Expired, with no answer.",
  withdrawn: "No longer needed.",
  replaced: "Replaced by a new proposal.",
  shownAgain: "Shown again below.",
};

/** The message that shows a proposal or a question to the owner. */
export function notificationOf(proposal: Proposal, ownerId: string): Notification {
  const { id, summary, question } = proposal;
  const { channelId, options, lasting, always } = question ?? {};
  const { text: quoted, file } = quotesIn(proposal);
  const buttons: Button[] = options
    ? options.slice(0, MAX_BUTTONS).map((label, index) => ({
      label: `${index + 1}. ${label}`,
      command: "answer",
      value: `${id} ${index + 1}`,
    }))
    : [
      { label: "Approve once", command: "approve", value: id },
      ...lasting ? [{ label: "For this session", command: "approve", value: `${id} session` }] : [],
      ...always ? [{ label: `Always allow ${always.what} here`, command: "approve", value: `${id} always` }] : [],
    ];
  const typed = options
    ? `type \`nova answer ${id} <numbers or words>\` or \`nova decline ${id}\``
    : `reply yes or no, or type \`nova approve ${id}\``;
  const lines = [
    `${question ? `<@${ownerId}> ` : ""}**${options ? "A question:" : "Approve this?"}** ${summary}`,
    quoted,
    `-# Or ${typed}.${lasting ? ` "For this session" allows ${lasting}.` : ""}`,
    always && `-# "Always allow" ${always.terms}.`,
  ];
  const details = exactJson(proposal) ? [{ label: "Details", command: "proposal-details", value: id }] : [];
  return {
    channelId,
    pings: question !== undefined,
    text: joinLines(...lines),
    buttons: [...buttons, { label: "Decline", command: "decline", value: id }, ...details],
    file,
  };
}

/** The quotes that go beneath a reminder of a proposal. Undefined if they take a file. */
export function inlineQuotes(proposal: Proposal): string | undefined {
  const { text, file } = quotesIn(proposal);
  return file ? undefined : text;
}

/** What that message becomes once it waits no longer. */
export function closedText(proposal: Proposal, outcome: string): string {
  return joinLines(`**${outcome}** ${proposal.summary}`, quotesIn(proposal).text);
}

export function describeAnswer({ options, always }: Question, answer: string): string {
  if (options) return `Answered: ${plainText(answer)}.`;
  if (always && answer === "always") return `Approved, and \`${always.what}\` is always allowed here.`;
  return answer === "session" ? "Approved for this session." : "Approved.";
}

/** All of a proposal, for its Details button. */
export function detailsOf(proposal: Proposal): Notice {
  const json = exactJson(proposal) ?? "{}";
  if (json.length <= MAX_INLINE_LENGTH) return { text: `${FENCE}json\n${json}\n${FENCE}` };
  return { text: "All of it is in the file.", file: { name: "proposal.json", text: json } };
}

/** Each quote is a code block, in which Discord hides nothing. One that could end its block goes in a file. */
function quotesIn(proposal: Proposal): Pick<Notice, "text" | "file"> {
  const quotes = quotesOf(proposal);
  const { language = "json" } = proposal.question?.exactly ?? {};
  const syntax = language === "json" ? "" : language;
  const text = quotes.map((quote) => `${FENCE}${syntax}\n${quote}\n${FENCE}`).join("\n");
  if (text.length <= MAX_INLINE_LENGTH && !quotes.some((quote) => quote.includes("``"))) return { text };
  const numbered = quotes.map((quote, index) => `--- ${index + 1} of ${quotes.length} ---\n${quote}`);
  const file = { name: `proposal.${syntax || "txt"}`, text: (quotes.length > 1 ? numbered : quotes).join("\n\n") };
  return { text: "All of it is in the file.", file };
}
