import { FENCE } from "../../../gateway/markdown/code.ts";
import { exactText, type Proposal } from "../../api/approvals.ts";
import type { Button, Notification } from "../../api/messenger.ts";

/** An exact text of this length still fits in one message with its summary. */
const MAX_INLINE_LENGTH = 1200;
const MAX_BUTTONS = 24;

/** The message that shows a proposal or a question to the owner. */
export function notificationOf(proposal: Proposal, ownerId: string): Notification {
  const { id, summary, question } = proposal;
  const { channelId, options, lasting } = question ?? {};
  const exactly = exactText(proposal);
  const text = exactly?.text ?? "";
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
