import { HOUR_MS } from "../../../../gateway/time/time.ts";
import type { Gate } from "../../../api/meter.ts";
import { describeCredits } from "../ledger/credits.ts";
import { claimNotice } from "./notice_times.ts";
import { type ChargingParts, reservedBy } from "./parts.ts";

/** Anyone in the server may read these, so they give neither the account's name nor its balance. */
const OUT_OF_CREDITS = "This server is out of credits, so I cannot answer or make anything until more are added. " +
  "Moderation and commands still work. See `/credits`.";
const ALL_RESERVED = "This server's last credits are set aside for a job that is running. Ask again when it has ended.";

/** Refuses a customer's paid work that its balance does not cover. */
export function creditGate(parts: ChargingParts): Gate {
  const { context, accounts, ledger } = parts;
  return ({ guildId, estimate }) => {
    const account = accounts.ofServer(guildId);
    if (!account || account.isEnterprise) return undefined;
    const balance = ledger.balanceOf(account.id);
    if (balance <= 0) {
      return { message: OUT_OF_CREDITS, claimPost: () => claimNotice(context, `out of credits ${guildId}`, HOUR_MS) };
    }
    if (estimate > balance) {
      return `That would cost about ${describeCredits(estimate)}, more than this server has left.`;
    }
    return Math.max(estimate, 1) > balance - reservedBy(parts, account.id) ? ALL_RESERVED : undefined;
  };
}
