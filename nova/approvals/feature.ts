import { UserError } from "../../host/user_error.ts";
import { assertDirect, type Command, EVERY_WAY, type Invocation, type Reply } from "../controls/command.ts";
import { findById } from "../controls/operation.ts";
import type { Request } from "../conversation/request.ts";
import { ASIDES, say } from "../delivery/notice.ts";
import type { Feature } from "../feature.ts";
import type { Parts } from "../listener/parts.ts";
import type { Proposal } from "./proposal.ts";

const REMIND_EVERY_MS = 10 * 60_000;
const OUTCOMES_SHOWN = 5;

export function approvalsFeature(parts: Parts): Feature {
  const { nova, approvals } = parts;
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
      const text = ["Still waiting for your approval:", ...waiting.map((one) => lineFor(one, channelId, parts))];
      say(nova, id, channelId, { kind: "aside", slot: ASIDES.waiting, text: text.join("\n") }).catch(() => {});
    },
  };
}

const COMMANDS: Command[] = [
  {
    name: "approvals",
    description: "List what is waiting for your approval",
    ways: EVERY_WAY,
    run(call) {
      assertDirect(call);
      const all = call.approvals.all();
      const { pending = [], over = [] } = Object.groupBy(all, ({ state }) => state === "pending" ? "pending" : "over");
      const list = (some: Proposal[]): string[] => some.map((one) => lineFor(one, call.channelId ?? "", call));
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
    argument: { name: "id", required: true },
    async run(call) {
      await call.approvals.approve(idIn(call, call.value));
      return { text: "Approved.", isToldAnyway: true };
    },
  },
  {
    name: "decline",
    description: "Drop a proposal",
    ways: ["text"],
    argument: { name: "id", required: true },
    run: (call) => decline(call, call.value),
  },
  {
    name: "approval",
    description: "Decline a proposal, with id and decision",
    ways: ["tool"],
    run(call) {
      const { id = call.value, decision } = call.fields;
      if (decision === "decline" || decision === "cancel") return decline(call, `${id}`);
      throw new UserError('Only the owner can approve, in Discord. From here decision can only be "decline".');
    },
  },
];

function idIn(call: Invocation, written: string): string {
  assertDirect(call);
  return findById(call.approvals.all(), written.toLowerCase(), "approvals").id;
}

function decline(call: Invocation, written: string): Reply {
  return { text: "Declined.", data: forTool(call.approvals.decline(idIn(call, written))) };
}

function lineFor(proposal: Proposal, channelId: string, { approvals }: Parts): string {
  const { id, state, summary } = proposal;
  const messageId = state === "pending" && approvals.messageOf(proposal);
  const link = messageId ? ` https://discord.com/channels/@me/${channelId}/${messageId}` : "";
  return `- \`${id}\` ${state === "pending" ? "" : `(${state}) `}${summary}${link}`;
}

/** Without the outcome's text, which may be an app's data. */
export function forTool({ id, kind, state, summary, payload, createdAt }: Proposal): Record<string, unknown> {
  return { id, kind, state, summary, payload, createdAt };
}
