import { MESSAGE_LIMITS } from "../../../gateway/protocol/limits.ts";
import type { Clock } from "../../../host/clock.ts";
import type { Proposal } from "../../api/approvals.ts";
import type { PlainMessage } from "../../api/command.ts";
import type { Records } from "../../api/store.ts";
import type { TurnRequest } from "../../api/turns.ts";
import { joinLines } from "../../api/wording.ts";
import type { CoreMessenger } from "../messaging/messenger.ts";
import { ASIDE_SLOTS } from "../messaging/notices.ts";
import { isChangedBy } from "./changes.ts";
import { inlineQuotes } from "./notification.ts";

const REMIND_EVERY_MS = 10 * 60_000;
const REMINDERS_KEPT = 20;

/** Tells the owner which proposals are still waiting, and finds the one that a plain yes or no is about. */
export class Reminders {
  /** By a proposal's ID, when the owner was last reminded of it. */
  readonly #remindedAt = new Map<string, number>();

  constructor(
    private readonly clock: Pick<Clock, "now">,
    private readonly messenger: CoreMessenger,
    private readonly records: Records<Proposal>,
  ) {}

  post(waiting: Proposal[], { id, channelId }: { id: string; channelId: string }): void {
    const { notices, outbox } = this.messenger;
    const [only] = waiting.length === 1 ? waiting : [];
    const isShownHere = only && outbox.channelOf(this.#messagesOf(only)[0] ?? "") === channelId;
    const quotes = isShownHere && !only.question?.options ? inlineQuotes(only) : undefined;
    const lines = ["Still waiting for your approval:", ...waiting.map((one) => this.lineFor(one))];
    const inFull = joinLines(...lines, quotes, "-# Reply to this with yes or no.");
    const isAnswerable = quotes !== undefined && inFull.length <= MESSAGE_LIMITS.content;
    const slot = { requestId: id, kind: "aside", slot: ASIDE_SLOTS.waiting } as const;
    notices.post(slot, channelId, { text: isAnswerable ? inFull : lines.join("\n") }).then(() => {
      const [proposal, messageId] = [only && this.records.get(only.id), outbox.messageIn(id, slot.kind, slot.slot)];
      if (!isAnswerable || !proposal || !messageId) return;
      this.records.save({
        ...proposal,
        reminderIds: [...proposal.reminderIds ?? [], messageId].slice(-REMINDERS_KEPT),
      });
    }).catch(() => {});
  }

  /** An owner who writes again without having answered may think that the proposal was carried out. */
  postIfDue(pending: Proposal[], request: TurnRequest): void {
    const { id, actor, audience: { channelId, guildId } } = request;
    if (guildId || actor.kind !== "owner") return;
    const now = this.clock.now();
    const waiting = pending.filter((one) =>
      one.letterId && one.requestId !== id && !isChangedBy(this.messenger.outbox, one, request)
    );
    if (!waiting.some((one) => now - (this.#remindedAt.get(one.id) ?? 0) > REMIND_EVERY_MS)) return;
    this.#remindedAt.clear();
    for (const one of waiting) this.#remindedAt.set(one.id, now);
    this.post(waiting, { id, channelId });
  }

  /** The proposal that a message replies to, or else the only one waiting, if Nova said that last. So for a reminder. */
  answeredBy(pending: Proposal[], { repliesTo, follows, about, channelId }: PlainMessage): Proposal | undefined {
    if (about) {
      return pending.find(({ letterId, reminderIds }) =>
        (repliesTo && letterId === repliesTo) || reminderIds?.includes(about.id)
      );
    }
    const [only] = pending.length === 1 && follows ? pending : [];
    const id = only?.reminderIds?.at(-1);
    const followsReminder = id && this.messenger.outbox.latestBefore({ id, channel_id: channelId }) === follows;
    return only?.letterId === follows || followsReminder ? only : undefined;
  }

  /** One line of a list, with a link to where a pending proposal is shown. */
  lineFor(proposal: Proposal): string {
    const { id, state, summary, question } = proposal;
    const [messageId] = state === "pending" ? this.#messagesOf(proposal) : [];
    const link = question
      ? ` in <#${question.channelId}>`
      : messageId && ` https://discord.com/channels/@me/${this.messenger.outbox.channelOf(messageId)}/${messageId}`;
    return `- \`${id}\` ${state === "pending" ? "" : `(${state}) `}${summary}${link ?? ""}`;
  }

  #messagesOf({ letterId = "" }: Proposal): string[] {
    return this.messenger.messagesOf(letterId, "notice");
  }
}
