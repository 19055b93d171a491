import type { JSX } from "hono/jsx/jsx-runtime";
import { definePage, type Page } from "../../../api/dashboard.ts";
import { Card, List, Row } from "../../../api/views/cards.tsx";
import { Field, Form, SearchForm } from "../../../api/views/forms.tsx";
import { countOf } from "../../../api/wording.ts";
import { CorrectionForm, PaymentForm } from "./credit_forms.tsx";
import { namesOf } from "./names.ts";
import { AccountBadge, AccountRow, AccountTabs, creditsAndDollars, EntryList, OrderRow } from "./parts.tsx";
import { accountIn, forStaff, type Portal } from "./portal.ts";
import { shownEntry } from "./statement.ts";

const MAX_ENTRIES = 50;

export function customersPage(portal: Portal): Page {
  const { accounts, ledger } = portal;
  return definePage({
    path: "/customers",
    title: "Customers",
    allows: forStaff(portal),
    load: ({ query: { q = "" } }) => ({
      customers: accounts.all()
        .map((account) => ({
          ...account,
          balance: ledger.balanceOf(account.id),
          members: accounts.membersOf(account.id),
          servers: accounts.serversOf(account.id),
        }))
        .filter(({ name, members, servers }) =>
          [name, ...members, ...servers].some((text) => text.toLowerCase().includes(q.trim().toLowerCase()))
        ),
    }),
    view: ({ customers }, { query: { q } }) => (
      <>
        <Card title={countOf(customers.length, "customer")} id="customers" wide>
          <SearchForm words={q} label="Search the customers" placeholder="Name, or a member's or a server's ID" />
          <List
            items={customers}
            empty={q ? "No customer matches." : "Make the first from an order, or below."}
            row={(one) => (
              <AccountRow
                account={one}
                href={`/customers/${one.id}`}
                detail={`${countOf(one.servers.length, "server")} · ${countOf(one.members.length, "member")}`}
              />
            )}
          />
        </Card>
        <Card title="A customer without an order" wide>
          <Form action="/api/customers" submit="Make the customer" clears>
            <Field name="name" label="Customer's name">
              <input name="name" required />
            </Field>
          </Form>
        </Card>
      </>
    ),
  });
}

export function customerPage(portal: Portal): Page {
  const { context, accounts, ledger, orders } = portal;
  return definePage({
    path: "/customers/:accountId",
    title: "Customer",
    allows: forStaff(portal),
    async load(request) {
      const account = accountIn(portal, request);
      const [memberIds, guildIds] = [accounts.membersOf(account.id), accounts.serversOf(account.id)];
      const entries = ledger.entries(account.id, { kinds: ["payment", "correction"], limit: MAX_ENTRIES });
      const balance = ledger.balanceOf(account.id);
      const [people, servers] = await Promise.all([
        namesOf(context, "user", [...memberIds, ...entries.map(({ userId }) => userId)]),
        namesOf(context, "server", guildIds),
      ]);
      const problemOf = (id: string): string | undefined =>
        !servers[id]
          ? "Nova does not find this server. Check the ID, and that the bot has been invited."
          : !context.servers.ids.includes(id)
          ? "Its members cannot use Nova until the owner lists it under community in nova.json."
          : undefined;
      return {
        account,
        balance,
        members: memberIds.map((id) => ({ id, name: people[id] })),
        servers: guildIds.map((id) => ({ id, name: servers[id], problem: problemOf(id) })),
        entries: entries.map((one) => ({
          ...shownEntry(one),
          enteredBy: one.userId && (people[one.userId] ?? one.userId),
        })),
        orders: orders.ofAccount(account.id).reverse(),
      };
    },
    titleOf: ({ account }) => account.name,
    view({ account, balance, members, servers, entries, orders }) {
      const base = `/api/customers/${account.id}`;
      return (
        <>
          <AccountTabs account={account} isManaging />
          <Card title="Payments and corrections" wide>
            <p>
              The balance is <strong>{creditsAndDollars(balance)}</strong>.{" "}
              <AccountBadge account={account} balance={balance} />
            </p>
            <EntryList entries={entries} empty="No credits have been issued." />
            {entries.length === MAX_ENTRIES && (
              <small>These are the latest {MAX_ENTRIES}. The statements have all.</small>
            )}
          </Card>
          {!account.isEnterprise && (
            <Card title="Issue credits">
              <PaymentForm accountId={account.id} />
            </Card>
          )}
          <Card title="Correct a mistake">
            <CorrectionForm accountId={account.id} entries={entries} />
          </Card>
          <IdsCard
            noun="member"
            title="Members"
            action={`${base}/members`}
            field="userId"
            items={members}
            label="User's ID"
            hint="A member can sign in to see the balance, usage and statements. They can change nothing."
            afterRemoval="They will no longer see this account."
          />
          <IdsCard
            noun="server"
            title="Servers"
            action={`${base}/servers`}
            field="guildId"
            items={servers}
            label="Server's ID"
            hint="This customer pays for all use in its servers."
            afterRemoval="Nova goes on working there, and nobody is billed for it."
          />
          <Card title="Orders">
            <List items={orders} empty="None is this customer's." row={(order) => <OrderRow order={order} />} />
          </Card>
          <Card title="Name">
            <Form action={`${base}/name`} submit="Rename" edits>
              <Field name="name" label="Customer's name">
                <input name="name" value={account.name} required />
              </Field>
            </Form>
          </Card>
        </>
      );
    },
  });
}

interface IdsCardProps {
  noun: string;
  title: string;
  action: string;
  field: string;
  items: { id: string; name?: string; problem?: string }[];
  label: string;
  hint: string;
  afterRemoval: string;
}

/** A list of members or servers, to add to and remove from. */
function IdsCard({ noun, title, action, field, items, label, hint, afterRemoval }: IdsCardProps): JSX.Element {
  return (
    <Card title={title}>
      <List
        items={items}
        empty={`It has no ${noun} yet.`}
        row={({ id, name, problem }) => (
          <Row title={name ?? `Unknown ${noun}`} detail={id} more={problem && <small class="warn">{problem}</small>}>
            <Form
              action={`${action}/remove`}
              hidden={{ [field]: id }}
              submit="Remove"
              about={name ?? id}
              confirm={`Remove ${name ?? id}? ${afterRemoval}`}
            />
          </Row>
        )}
      />
      <Form action={action} submit={`Add the ${noun}`} clears>
        <Field name={field} label={label} hint={hint}>
          <input name={field} required />
        </Field>
      </Form>
    </Card>
  );
}
