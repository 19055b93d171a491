import { MEMBERSHIP } from "../../../api/membership.ts";
import { DAY_MS } from "../ledger/tables.ts";
import type { ChargingParts } from "./parts.ts";

/**
 * Warns of servers whose members use Codex or Claude Code. Only a running one says whether it is on a subscription, so
 * the warning stands until the server's answers have a price.
 */
export function subscriptionWarnings({ context, accounts, ledger }: ChargingParts): string[] {
  const membership = context.services.get(MEMBERSHIP);
  const from = context.clock.now() - context.clock.now() % DAY_MS - 7 * DAY_MS;
  const agents = context.servers.ids.flatMap((guildId) => {
    const [account, agent = ""] = [accounts.ofServer(guildId), membership?.modelFor({ guildId }).agent];
    const backend = context.models.plan.backEnds[agent]?.backend;
    // Before there is a customer, any server may be meant for one.
    const isForSale = account ? !account.isEnterprise : accounts.all().length === 0;
    if (!isForSale || (backend !== "codex" && backend !== "claude")) return [];
    const answers = account && ledger.usage(account.id, "kind", { from }).find(({ key }) => key === "answer");
    return answers && answers.unpriced < answers.calls ? [] : [agent];
  });
  return [...new Set(agents)].map((agent) =>
    `Members' answers come from \`${agent}\`. On a subscription they have no price, so customers pay nothing for them, ` +
    "and get them at zero too. To bill them, give each customer's server an `agent` with an API key, under `community`."
  );
}
