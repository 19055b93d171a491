import { UserError } from "../../../../host/user_error.ts";
import {
  type FormAction,
  type FormFields,
  type FormResult,
  HttpError,
  type PageRequest,
  type Route,
} from "../../../api/dashboard.ts";
import type { Account, Accounts } from "../accounts/accounts.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { OrderNotices } from "../orders/order_notices.ts";
import type { Order, Orders } from "../orders/orders.ts";
import type { ServiceContext } from "../settings/context.ts";

/** What the service's pages work with. */
export interface Portal {
  context: ServiceContext;
  accounts: Accounts;
  ledger: Ledger;
  orders: Orders;
  orderNotices: OrderNotices;
}

export const forStaff = ({ accounts }: Portal): Route["allows"] => ({ userId }) => accounts.isStaff(userId);

/** For staff, and the members of the account in the path. To anyone else, a missing account looks like another's. */
export const forMembers = ({ accounts }: Portal): Route["allows"] => ({ userId, params: { accountId = "" } }) =>
  accounts.maySee(userId, accountId);

export function accountIn({ accounts }: Portal, { params: { accountId = "" } }: PageRequest): Account {
  const account = accounts.get(accountId);
  if (!account) throw new HttpError(404, "There is no such customer.");
  return account;
}

export function orderIn({ orders }: Portal, { params: { orderId = "" } }: PageRequest): Order {
  const order = orders.get(orderId.toUpperCase());
  if (!order) throw new HttpError(404, "There is no such order. It may have been deleted.");
  return order;
}

class FieldError extends UserError {
  constructor(readonly field: string, cause: UserError) {
    super(cause.message, { cause });
  }
}

/** Within a `staffAction`, shows a refusal of this work beside that field. */
export function inField<Value>(field: string, work: () => Value): Value {
  try {
    return work();
  } catch (error) {
    throw error instanceof UserError ? new FieldError(field, error) : error;
  }
}

/** A form that only staff may send. It makes all of its changes or none, and the log says who sent it. */
export function staffAction(
  portal: Portal,
  path: Route["path"],
  run: (form: FormFields, request: PageRequest) => FormResult,
): FormAction {
  const { store, log } = portal.context;
  return {
    path,
    allows: forStaff(portal),
    run(form, request) {
      try {
        const result = store.transaction(() => run(form, request));
        if (result.ok) log.info("staff form", { path, ...request.params, by: request.userId });
        return result;
      } catch (error) {
        if (error instanceof FieldError) return { ok: false, text: "", errors: { [error.field]: error.message } };
        throw error;
      }
    },
  };
}
