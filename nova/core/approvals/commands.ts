import { UserError } from "../../../host/user_error.ts";
import { assertDirect, type Command, EVERY_WAY, type Invocation, type Reply } from "../../api/command.ts";
import { findById } from "../../api/operation.ts";
import type { Request } from "../../api/turns.ts";
import { ASIDES, say } from "../messaging/notices.ts";
import type { Feature } from "../../api/feature.ts";
import type { Parts } from "../runtime/parts.ts";
import type { Proposal } from "./proposal.ts";

const REMIND_EVERY_MS = 10 * 60_000;
const OUTCOMES_SHOWN = 5;
/** One word, or a whole ID and any thanks after it. */
const WITH_ID = /^(\S*[^\s?]|\W?[\da-f]{8}\W+(for (this|the) )?(session|thanks|thank you))$/i;

export function approvalsFeature(parts: Parts): Feature {
  const { approvals } = parts;
  const remindedAt = new Map<string, number>();
  return {
    commands: COMMANDS,
    start: () => approvals.recover(),
    // Someone who writes again without having answered may think that it was done.
    onTurn({ id, channelId, guildId }: Request) {
      const waiting = guildId ? [] : approvals.pending().filter(({ requestId }) => requestId !== id);
      if (!waiting.some((one) => Date.now() - (remindedAt.get(one.id) ?? 0) > REMIND_EVERY_MS)) return;
      remindedAt.clear();
      for (const one of waiting) remindedAt.set(one.id, Date.now());
      remindOf(waiting, { id, channelId }, parts);
    },
  };
}

export function remindOf(
  waiting: Proposal[],
  { id, channelId }: Pick<Request, "id" | "channelId">,
  parts: Parts,
): void {
  const text = ["Still waiting for your approval:", ...waiting.map((one) => lineFor(one, parts))].join("\n");
  say(parts.nova, id, channelId, { kind: "aside", slot: ASIDES.waiting, text }).catch(() => {});
}

const COMMANDS: Command[] = [
  {
    name: "approvals",
    description: "List what is waiting for your approval",
    ways: EVERY_WAY,
    run(call) {
      const all = visibleIn(call);
      if (all.length === 0) assertDirect(call, "Nothing is waiting here. Ask in your DM for all that is.");
      const { pending = [], over = [] } = Object.groupBy(all, ({ state }) => state === "pending" ? "pending" : "over");
      const list = (some: Proposal[]): string[] => some.map((one) => lineFor(one, call));
      const text = [
        pending.length > 0 ? "Type `nova approve <id>` or `nova decline <id>`:" : "Nothing is waiting for approval.",
        ...list(pending),
        ...over.length > 0 ? ["", "Earlier:", ...list(over.slice(-OUTCOMES_SHOWN))] : [],
      ].join("\n");
      return { text, data: { approvals: [...pending, ...over.slice(-OUTCOMES_SHOWN)].map(forTool) } };
    },
  },
  {
    name: "approve",
    description: "Carry a proposal out, once",
    ways: ["text"],
    usage: "nova approve <id> [session]",
    argument: { name: "id", required: true, looksLike: WITH_ID },
    async run(call) {
      const { proposal: { id, question }, rest } = readId(call, call.value);
      const isLasting = /\bsession\b/i.test(rest);
      if (question?.options) throw new UserError(`That is a question. Type \`nova answer ${id} <your answer>\`.`);
      if (isLasting && !question?.lasting) throw new UserError("That can only be approved once.");
      await call.approvals.approve(id, isLasting ? "session" : "once", call.about);
      return { text: "Approved.", isToldAnyway: !question };
    },
  },
  {
    name: "answer",
    description: "Answer a coding agent's question",
    ways: ["text"],
    usage: "nova answer <id> <answer>",
    argument: { name: "id", required: true, looksLike: /^\W?[\da-f]{8}\b/i, isFreeText: true },
    async run(call) {
      const { proposal: { id, question }, rest } = readId(call, call.value);
      if (!question?.options) throw new UserError(`That is no question. Type \`nova approve ${id}\`.`);
      if (!rest) throw new UserError("Put your answer after the ID.");
      const picked = rest.split(/[\s,]+/).map((word) => question.options?.[Number(word) - 1]);
      await call.approvals.approve(id, picked.every(Boolean) ? picked.join(", ") : rest, call.about);
      return { text: "Answered." };
    },
  },
  {
    name: "decline",
    alias: "reject",
    description: "Drop a proposal",
    ways: ["text"],
    argument: { name: "id", required: true, looksLike: WITH_ID },
    run: (call) => decline(call, call.value),
  },
  {
    name: "approval",
    description: "Decline a proposal, with id and decision",
    ways: ["tool"],
    run(call) {
      const { id = call.value, decision } = call.fields;
      return declineByTool(call, `${id}`, decision);
    },
  },
];

export function declineByTool(call: Invocation, id: string, decision: unknown): Reply {
  if (/^(decline|cancel)$/i.test(`${decision}`)) return decline(call, id);
  throw new UserError('Only the owner can approve, in Discord. From here decision can only be "decline".');
}

/** In a server, only what was asked in that channel. */
function visibleIn({ approvals, guildId, channelId }: Invocation): Proposal[] {
  return approvals.all().filter(({ question }) => channelId && (!guildId || question?.channelId === channelId));
}

function readId(call: Invocation, written: string): { proposal: Proposal; rest: string } {
  const [, id = "", rest = ""] = /^\W*(\w*)\S*\s*([^]*)$/.exec(written) ?? [];
  const all = visibleIn(call);
  if (!all.some((one) => one.id.startsWith(id.toLowerCase()))) {
    assertDirect(call, "Nothing with that ID is waiting here. `nova approvals` in your DM lists all that is.");
  }
  return { proposal: findById(all, id.toLowerCase(), "approvals"), rest };
}

function decline(call: Invocation, written: string): Reply {
  return { text: "Declined.", data: forTool(call.approvals.decline(readId(call, written).proposal.id)) };
}

function lineFor(proposal: Proposal, { approvals }: Parts): string {
  const { id, state, summary, question } = proposal;
  const { channelId, messageId } = state === "pending" ? approvals.placeOf(proposal) : {};
  const link = question
    ? ` in <#${question.channelId}>`
    : messageId && ` https://discord.com/channels/@me/${channelId}/${messageId}`;
  return `- \`${id}\` ${state === "pending" ? "" : `(${state}) `}${summary}${link ?? ""}`;
}

/** Without the outcome's text, which may be an app's data. */
export function forTool({ id, kind, state, summary, payload, createdAt }: Proposal): Record<string, unknown> {
  return { id, kind, state, summary, payload, createdAt };
}
