import type { Accounts } from "../accounts/accounts.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { ServiceContext } from "../settings/context.ts";

export interface ChargingParts {
  context: ServiceContext;
  accounts: Accounts;
  ledger: Ledger;
}

/** What the running jobs of all an account's servers have set aside. */
export function reservedBy({ context, accounts }: ChargingParts, accountId: string): number {
  return accounts.serversOf(accountId).reduce((sum, guildId) => sum + context.meter.reserved(guildId), 0);
}
