import type { JSX } from "hono/jsx/jsx-runtime";
import { definePage, type Page } from "../../../api/dashboard.ts";
import { Card, List, Warning } from "../../../api/views/cards.tsx";
import { Form, SearchForm } from "../../../api/views/forms.tsx";
import { countOf } from "../../../api/wording.ts";
import { MAX_NEW_ORDERS } from "../orders/order_limits.ts";
import { isOrderState, OPEN_STATES, type Order, STATE_LABELS } from "../orders/orders.ts";
import { OrderRow, Tabs } from "./parts.tsx";
import { forStaff, type Portal } from "./portal.ts";

const PAGE_SIZE = 50;
const STATES = Object.keys(STATE_LABELS).filter(isOrderState);

export function queuePage(portal: Portal): Page {
  const { orders } = portal;
  return definePage({
    path: "/orders",
    title: "Orders",
    allows: forStaff(portal),
    fresh: "poll",
    load({ query: { state, q: words = "", from } }) {
      const states = words ? STATES : isOrderState(state) ? [state] : OPEN_STATES;
      const found = orders.find({ states, words });
      // Work that is still to do is taken in turn. Of anything else, the latest matters most.
      if (!states.every((one) => OPEN_STATES.includes(one))) found.reverse();
      const start = Math.max(0, Math.trunc(Number(from)) || 0);
      return {
        orders: found.slice(start, start + PAGE_SIZE),
        total: found.length,
        nextFrom: start + PAGE_SIZE < found.length ? start + PAGE_SIZE : undefined,
        counts: Object.fromEntries(STATES.map((one) => [one, orders.countIn([one])])),
      };
    },
    view: ({ orders, total, nextFrom, counts }, { query: { state = "", q = "" } }) => (
      <>
        <Tabs
          label="State"
          links={[
            ["/orders", "Open", !q && !isOrderState(state)],
            ...STATES.map((one): [string, string, boolean] => [
              `/orders?state=${one}`,
              `${STATE_LABELS[one]} (${counts[one]})`,
              !q && one === state,
            ]),
          ]}
        />
        {(counts.new ?? 0) >= MAX_NEW_ORDERS && (
          <Warning>With {MAX_NEW_ORDERS} new orders waiting, the form takes no more. Answer or decline some.</Warning>
        )}
        <Card title={countOf(total, "order")} id="queue" wide>
          <SearchForm words={q} label="Search all orders" placeholder="Reference or name" />
          <List
            items={orders}
            empty={q ? "No order matches." : "There are none here."}
            row={(order) => <OrderRow order={order} />}
          />
          {(q || state === "new") && <DeclineForm orders={orders} />}
          {nextFrom && <a href={`/orders?${new URLSearchParams({ state, q, from: `${nextFrom}` })}`}>More orders</a>}
          <small>
            People order with <a href="/order">the public form</a>.
          </small>
        </Card>
      </>
    ),
  });
}

/** Clears spam. It names the orders that are shown, so none that has come since is declined unseen. */
function DeclineForm({ orders }: { orders: Order[] }): JSX.Element | null {
  const ids = orders.filter(({ state }) => state === "new").map(({ id }) => id);
  if (ids.length === 0) return null;
  const label = `Decline the ${countOf(ids.length, "new order")} shown`;
  return (
    <Form
      action="/api/orders/decline"
      hidden={{ ids: ids.join(", ") }}
      submit={label}
      confirm={`${label}?`}
      look="danger"
    />
  );
}
