import { DAY_MS } from "../../../../gateway/time/time.ts";
import type { Command } from "../../../api/command.ts";
import { plainText } from "../../../api/plain_text.ts";
import { DASHBOARD_LINKS } from "../../../api/services/dashboard_links.ts";
import { joinLines } from "../../../api/wording.ts";
import type { Account } from "../accounts/accounts.ts";
import { describeCredits } from "../ledger/credits.ts";
import { type ChargingParts, reservedBy } from "./parts.ts";

const RECENT_DAYS = 30;
/** As many as fit in one message. */
const MAX_SHOWN = 5;

/** Only a slash command, since only that has a reply that nobody else sees. */
export function creditsCommand(parts: ChargingParts): Command {
  const { accounts, ledger } = parts;
  return {
    name: "credits",
    description: "Show your account's balance of credits, to you alone",
    surfaces: ["slash"],
    level: "anyone",
    isForEveryone: true,
    anywhere: true,
    async run({ actor, guildId }) {
      const here = accounts.ofServer(guildId);
      if (here && !accounts.maySee(actor.id, here.id)) {
        const isOut = !here.isEnterprise && ledger.balanceOf(here.id) <= 0;
        const lines = [
          isOut ? "This server is out of credits." : "This server is paid for.",
          "Its balance is shown only to the members of its customer account.",
          isOut && await linkTo(parts, "Order credits", "/order"),
        ];
        return { text: lines.filter(Boolean).join(" ") };
      }
      const own = here ? [here] : accounts.ofMember(actor.id);
      const shown = await Promise.all(own.slice(0, MAX_SHOWN).map((account) => describeAccount(parts, account)));
      const mayOrder = own.length === 0 || own.some(({ isEnterprise }) => !isEnterprise);
      const lines = [
        guildId && !here && "This server belongs to no customer account, so nothing here is billed.",
        ...shown,
        own.length > MAX_SHOWN && `You have ${own.length - MAX_SHOWN} more.`,
        own.length === 0 && "You are not a member of any customer account.",
        mayOrder && await linkTo(parts, "Order credits", "/order"),
      ];
      return { text: joinLines(...lines) };
    },
  };
}

async function linkTo({ context }: ChargingParts, label: string, path: string): Promise<string | undefined> {
  const link = await context.services.get(DASHBOARD_LINKS)?.linkTo(path);
  return link && `[${label}](<${link}>)`;
}

async function describeAccount(parts: ChargingParts, { id, name, isEnterprise }: Account): Promise<string> {
  const { context, accounts, ledger } = parts;
  const recent = ledger.usage(id, "kind", { from: context.clock.now() - RECENT_DAYS * DAY_MS });
  const used = describeCredits(recent.reduce((sum, one) => sum + (isEnterprise ? one.listPrice : one.billed), 0));
  const [title, period] = [`**${plainText(name, 100)}**`, `in the last ${RECENT_DAYS} days`];
  const [balance, reserved, servers] = [ledger.balanceOf(id), reservedBy(parts, id), accounts.serversOf(id).length];
  const sentences = isEnterprise
    ? [`${title} uses its own keys, and is not billed. At list price it used ${used} ${period}.`]
    : [
      `${title} has ${describeCredits(balance)}${servers > 1 ? `, shared by ${servers} servers` : ""}.`,
      balance <= 0 && "Paid work has stopped until more are added.",
      reserved > 0 && `Running jobs have set aside ${describeCredits(reserved)}.`,
      `It used ${used} ${period}.`,
    ];
  return [...sentences, await linkTo(parts, "Usage and statements", `/accounts/${id}`)].filter(Boolean).join(" ");
}
