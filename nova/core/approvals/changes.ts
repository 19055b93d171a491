import { timeOf } from "../../../gateway/protocol/snowflake.ts";
import type { Proposal } from "../../api/approvals.ts";
import { messagesOf, type TurnRequest } from "../../api/turns.ts";
import type { Outbox } from "../messaging/outbox.ts";

/** How a correction starts, perhaps after a yes. */
const OPENING =
  /^\W*(?:(?:yes|yeah|yep|ok(?:ay)?|sure)\W+)?(?:but|actually|wait|make (?:it|that)|change|shorter|longer|earlier|later)\b/i;
const REFUSAL = /^\W*no(?:pe)?[,.!]|\binstead\b/i;
const ADDITION = /\b(?:also|too|another|as well)\b/i;

/** Whether words correct what was just proposed, as "yes, but at six" does, and do not ask for one more. */
export function asksForChange(text: string): boolean {
  return (OPENING.test(text) || REFUSAL.test(text)) && !ADDITION.test(text);
}

/** Whether a message of the request asks for a change, in reply to a proposal or right after it. */
export function isChangedBy(
  outbox: Outbox,
  { letterId, requestId, question, reminderIds, createdAt }: Proposal,
  request: TurnRequest,
): boolean {
  return !question && messagesOf(request).some((message, index) => {
    if (!asksForChange(message.content)) return false;
    // The owner has steered the turn that made it, before it was shown.
    if (!letterId) return requestId === request.id && index > 0 && timeOf(message.id) >= createdAt;
    const parentId = message.referenced_message?.id;
    if (parentId && reminderIds?.includes(parentId)) return true;
    const answered = parentId ? outbox.requestOf(parentId) : outbox.latestBefore(message);
    // The model may have said a sentence of its own about the proposal.
    const isAboutIt = answered === letterId || (answered === requestId && requestId !== request.id);
    return answered !== undefined && isAboutIt;
  });
}
