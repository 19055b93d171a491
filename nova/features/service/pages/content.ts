import type { DashboardContent, MenuLink } from "../../../api/dashboard.ts";
import { accountContent } from "./account_pages.tsx";
import { creditActions } from "./credit_actions.ts";
import { customerActions } from "./customer_actions.ts";
import { customerPage, customersPage } from "./customer_pages.tsx";
import { orderActions } from "./order_actions.ts";
import { orderFormContent } from "./order_form_page.tsx";
import { orderPage } from "./order_page.tsx";
import type { Portal } from "./portal.ts";
import { queuePage } from "./queue_page.tsx";

const STAFF_LINKS: MenuLink[] = [{ path: "/orders", label: "Orders" }, { path: "/customers", label: "Customers" }];

/** The public order form, the staff's pages and the customers'. */
export function serviceContent(portal: Portal): DashboardContent {
  const { accounts } = portal;
  const { pages = [], downloads } = accountContent(portal);
  return {
    ...orderFormContent(portal),
    pages: [queuePage(portal), orderPage(portal), customersPage(portal), customerPage(portal), ...pages],
    actions: [...orderActions(portal), ...customerActions(portal), ...creditActions(portal)],
    downloads,
    menuFor: (userId) => [
      ...accounts.isStaff(userId) ? STAFF_LINKS : [],
      ...accounts.ofMember(userId).map(({ id, name }): MenuLink => ({ path: `/accounts/${id}`, label: name })),
    ],
  };
}
