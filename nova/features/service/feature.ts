import type { Feature } from "../../api/feature.ts";
import { CREDIT_PRICES } from "../../api/services/credit_prices.ts";
import { DASHBOARD_LINKS } from "../../api/services/dashboard_links.ts";
import { Accounts } from "./accounts/accounts.ts";
import { startCharging } from "./charging/charging.ts";
import { creditsCommand } from "./charging/credits_command.ts";
import { warnOfLowBalances } from "./charging/low_balance.ts";
import { creditPrices } from "./charging/prices.ts";
import { subscriptionWarnings } from "./charging/subscriptions.ts";
import { Ledger } from "./ledger/ledger.ts";
import { OrderNotices } from "./orders/order_notices.ts";
import { Orders } from "./orders/orders.ts";
import type { ServiceContext } from "./settings/context.ts";

const NO_DASHBOARD = "Customers cannot be added or given credits without the dashboard. Add `dashboard` to nova.json.";

export function open(context: ServiceContext): Feature {
  const accounts = new Accounts(context);
  const ledger = new Ledger(context, accounts);
  accounts.addEnterprises();
  const parts = { context, accounts, ledger };
  startCharging(parts);
  warnOfLowBalances(parts);
  context.services.provide(CREDIT_PRICES, creditPrices(parts));
  const orders = new Orders(context);
  const orderNotices = new OrderNotices(context, orders);
  return {
    commands: [creditsCommand(parts)],
    start() {
      for (const warning of subscriptionWarnings(parts)) context.log.warn(warning);
      orderNotices.schedule();
    },
    pages: async () =>
      (await import("./pages/content.ts")).serviceContent({ context, accounts, ledger, orders, orderNotices }),
    problems: () => [...context.services.get(DASHBOARD_LINKS) ? [] : [NO_DASHBOARD], ...subscriptionWarnings(parts)],
    statusRows() {
      const all = accounts.all();
      const empty = all.filter(({ id, isEnterprise }) => !isEnterprise && ledger.balanceOf(id) <= 0);
      return [{ label: "Customers", text: `${all.length}, of which ${empty.length} without credits` }];
    },
  };
}
