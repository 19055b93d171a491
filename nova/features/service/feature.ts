import type { Feature } from "../../api/feature.ts";
import { Accounts } from "./accounts/accounts.ts";
import { startCharging } from "./charging/charging.ts";
import { creditsCommand } from "./charging/credits_command.ts";
import { Ledger } from "./ledger/ledger.ts";
import type { ServiceContext } from "./settings/context.ts";

export function open(context: ServiceContext): Feature {
  const accounts = new Accounts(context);
  const ledger = new Ledger(context, accounts);
  accounts.addEnterprises();
  startCharging({ context, accounts, ledger });
  return {
    commands: [creditsCommand({ context, accounts, ledger })],
    statusRows() {
      const all = accounts.all();
      const empty = all.filter(({ id, isEnterprise }) => !isEnterprise && ledger.balanceOf(id) <= 0);
      return [{ label: "Customers", text: `${all.length}, of which ${empty.length} without credits` }];
    },
  };
}
