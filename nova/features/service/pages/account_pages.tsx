import type { JSX } from "hono/jsx/jsx-runtime";
import {
  type DashboardContent,
  definePage,
  type Download,
  HttpError,
  type PageRequest,
} from "../../../api/dashboard.ts";
import { Card, Figures, List, Row, Warning } from "../../../api/views/cards.tsx";
import { capitalised, countOf } from "../../../api/wording.ts";
import type { Account } from "../accounts/accounts.ts";
import { isLow } from "../charging/low_balance.ts";
import { describeCredits, formatCredits } from "../ledger/credits.ts";
import type { UsageTotal } from "../ledger/ledger.ts";
import { namesOf } from "./names.ts";
import { AccountRow, AccountTabs, dollars, EntryList, signed } from "./parts.tsx";
import { accountIn, forMembers, type Portal } from "./portal.ts";
import { monthName, monthOf, monthsBetween, shownEntry, type Statement, statementOf } from "./statement.ts";
import { statementCsv } from "./statement_csv.ts";

const MAX_ENTRIES = 10;
const KIND_LABELS: Record<string, string> = {
  answer: "Answers",
  background: "Background work",
  embedding: "Indexing for search",
  search: "Web searches",
  image: "Images",
  video: "Videos",
};

/** What a customer's members see. Everything on these pages is read by the ID of the account in the path. */
export function accountContent(portal: Portal): DashboardContent {
  const { context, accounts, ledger } = portal;
  const allows = forMembers(portal);

  function monthIn(account: Account, { params: { month = "" } }: PageRequest): string {
    if (monthsBetween(account.createdAt, context.clock.now()).includes(month)) return month;
    throw new HttpError(404, "This account has no statement for that month.");
  }

  const listPage = definePage({
    path: "/accounts",
    title: "Your accounts",
    allows: () => true,
    load: ({ userId }) => ({
      accounts: accounts.ofMember(userId).map((account) => ({ ...account, balance: ledger.balanceOf(account.id) })),
    }),
    view: ({ accounts }) => (
      <Card title="Balances" wide>
        <List
          items={accounts}
          empty="You are not a member of any customer account."
          row={(one) => <AccountRow account={one} href={`/accounts/${one.id}`} detail="Usage and statements" />}
        />
      </Card>
    ),
  });

  const accountPage = definePage({
    path: "/accounts/:accountId",
    title: "Account",
    allows,
    async load(request) {
      const account = accountIn(portal, request);
      const statement = statementOf(ledger, account.id, monthOf(context.clock.now()));
      const servers = accounts.serversOf(account.id);
      return {
        account,
        balance: ledger.balanceOf(account.id),
        isLow: isLow(ledger, account),
        servers,
        statement,
        entries: ledger.entries(account.id, { kinds: ["payment", "correction"], limit: MAX_ENTRIES }).map(shownEntry),
        months: monthsBetween(account.createdAt, context.clock.now()),
        serverNames: await namesOf(context, "server", [...servers, ...statement.usage.server.map(({ key }) => key)]),
      };
    },
    titleOf: ({ account }) => account.name,
    view: ({ account, balance, isLow, servers, statement, entries, months, serverNames }, { userId }) => (
      <>
        {accounts.isStaff(userId) && <AccountTabs account={account} />}
        {!account.isEnterprise && balance <= 0 && (
          <Warning>
            This account has no credits, so Nova does no paid work in its servers. Moderation, welcomes and commands go
            on.
          </Warning>
        )}
        {isLow && <Warning>This account is low on credits. Paid work stops in its servers at zero.</Warning>}
        <Balance account={account} balance={balance} statement={statement} />
        <Usage account={account} statement={statement} serverNames={serverNames} alsoServers={servers} />
        <Card title="Latest payments and corrections">
          <EntryList entries={entries} empty="There are none yet." />
        </Card>
        <Card title="Statements">
          <List
            items={months}
            empty=""
            row={(month) => (
              <Row
                title={<a href={`/accounts/${account.id}/statements/${month}`}>{monthName(month)}</a>}
                detail={month === statement.month && "So far"}
              >
                <CsvLink account={account} month={month} />
              </Row>
            )}
          />
        </Card>
      </>
    ),
  });

  const statementPage = definePage({
    path: "/accounts/:accountId/statements/:month",
    title: "Statement",
    allows,
    async load(request) {
      const account = accountIn(portal, request);
      const statement = statementOf(ledger, account.id, monthIn(account, request));
      const serverNames = await namesOf(context, "server", statement.usage.server.map(({ key }) => key));
      return { account, statement, serverNames, isFinal: statement.month < monthOf(context.clock.now()) };
    },
    titleOf: ({ account, statement }) => `${account.name}: ${monthName(statement.month)}`,
    view: ({ account, statement, serverNames, isFinal }) => (
      <>
        <Card title={isFinal ? "Statement" : "Statement so far"} wide>
          <Figures
            figures={{
              "Opening balance": formatCredits(statement.opening),
              Payments: signed(statement.paid),
              Corrections: signed(statement.corrected),
              Usage: signed(-statement.billed),
              [isFinal ? "Closing balance" : "Balance"]: formatCredits(statement.closing),
            }}
          />
          <small>Amounts are in credits, and 100 cover one US dollar of use. Months and days are in UTC.</small>
          <div class="actions">
            <CsvLink account={account} month={statement.month} />
            <a class="button" href={`/accounts/${account.id}`}>Back to the account</a>
          </div>
        </Card>
        <Usage account={account} statement={statement} serverNames={serverNames} />
        <Card title="Payments and corrections" wide>
          <EntryList entries={statement.entries} empty="There were none in this month." />
        </Card>
      </>
    ),
  });

  const csv: Download = {
    path: "/accounts/:accountId/statements/:month/csv",
    allows,
    async load(request) {
      const account = accountIn(portal, request);
      const month = monthIn(account, request);
      const text = await statementCsv(ledger, account.id, month, (ids) => namesOf(context, "server", ids));
      return { name: `statement-${account.id}-${month}.csv`, text };
    },
  };

  return { pages: [listPage, accountPage, statementPage], downloads: [csv] };
}

