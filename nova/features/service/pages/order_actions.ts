import { UserError } from "../../../../host/user_error.ts";
import { conflictsIn, type FormAction } from "../../../api/dashboard.ts";
import { countOf } from "../../../api/wording.ts";
import { paragraphs } from "../orders/order_form.ts";
import { isOrderState, STATE_LABELS } from "../orders/orders.ts";
import { createCustomer } from "./customer_actions.ts";
import { inField, orderIn, type Portal, staffAction } from "./portal.ts";
import { registeringServer } from "./server_registration.ts";

export const MAX_NOTE_LENGTH = 2000;

export function orderActions(portal: Portal): FormAction[] {
  const { accounts, orders } = portal;
  return [
    // This comes first, or its last word would be taken for an order's ID.
    staffAction(portal, "/orders/decline", ({ ids = "" }, { userId: staffId }) => {
      const stillNew = [...new Set(ids.split(/[\s,]+/))].filter((id) => orders.get(id)?.state === "new");
      for (const id of stillNew) orders.change(id, { staffId, state: "declined" });
      return { ok: true, text: `Declined ${countOf(stillNew.length, "new order")}.` };
    }),

    staffAction(portal, "/orders/:orderId", (form, request) => {
      const order = orderIn(portal, request);
      const { state = order.state } = form;
      if (!isOrderState(state)) {
        return { ok: false, text: "", errors: { state: `Choose one of ${Object.keys(STATE_LABELS).join(", ")}.` } };
      }
      const conflict = conflictsIn(form, request.loaded, { state: order.state });
      if (conflict) return { ok: false, text: "Someone has changed the state meanwhile. Nothing was saved.", conflict };
      const note = inField("note", () => paragraphs(form.note ?? "", MAX_NOTE_LENGTH));
      if (!orders.change(order.id, { staffId: request.userId, state, note })) {
        return { ok: true, text: "Nothing changed." };
      }
      return {
        ok: true,
        text: state === order.state ? "The note is added." : `${order.id} is now: ${STATE_LABELS[state]}.`,
      };
    }),

    registeringServer(
      portal,
      staffAction(portal, "/orders/:orderId/customer", (form, request) => {
        const order = orderIn(portal, request);
        const { accountId } = form;
        if (order.accountId && !accountId) {
          throw new UserError(
            `This order belongs to ${accounts.require(order.accountId).name} already. Nothing was made.`,
          );
        }
        const account = accountId
          ? inField("accountId", () => accounts.require(accountId))
          : createCustomer(portal, form);
        const note = accountId ? `Added to the customer ${account.name}.` : `Made the customer ${account.name}.`;
        const state = ["new", "contacted"].includes(order.state) ? "awaiting-payment" : undefined;
        orders.change(order.id, { staffId: request.userId, accountId: account.id, state, note });
        return { ok: true, text: note, data: { accountId: account.id } };
      }),
    ),

    staffAction(portal, "/orders/:orderId/delete", (_, request) => {
      const { id } = orderIn(portal, request);
      orders.delete(id);
      return { ok: true, text: `Order ${id} is deleted.`, location: "/orders" };
    }),
  ];
}
