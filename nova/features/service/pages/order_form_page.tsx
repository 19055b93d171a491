import { type DashboardContent, HttpError, type PublicAction, type PublicPage } from "../../../api/dashboard.ts";
import { Field, Form } from "../../../api/views/forms.tsx";
import { MAX_LENGTHS, readOrder } from "../orders/order_form.ts";
import { OrderLimits } from "../orders/order_limits.ts";
import { ORDER_ID } from "../orders/orders.ts";
import type { Portal } from "./portal.ts";

/** Room for every field at its longest, in JSON's longest escapes. */
const MAX_BODY_BYTES = 16 * 1024;

const formPage: PublicPage = {
  path: "/order",
  title: "Order Nova for your server",
  linkLabel: "Order Nova for your server",
  view: ({ query: { name } }) => (
    <>
      <p>
        Nova runs on prepaid credits. 100 credits cover one US dollar of use, at the AI services' list prices. Tell us
        what you need, and we will get in touch with the price and how to pay.
      </p>
      <p>
        <strong>No card is taken here, and sending this costs nothing.</strong>
      </p>
      <noscript>
        <p class="warning">This form needs JavaScript.</p>
      </noscript>
      <Form action="/api/order" submit="Send the order">
        <Field name="name" label="Your name, or your community's">
          <input name="name" value={name?.slice(0, MAX_LENGTHS.name)} maxlength={MAX_LENGTHS.name} required />
        </Field>
        <Field name="contact" label="Email address or Discord username">
          <input name="contact" maxlength={MAX_LENGTHS.contact} autocomplete="email" autocapitalize="none" required />
        </Field>
        <Field name="credits" label="Credits wanted (optional)">
          <input name="credits" inputmode="decimal" placeholder="Such as 2000" />
        </Field>
        <Field
          name="guildId"
          label="Your server's ID (optional)"
          hint="Turn on Developer Mode in Discord's Advanced settings. The server's menu then has Copy Server ID."
        >
          <input name="guildId" />
        </Field>
        <Field
          name="userId"
          label="Your Discord user ID (optional)"
          hint="Your profile has Copy User ID. With it, you can sign in to see your balance."
        >
          <input name="userId" />
        </Field>
        <Field name="message" label="What should Nova do for you? (optional)">
          <textarea name="message" maxlength={MAX_LENGTHS.message} rows={4} />
        </Field>
      </Form>
      <small>
        Only our staff see what you send. Already a customer? <a href="/sign-in">Sign in</a>.
      </small>
    </>
  ),
};

/** It looks nothing up, so it tells a stranger nothing about any order. */
const sentPage: PublicPage = {
  path: "/order/sent",
  title: "Your order has been sent",
  view({ query: { id = "" } }) {
    if (!ORDER_ID.test(id)) throw new HttpError(404, "There is no such page.");
    return (
      <>
        <p>
          Its reference is <strong id="order-id">{id}</strong>. Keep that, since no confirmation is sent.
        </p>
        <p>
          Nothing has been charged. Our staff will get in touch about payment. Once your account is set up, you can{" "}
          <a href="/sign-in">sign in with Discord</a> to see its balance.
        </p>
      </>
    );
  },
};

export function orderFormContent({ orders, orderNotices }: Portal): DashboardContent {
  const limits = new OrderLimits(orders);
  const send: PublicAction = {
    path: "/order",
    maxBodyBytes: MAX_BODY_BYTES,
    run(form, { client }) {
      const read = readOrder(form);
      if ("errors" in read) return { ok: false, text: "", errors: read.errors };
      const same = orders.findSame(read.details);
      const refusal = !same && limits.take(client);
      if (refusal) throw new HttpError(429, refusal);
      const id = same?.id ?? orders.add(read.details);
      orderNotices.schedule();
      return { ok: true, text: `Order ${id} has been sent.`, data: { id }, location: `/order/sent?id=${id}` };
    },
  };
  return { publicPages: [formPage, sentPage], publicActions: [send] };
}
