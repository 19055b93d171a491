import { plainText } from "../../../api/plain_text.ts";
import type { Account } from "../accounts/accounts.ts";
import { directChannelOf } from "../accounts/direct_channel.ts";
import { describeCredits } from "../ledger/credits.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { claimNotice, wasSaid } from "./notice_times.ts";
import type { ChargingParts } from "./parts.ts";

/** Of the balance that the latest top-up left. */
const LOW_SHARE = 0.2;

export function isLow(ledger: Ledger, { id, isEnterprise }: Account): boolean {
  const balance = ledger.balanceOf(id);
  return !isEnterprise && balance > 0 && balance <= LOW_SHARE * (ledger.lastTopUp(id)?.balance ?? 0);
}

/** Warns an account's members by DM, once for each top-up. A warning that a failure or a kill cuts off follows the next call. */
export function warnOfLowBalances(parts: ChargingParts): void {
  const { context, accounts, ledger } = parts;
  context.meter.onSettle((call) => {
    const account = call.cost > 0 ? accounts.ofCall(call) : undefined;
    if (!account || !isLow(ledger, account) || wasSaid(context, subjectOf(ledger, account))) return;
    context.clock.after(0, () => warn(parts, account));
  });
}

const subjectOf = (ledger: Ledger, { id }: Account): string => `low balance ${ledger.lastTopUp(id)?.id}`;

async function warn({ context, accounts, ledger }: ChargingParts, account: Account): Promise<void> {
  const members = accounts.membersOf(account.id);
  const channelIds = await Promise.all(members.map((userId) => directChannelOf(context, userId)));
  const subject = subjectOf(ledger, account);
  context.store.transaction(() => {
    if (!isLow(ledger, account) || !claimNotice(context, subject, Infinity)) return;
    const text = `${plainText(account.name, 100)} has ${describeCredits(ledger.balanceOf(account.id))} left. ` +
      "Paid work stops in its servers at zero. See `/credits`.";
    const add = (id: string, text: string, channelId?: string): void =>
      context.messenger.notifications.add(id, { text, channelId, isBackground: true });
    for (const [index, userId] of members.entries()) {
      // If that DM is closed the notice goes to the owner's, so it says whom it was for.
      if (channelIds[index]) add(`${subject} ${userId}`, `For <@${userId}>: ${text}`, channelIds[index]);
    }
    if (!channelIds.some(Boolean)) add(subject, `${text} It has no member whom I can tell.`);
  });
}
