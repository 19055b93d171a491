import type { JSX } from "hono/jsx/jsx-runtime";
import { Badge, List, RelativeTime, Row } from "../../../api/views/cards.tsx";
import type { Account } from "../accounts/accounts.ts";
import { CREDIT, describeCredits, formatCredits } from "../ledger/credits.ts";
import { type Order, type OrderState, STATE_LABELS } from "../orders/orders.ts";
import { describeEntry, type ShownEntry } from "./statement.ts";

const TONES: Partial<Record<OrderState, "good" | "warn">> = { new: "warn", fulfilled: "good" };
const DOLLARS = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD", signDisplay: "negative" });
const DAY = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeZone: "UTC" });

export const dollars = (amount: number): string => DOLLARS.format(amount / CREDIT / 100);
export const creditsAndDollars = (amount: number): string => `${describeCredits(amount)} (${dollars(amount)} of use)`;
export const signed = (amount: number): string => `${amount > 0 ? "+" : ""}${formatCredits(amount)}`;

export function StateBadge({ state }: { state: OrderState }): JSX.Element {
  return <Badge tone={TONES[state]}>{STATE_LABELS[state]}</Badge>;
}

export function AccountBadge({ account, balance }: { account: Account; balance: number }): JSX.Element | null {
  if (account.isEnterprise) return <Badge>Own keys</Badge>;
  return balance > 0 ? null : <Badge tone="bad">No credits</Badge>;
}

/** The row of links under a page's heading. */
export function Tabs(
  { label, links }: { label: string; links: [href: string, text: string, isHere?: boolean][] },
): JSX.Element {
  return (
    <nav class="tabs wide" aria-label={label}>
      {links.map(([href, text, isHere]) => <a href={href} aria-current={isHere ? "page" : undefined}>{text}</a>)}
    </nav>
  );
}

/** For staff, the two sides of an account. */
export function AccountTabs({ account: { id }, isManaging }: { account: Account; isManaging?: boolean }): JSX.Element {
  return (
    <Tabs
      label="Customer"
      links={[[`/customers/${id}`, "Manage", isManaging], [`/accounts/${id}`, "What the customer sees", !isManaging]]}
    />
  );
}

export function AccountRow(
  { account, href, detail }: { account: Account & { balance: number }; href: string; detail: string },
): JSX.Element {
  const { name, balance, isEnterprise } = account;
  return (
    <Row
      title={
        <>
          <a href={href}>{name}</a> <AccountBadge account={account} balance={balance} />
        </>
      }
      detail={detail}
    >
      {!isEnterprise && <span class="amount">{describeCredits(balance)}</span>}
    </Row>
  );
}

export function OrderRow({ order }: { order: Order }): JSX.Element {
  const { id, name, state, credits, createdAt } = order;
  return (
    <Row
      title={
        <>
          <a href={`/orders/${id}`}>{name}</a> <StateBadge state={state} />
        </>
      }
      detail={
        <>
          {id} · <RelativeTime at={createdAt} />
          {credits && ` · ${describeCredits(credits)}`}
        </>
      }
    />
  );
}

/** Payments and corrections. `enteredBy` is for staff. */
export function EntryList(
  { entries, empty }: { entries: (ShownEntry & { enteredBy?: string })[]; empty: string },
): JSX.Element {
  return (
    <List
      items={entries}
      empty={empty}
      row={(entry) => (
        <Row
          title={describeEntry(entry)}
          detail={[DAY.format(entry.at), `entry ${entry.id}`, entry.enteredBy && `by ${entry.enteredBy}`, entry.note]
            .filter(Boolean).join(" · ")}
        >
          <span class={entry.amount > 0 ? "amount good" : "amount"}>{signed(entry.amount)}</span>
        </Row>
      )}
    />
  );
}
