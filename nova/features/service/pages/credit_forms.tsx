import type { JSX } from "hono/jsx/jsx-runtime";
import { Field, Form, Select } from "../../../api/views/forms.tsx";
import { formatCredits } from "../ledger/credits.ts";
import type { Order } from "../orders/orders.ts";
import { signed } from "./parts.tsx";
import { describeEntry, type ShownEntry } from "./statement.ts";

/** With an order, a payment also fulfils that. Its amount is never filled in, since it must be what was paid. */
export function PaymentForm({ accountId, order }: { accountId: string; order?: Order }): JSX.Element {
  const action = `/api/customers/${accountId}/payments`;
  const wanted = order?.credits ? ` The order asks for ${formatCredits(order.credits)}.` : "";
  return (
    <Form
      action={action}
      confirmFrom={`${action}/question`}
      hidden={{ orderId: order?.id }}
      submit="Issue credits"
      clears
    >
      <Field name="amount" label="Credits paid for" hint={`100 credits cover one US dollar of use.${wanted}`}>
        <input name="amount" inputmode="decimal" required />
      </Field>
      <Field name="reference" label="Payment reference" hint="The invoice's or the transfer's number. Each works once.">
        <input name="reference" required />
      </Field>
      <Field name="note" label="Note for the customer (optional)">
        <input name="note" />
      </Field>
    </Form>
  );
}

export function CorrectionForm({ accountId, entries }: { accountId: string; entries: ShownEntry[] }): JSX.Element {
  const action = `/api/customers/${accountId}/corrections`;
  const choices = entries.map((entry) => ({
    id: `${entry.id}`,
    name: `${entry.id}: ${describeEntry(entry)}, ${signed(entry.amount)}`,
  }));
  return (
    <Form action={action} confirmFrom={`${action}/question`} submit="Enter the correction" clears>
      <input type="hidden" name="requestId" value={crypto.randomUUID()} data-follows />
      <Field name="amount" label="Change in credits" hint="Such as 250 to add them, or -250 to take them away.">
        <input name="amount" required />
      </Field>
      <Field name="entryId" label="Entry that was wrong">
        <Select name="entryId" choices={choices} none="None in particular" />
      </Field>
      <Field name="reason" label="Reason" hint="The customer sees it. The wrong entry stays on their statement.">
        <input name="reason" required />
      </Field>
    </Form>
  );
}
