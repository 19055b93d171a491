import { conflictsIn, type FormAction, type FormFields } from "../../../api/dashboard.ts";
import type { Account } from "../accounts/accounts.ts";
import { accountIn, inField, type Portal, staffAction } from "./portal.ts";
import { registeringServer } from "./server_registration.ts";

/** Call it in a `staffAction`, so that a refused member or server leaves no customer behind. */
export function createCustomer({ accounts }: Portal, { name = "", userId = "", guildId = "" }: FormFields): Account {
  const account = inField("name", () => accounts.create(name));
  if (userId.trim()) inField("userId", () => accounts.addMember(account.id, userId));
  if (guildId.trim()) inField("guildId", () => accounts.addServer(account.id, guildId));
  return account;
}

export function customerActions(portal: Portal): FormAction[] {
  const { accounts, ledger } = portal;
  return [
    registeringServer(
      portal,
      staffAction(portal, "/customers", (form) => {
        const { id, name } = createCustomer(portal, form);
        return { ok: true, text: `Made the customer ${name}.`, data: { accountId: id }, location: `/customers/${id}` };
      }),
    ),

    staffAction(portal, "/customers/:accountId/name", (form, request) => {
      const { id, name } = accountIn(portal, request);
      const conflict = conflictsIn(form, request.loaded, { name });
      if (conflict) return { ok: false, text: "Someone has changed the name meanwhile.", conflict };
      inField("name", () => accounts.rename(id, form.name ?? name));
      return { ok: true, text: "Saved." };
    }),

    staffAction(portal, "/customers/:accountId/members", ({ userId = "" }, request) => {
      inField("userId", () => accounts.addMember(accountIn(portal, request).id, userId));
      return { ok: true, text: "They can now sign in with Discord, and see this account." };
    }),

    staffAction(
      portal,
      "/customers/:accountId/members/remove",
      ({ userId = "" }, request) =>
        accounts.removeMember(accountIn(portal, request).id, userId)
          ? { ok: true, text: "They can no longer see this account." }
          : { ok: false, text: "They are not a member of this account." },
    ),

    registeringServer(
      portal,
      staffAction(portal, "/customers/:accountId/servers", ({ guildId = "" }, request) => {
        const { id, isEnterprise } = accountIn(portal, request);
        inField("guildId", () => accounts.addServer(id, guildId));
        const isStopped = !isEnterprise && ledger.balanceOf(id) <= 0;
        return {
          ok: true,
          text: `The server is registered.${isStopped ? " Paid work stops there until you issue credits." : ""}`,
        };
      }),
    ),

    staffAction(
      portal,
      "/customers/:accountId/servers/remove",
      ({ guildId = "" }, request) =>
        accounts.removeServer(accountIn(portal, request).id, guildId)
          ? { ok: true, text: "The server is no longer billed." }
          : { ok: false, text: "That server is not registered to this customer." },
    ),
  ];
}
