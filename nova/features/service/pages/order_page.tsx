import type { JSX } from "hono/jsx/jsx-runtime";
import { definePage, type Page } from "../../../api/dashboard.ts";
import { Card, List, RelativeTime, Row } from "../../../api/views/cards.tsx";
import { Field, Form, optionsFrom, Select, type SelectOption } from "../../../api/views/forms.tsx";
import { MAX_LENGTHS } from "../orders/order_form.ts";
import { OPEN_STATES, type Order, STATE_LABELS } from "../orders/orders.ts";
import { PaymentForm } from "./credit_forms.tsx";
import { namesOf } from "./names.ts";
import { MAX_NOTE_LENGTH } from "./order_actions.ts";
import { creditsAndDollars, StateBadge } from "./parts.tsx";
import { forStaff, orderIn, type Portal } from "./portal.ts";

export function orderPage(portal: Portal): Page {
  const { context, accounts, ledger, orders } = portal;
  return definePage({
    path: "/orders/:orderId",
    title: "Order",
    allows: forStaff(portal),
    async load(request) {
      const order = orderIn(portal, request);
      const history = orders.historyOf(order.id);
      const account = accounts.get(order.accountId ?? "");
      const [people, servers] = await Promise.all([
        namesOf(context, "user", [order.userId, ...history.map(({ staffId }) => staffId)]),
        namesOf(context, "server", [order.guildId]),
      ]);
      return {
        order,
        history,
        names: { ...people, ...servers },
        account: account && { ...account, balance: ledger.balanceOf(account.id) },
        customers: accounts.all().map(({ id, name }) => ({ id, name })),
        serverHolder: accounts.ofServer(order.guildId)?.name,
      };
    },
    titleOf: ({ order }) => `Order ${order.id}`,
    view: ({ order, history, names, account, customers, serverHolder }) => (
      <>
        <Details order={order} names={names} />
        <Card title="State and notes">
          <Form action={`/api/orders/${order.id}`} submit="Save" edits clears>
            <Field name="state" label="State">
              <Select name="state" choices={optionsFrom(STATE_LABELS)} value={order.state} />
            </Field>
            <Field name="note" label="Add a note" hint="Only staff see notes.">
              <textarea name="note" maxlength={MAX_NOTE_LENGTH} rows={3} />
            </Field>
          </Form>
          <List
            items={history.toReversed()}
            empty="Nobody has worked on it yet."
            row={({ at, staffId, state, note }) => (
              <Row
                title={<>{staffId ? names[staffId] ?? staffId : "Someone"} {state && <StateBadge state={state} />}</>}
                detail={<RelativeTime at={at} />}
                more={note && <p class="prose">{note}</p>}
              />
            )}
          />
        </Card>
        {account && (
          <Card title="Customer" wide>
            <p>
              <a href={`/customers/${account.id}`}>{account.name}</a>{" "}
              {account.isEnterprise ? "uses its own keys" : `has ${creditsAndDollars(account.balance)}`}.
            </p>
            {OPEN_STATES.includes(order.state) && !account.isEnterprise && (
              <PaymentForm accountId={account.id} order={order} />
            )}
          </Card>
        )}
        {!account && <NewCustomer order={order} serverHolder={serverHolder} />}
        {customers.length > (account ? 1 : 0) && <ExistingCustomer order={order} customers={customers} />}
      </>
    ),
  });
}

function Details({ order, names }: { order: Order; names: Record<string, string> }): JSX.Element {
  const { name, contact, credits, userId, guildId, message } = order;
  const details = {
    Name: name,
    Contact: contact,
    Wants: credits && creditsAndDollars(credits),
    "Discord user": userId && `${names[userId] ?? "Not found"} (${userId})`,
    Server: guildId && `${names[guildId] ?? "The bot is not in it"} (${guildId})`,
  };
  return (
    <Card title="Details">
      <p>
        <StateBadge state={order.state} />{" "}
        <small>
          Sent <RelativeTime at={order.createdAt} />
        </small>
      </p>
      <ul class="rows">
        {Object.entries(details).flatMap(([label, value]) => value ? <Row title={label} more={<p>{value}</p>} /> : [])}
        {message && (
          <Row
            title="Message"
            more={
              <p>
                <span class="prose">{message}</span>
              </p>
            }
          />
        )}
      </ul>
      <Form
        action={`/api/orders/${order.id}/delete`}
        submit="Delete the order"
        look="danger"
        confirm="Delete this order and its notes for good? Its customer and credits stay."
      />
    </Card>
  );
}

function NewCustomer({ order, serverHolder }: { order: Order; serverHolder?: string }): JSX.Element {
  return (
    <Card title="Make a customer">
      <small>Anyone can type any ID into an order. Check that these are the customer's own.</small>
      <Form action={`/api/orders/${order.id}/customer`} submit="Make the customer">
        <Field name="name" label="Customer's name">
          <input name="name" value={order.name} maxlength={MAX_LENGTHS.name} required />
        </Field>
        <Field name="userId" label="First member's user ID" hint="A member can see the balance and the statements.">
          <input name="userId" value={order.userId} />
        </Field>
        <Field
          name="guildId"
          label="Server's ID"
          hint="Paid work stops in this server until the customer has credits."
          warning={serverHolder && `The order's server is registered to ${serverHolder}.`}
        >
          <input name="guildId" value={order.guildId} />
        </Field>
      </Form>
    </Card>
  );
}

function ExistingCustomer({ order, customers }: { order: Order; customers: SelectOption[] }): JSX.Element {
  return (
    <Card title={order.accountId ? "Move it to another customer" : "Or add it to a customer"} id="existing-customer">
      <Form
        action={`/api/orders/${order.id}/customer`}
        submit={order.accountId ? "Move the order" : "Add the order"}
        clears
      >
        <Field name="accountId" label="Existing customer" hint="Its members, servers and credits stay as they are.">
          <Select
            name="accountId"
            choices={customers.filter(({ id }) =>
              id !== order.accountId
            )}
            none="Choose…"
            required
          />
        </Field>
      </Form>
    </Card>
  );
}
