import type { SettledCall } from "../../../api/meter.ts";
import type { Account } from "../accounts/accounts.ts";
import type { Waiver } from "../ledger/entry.ts";
import { creditGate } from "./gate.ts";
import { tellOwner } from "./owner_notices.ts";
import type { ChargingParts } from "./parts.ts";

/** Joins the ledger to the meter: who may spend, whose key is sent, and who pays. */
export function startCharging(parts: ChargingParts): void {
  const { context: { meter, settings }, accounts } = parts;
  meter.addGate(creditGate(parts));
  meter.addOwnKeys((guildId, service) => {
    const account = accounts.ofServer(guildId);
    const keys = account?.isEnterprise ? settings.enterprise[account.id] : undefined;
    return keys && Object.hasOwn(keys, service) ? keys[service] : undefined;
  });
  const onCustomersCall = (hook: (parts: ChargingParts, account: Account, call: SettledCall) => void): void =>
    meter.onSettle((call) => {
      const account = isKnownToBeFree(call) ? undefined : accounts.ofCall(call);
      if (account) hook(parts, account, call);
    });
  // Two hooks, since one that fails is undone whole, and a notice must not take the charge with it.
  onCustomersCall(enter);
  onCustomersCall(tellOwner);
}

/** A local or free model's call, or a request that the service turned away. */
function isKnownToBeFree({ cost, source }: SettledCall): boolean {
  return cost === 0 && source !== "unknown" && source !== "subscription";
}

function enter({ ledger }: ChargingParts, account: Account, call: SettledCall): void {
  const { id, userId, guildId, feature, kind, model, cost, source } = call;
  const waiver = waiverOf(account, call);
  ledger.record({
    ...{ callId: id, accountId: account.id, userId, guildId, feature, callKind: kind, model },
    listPrice: cost || undefined,
    waiver,
    isEstimate: source === "estimate" && waiver !== "unknown cost" || undefined,
  });
}

/** An unknown cost is at the host's expense, and so is the estimate for a call that the service broke off. */
function waiverOf({ isEnterprise }: Account, { isOwnKey, source, outcome }: SettledCall): Waiver | undefined {
  if (isEnterprise || isOwnKey) return "enterprise";
  if (source === "subscription") return "subscription";
  return source === "unknown" || (source === "estimate" && outcome === "failed") ? "unknown cost" : undefined;
}
