import { UserError } from "../../../host/user_error.ts";
import { assertDeclines, declineProposal, type Proposal, proposalView } from "../../api/approvals.ts";
import { assertDirect, type Command, type CommandCall, USUAL_SURFACES } from "../../api/command.ts";
import { findById } from "../../api/operation.ts";
import { yesOrNo } from "../../api/yes_or_no.ts";
import type { ApprovalService } from "./approvals.ts";
import { detailsOf } from "./notification.ts";

const OUTCOMES_SHOWN = 5;
/** What may follow `approve` or `decline`: one word, or a whole ID and any thanks after it. */
const WITH_ID = /^(\S*[^\s?]|\W?[\da-f]{8}\W+(for (this|the) )?(session|always|thanks|thank you))$/i;

/** The commands with which the owner lists, approves, answers and declines. */
export function approvalCommands(approvals: ApprovalService): Command[] {
  return [
    {
      name: "approvals",
      description: "List what is waiting for your approval",
      surfaces: USUAL_SURFACES,
      run(call) {
        const all = visibleIn(call);
        if (all.length === 0) assertDirect(call, "Nothing is waiting here. Ask in your DM for all that is.");
        const { pending = [], over = [] } = Object.groupBy(
          all,
          ({ state }) => state === "pending" ? "pending" : "over",
        );
        const list = (some: Proposal[]): string[] => some.map((one) => approvals.reminders.lineFor(one));
        const text = [
          pending.length > 0 ? "Type `nova approve <id>` or `nova decline <id>`:" : "Nothing is waiting for approval.",
          ...list(pending),
          ...over.length > 0 ? ["", "Earlier:", ...list(over.slice(-OUTCOMES_SHOWN))] : [],
        ].join("\n");
        return { text, data: { approvals: [...pending, ...over.slice(-OUTCOMES_SHOWN)].map(proposalView) } };
      },
    },
    {
      name: "approve",
      description: "Carry a proposal out, once",
      surfaces: ["text"],
      usage: "nova approve <id> [session|always]",
      hasLastingButtons: true,
      refusesRepeats: true,
      argument: { name: "id", required: true, looksLike: WITH_ID },
      async run(call) {
        const { proposal: { id, question }, rest } = readId(call, call.value);
        const isLasting = /\bsession\b/i.test(rest);
        if (question?.options) throw new UserError(`That is a question. Type \`nova answer ${id} <your answer>\`.`);
        if (isLasting && !question?.lasting) throw new UserError("That can only be approved once.");
        const isAlways = /\balways\b/i.test(rest);
        if (isAlways && !question?.always) throw new UserError("That cannot be allowed always.");
        await approvals.approve(id, isAlways ? "always" : isLasting ? "session" : "once", call.about);
        return { text: "Approved.", data: { id }, isToldAnyway: !question, isSeenInPlace: true };
      },
    },
    {
      name: "answer",
      description: "Answer a running agent's question",
      surfaces: ["text"],
      usage: "nova answer <id> <answer>",
      hasLastingButtons: true,
      refusesRepeats: true,
      argument: { name: "id", required: true, looksLike: /^\W?[\da-f]{8}\b/i, isFreeText: true },
      async run(call) {
        const { proposal: { id, question }, rest } = readId(call, call.value);
        if (!question?.options) throw new UserError(`That is no question. Type \`nova approve ${id}\`.`);
        if (!rest) throw new UserError("Put your answer after the ID.");
        const picked = rest.split(/[\s,]+/).map((word) => question.options?.[Number(word) - 1]);
        await approvals.approve(id, picked.every(Boolean) ? picked.join(", ") : rest, call.about);
        return { text: "Answered.", isSeenInPlace: true };
      },
    },
    {
      name: "decline",
      alias: "reject",
      hasLastingButtons: true,
      refusesRepeats: true,
      description: "Drop a proposal",
      surfaces: ["text"],
      argument: { name: "id", required: true, looksLike: WITH_ID },
      run: (call) => declineProposal(call, readId(call, call.value).proposal),
    },
    {
      name: "yes-or-no",
      description: "Answer a proposal in plain words",
      surfaces: [],
      recognisesBeforeHandler: true,
      recognise(message) {
        const answer = yesOrNo(message.written);
        const proposal = answer && approvals.reminders.answeredBy(approvals.pending(), message);
        return proposal && !proposal.question?.options ? `${proposal.id} ${answer}` : undefined;
      },
      async run(call) {
        const { about } = call;
        const { proposal, rest: answer } = readId(call, call.value);
        if (!about && !await approvals.isLastSaid(proposal.letterId ?? "", call)) {
          const line = approvals.reminders.lineFor(proposal);
          throw new UserError(`If you mean this proposal, say so in a reply to it, or press its button:\n${line}`);
        }
        if (answer !== "yes") return declineProposal(call, proposal);
        await approvals.approve(proposal.id, "once", about);
        return { text: "Approved.", isToldAnyway: !proposal.question };
      },
    },
    {
      name: "proposal-details",
      description: "Show all of a proposal",
      surfaces: [],
      usage: "nova approvals",
      hasLastingButtons: true,
      anywhere: true,
      run: (call) => ({ ...detailsOf(readId(call, call.value).proposal), keepsButton: true }),
    },
    {
      name: "approval",
      description: "Decline a proposal, with id and decision",
      surfaces: ["tool"],
      run(call) {
        const { id = call.value, decision } = call.fields;
        assertDeclines(decision);
        return declineProposal(call, readId(call, `${id}`).proposal);
      },
    },
  ];
}

/** The proposals that a command may see. In a server, only the questions that were asked in that channel. */
function visibleIn({ context: { approvals }, guildId, channelId }: CommandCall): Proposal[] {
  return approvals.all().filter(({ question }) => channelId && (!guildId || question?.channelId === channelId));
}

function readId(call: CommandCall, written: string): { proposal: Proposal; rest: string } {
  const [, id = "", rest = ""] = /^\W*(\w*)\S*\s*([^]*)$/.exec(written) ?? [];
  const all = visibleIn(call);
  if (!all.some((one) => one.id.startsWith(id.toLowerCase()))) {
    assertDirect(call, "Nothing with that ID is waiting here. `nova approvals` in your DM lists all that is.");
  }
  return { proposal: findById(all, id.toLowerCase(), "approvals"), rest };
}
