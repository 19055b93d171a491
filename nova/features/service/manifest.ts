import * as z from "zod/mini";
import { grant, SERVICE_KEY } from "../../../host/sandbox/policy.ts";
import { described } from "../../../host/setting_values.ts";
import { defineManifest } from "../../api/manifest.ts";
import { ACCOUNT_TABLES, eraseMember } from "./accounts/tables.ts";
import { NOTICE_TABLES } from "./charging/tables.ts";
import { eraseFromLedger, LEDGER_ESTIMATES, LEDGER_TABLES, LEDGER_TOTALS } from "./ledger/tables.ts";
import { eraseFromOrders, ORDER_TABLES } from "./orders/tables.ts";
import { planService, serviceSchema } from "./settings/settings.ts";

/** Bills the servers of customers, for someone who hosts Nova for other people. */
export default defineManifest({
  name: "service",
  keys: () => ({
    service: described("Runs Nova as a service, with customers who buy credits.", z.optional(serviceSchema), {}),
  }),
  plan: ({ written: { service }, machine }) => service && planService(service, machine),
  secrets: ({ written: { service } }) =>
    Object.values(service?.enterprise ?? {}).flatMap(({ keys }) => Object.values(keys))
      .flatMap((name) => grant(name, SERVICE_KEY)),
  migrations: [ACCOUNT_TABLES, LEDGER_TABLES, NOTICE_TABLES, ORDER_TABLES, LEDGER_TOTALS, LEDGER_ESTIMATES],
  eraseUser(database, userId) {
    eraseMember(database, userId);
    eraseFromLedger(database, userId);
    eraseFromOrders(database, userId);
  },
  afterRestore(database, restoredAt) {
    database.prepare("UPDATE service_orders SET announced_at = ? WHERE announced_at IS NULL").run(restoredAt);
    if (!database.prepare("SELECT 1 FROM service_ledger").get()) return;
    return "Customers' credits and orders are as they were then. Enter later payments again.";
  },
  whenOff:
    "This Nova does not run as a service, so there are no credits. To change that, add `service` to nova.json, " +
    "then say `nova reload`.",
  load: () => import("./feature.ts"),
});