function CsvLink({ account, month }: { account: Account; month: string }): JSX.Element {
  const href = `/accounts/${account.id}/statements/${month}/csv`;
  return <a class="button" href={href} aria-label={`Download CSV: ${monthName(month)}`}>Download CSV</a>;
}

function Balance(
  { account, balance, statement }: { account: Account; balance: number; statement: Statement },
): JSX.Element {
  const calls = { "Calls this month": statement.calls };
  return account.isEnterprise
    ? (
      <Card title="Your own keys" wide>
        <Figures figures={{ "This month, in credits": formatCredits(statement.listPrice), ...calls }} />
        <small>Your use is shown at list price, and is never billed. A credit is one US cent.</small>
      </Card>
    )
    : (
      <Card title="Balance" wide>
        <Figures
          figures={{
            Credits: formatCredits(balance),
            "At list price": dollars(balance),
            "Used this month": formatCredits(statement.billed),
            ...calls,
          }}
        />
        <small>
          A credit covers one US cent of use. All of your servers share this balance.
          {balance < 0 && " A call's cost is known only afterwards, so a balance can end below zero."}
        </small>
        <div class="actions">
          <a class="button primary" href={`/order?${new URLSearchParams({ name: account.name })}`}>Order credits</a>
        </div>
      </Card>
    );
}

interface UsageProps {
  account: Account;
  statement: Statement;
  serverNames: Record<string, string>;
  /** Servers to list even if they have used nothing. */
  alsoServers?: string[];
}

function Usage({ account, statement, serverNames, alsoServers = [] }: UsageProps): JSX.Element {
  const { month, usage, estimates } = statement;
  const idle = alsoServers.filter((id) => !usage.server.some(({ key }) => key === id))
    .map((key) => ({ key, calls: 0, billed: 0, listPrice: 0, unpriced: 0 }));
  const group = (title: string, totals: UsageTotal[], labelOf: (key: string) => string): JSX.Element => (
    <div>
      <h3>{title}</h3>
      <List
        items={totals}
        empty="Nothing was used."
        row={({ key, calls, billed, listPrice, unpriced }) => (
          <Row
            title={key ? labelOf(key) : "Other"}
            detail={`${calls.toLocaleString("en")} ${calls === 1 ? "call" : "calls"}${
              unpriced ? `, ${unpriced} with no price` : ""
            }`}
          >
            <span class="amount">{formatCredits(account.isEnterprise ? listPrice : billed)}</span>
          </Row>
        )}
      />
    </div>
  );
  return (
    <Card title={`Credits used in ${monthName(month)}`} id="usage" wide>
      <div class="columns">
        {group("By server", [...usage.server, ...idle], (id) => serverNames[id] ?? `Server ${id}`)}
        {group("By kind", usage.kind, (kind) => KIND_LABELS[kind] ?? capitalised(kind))}
        {group("By model", usage.model, (model) => model)}
      </div>
      {estimates.calls > 0 && (
        <small>
          {`This includes ${describeCredits(account.isEnterprise ? estimates.listPrice : estimates.billed)} ` +
            `estimated for ${countOf(estimates.calls, "call")} that the service did not count, such as stopped ones.`}
        </small>
      )}
    </Card>
  );
}
