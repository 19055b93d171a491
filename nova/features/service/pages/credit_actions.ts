import { UserError } from "../../../../host/user_error.ts";
import type { FormAction, FormFields } from "../../../api/dashboard.ts";
import { describeCredits, parseCredits } from "../ledger/credits.ts";
import { creditsAndDollars } from "./parts.tsx";
import { accountIn, inField, type Portal, staffAction } from "./portal.ts";

const amountIn = ({ amount = "" }: FormFields): number => inField("amount", () => parseCredits(amount));

/** An entry can never be removed, so each form first asks its `question`, which gives the amount in dollars too. */
export function creditActions(portal: Portal): FormAction[] {
  const { ledger, orders } = portal;
  return [
    staffAction(portal, "/customers/:accountId/payments/question", (form, request) => {
      const { name } = accountIn(portal, request);
      return {
        ok: true,
        text: `Issue ${creditsAndDollars(amountIn(form))} to ${name}, for "${form.reference ?? ""}"?`,
      };
    }),

    staffAction(portal, "/customers/:accountId/payments", (form, request) => {
      const { id: accountId, name } = accountIn(portal, request);
      const { reference = "", note, orderId } = form;
      const staffId = request.userId;
      if (orderId && orders.get(orderId)?.accountId !== accountId) {
        throw new UserError("That order has been deleted, or is another customer's. Nothing was issued.");
      }
      const entry = ledger.issue({ accountId, amount: amountIn(form), reference, note, staffId });
      const issued = `Issued ${describeCredits(entry.amount)} to ${name}, for "${entry.reference}".`;
      if (orderId) orders.change(orderId, { staffId, state: "fulfilled", note: issued });
      return {
        ok: true,
        text: `${issued} The balance is ${describeCredits(entry.balance)}.`,
        data: { entryId: entry.id },
      };
    }),

    staffAction(portal, "/customers/:accountId/corrections/question", (form, request) => {
      const { id, name } = accountIn(portal, request);
      const amount = amountIn(form);
      const change = amount < 0 ? `Take ${creditsAndDollars(-amount)} from` : `Add ${creditsAndDollars(amount)} to`;
      return {
        ok: true,
        text: `${change} ${name}? The balance will be ${describeCredits(ledger.balanceOf(id) + amount)}.`,
      };
    }),

    staffAction(portal, "/customers/:accountId/corrections", (form, request) => {
      const { id: accountId } = accountIn(portal, request);
      const { reason = "", entryId, requestId } = form;
      const correctsId = entryId ? Number(entryId) || 0 : undefined;
      const { id } = ledger.correct({
        accountId,
        amount: amountIn(form),
        reason,
        correctsId,
        requestId,
        staffId: request.userId,
      });
      const balance = describeCredits(ledger.balanceOf(accountId));
      return { ok: true, text: `The correction is entry ${id}. The balance is ${balance}.`, data: { entryId: id } };
    }),
  ];
}
