import type { SettledCall } from "../../../api/meter.ts";
import { plainText } from "../../../api/plain_text.ts";
import { asCodeList } from "../../../api/wording.ts";
import type { Account } from "../accounts/accounts.ts";
import { describeCredits } from "../ledger/credits.ts";
import { DAY_MS } from "../ledger/tables.ts";
import { claimNotice } from "./notice_times.ts";
import type { ChargingParts } from "./parts.ts";

interface OwnerNotice {
  subject: string;
  text: string;
}

/** Tells the owner, at most once a day for each cause, that a customer has run out or that a call could not be billed. */
export function tellOwner({ context, ledger }: ChargingParts, account: Account, call: SettledCall): void {
  const notice = noticeAfter(call, account, ledger.balanceOf(account.id));
  if (notice && claimNotice(context, notice.subject, DAY_MS)) {
    context.messenger.notifications.add(`service call ${call.id}`, { text: notice.text, isBackground: true });
  }
}

function noticeAfter(call: SettledCall, account: Account, balance: number): OwnerNotice | undefined {
  const { service, model, source, cost, outcome, isOwnKey } = call;
  const name = plainText(account.name, 100);
  if (isOwnKey) return undefined;
  if (cost > 0 && !account.isEnterprise) {
    if (balance > 0 || balance + cost <= 0) return undefined;
    return {
      subject: `ran out ${account.id}`,
      text: `${name} has run out of credits, so paid work has stopped in its servers. ` +
        `Its balance is ${describeCredits(balance)}.`,
    };
  }
  // A call that was cut off has no cost to bill, whatever the settings.
  if (cost === 0 && outcome !== "done") return undefined;
  if (source === "subscription") {
    return {
      subject: `subscription ${account.id} ${service}`,
      text: `${name} is using your ${asCodeList([service])} subscription, which has no list price, so I neither bill ` +
        "nor stop that. To bill it, give its servers an `agent` with an API key, under `community` in nova.json.",
    };
  }
  if (account.isEnterprise) {
    return {
      subject: `no own key ${account.id} ${service}`,
      text: `${name} is an enterprise account, but you paid for its call to ${asCodeList([service])}. ${
        /[.:]/.test(service)
          ? `Name its key for that service in \`service.enterprise.${account.id}.keys\`.`
          : "That back end cannot use an account's own key."
      }`,
    };
  }
  return {
    subject: `unknown cost ${service} ${model}`,
    text: `I could not bill ${name} for ${asCodeList([model])} at ${asCodeList([service])}, since I do not know what ` +
      "it cost. Add its prices to `prices` in nova.json. Until then you pay for it.",
  };
}
