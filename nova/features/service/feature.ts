import type { Feature } from "../../api/feature.ts";
import { Accounts } from "./accounts/accounts.ts";
import { startCharging } from "./charging/charging.ts";
import { creditsCommand } from "./charging/credits_command.ts";
import { Ledger } from "./ledger/ledger.ts";
import { OrderNotices } from "./orders/order_notices.ts";
import { Orders } from "./orders/orders.ts";
import type { ServiceContext } from "./settings/context.ts";

export function open(context: ServiceContext): Feature {
  const accounts = new Accounts(context);
  const ledger = new Ledger(context, accounts);
  accounts.addEnterprises();
  startCharging({ context, accounts, ledger });
  const orders = new Orders(context);
  const orderNotices = new OrderNotices(context, orders);
  return {
    commands: [creditsCommand({ context, accounts, ledger })],
    start: () => orderNotices.schedule(),
    pages: async () =>
      (await import("./pages/content.ts")).serviceContent({ context, accounts, ledger, orders, orderNotices }),
    statusRows() {
      const all = accounts.all();
      const empty = all.filter(({ id, isEnterprise }) => !isEnterprise && ledger.balanceOf(id) <= 0);
      return [{ label: "Customers", text: `${all.length}, of which ${empty.length} without credits` }];
    },
  };
}
