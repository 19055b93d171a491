import type { Child } from "hono/jsx";
import type { JSX } from "hono/jsx/jsx-runtime";
import type { PageRequest } from "../../api/dashboard.ts";
import { Card, Figures, Warning } from "../../api/views/cards.tsx";
import { capitalised } from "../../api/wording.ts";
import { UsageChart } from "./chart.tsx";
import { NO_SERVER, type PageData } from "./page_data.ts";
import { describePeriod } from "./period.ts";
import type { ReportRow } from "./report.ts";
import type { Dimension } from "./totals.ts";
import { compact, describeCost, describeUse, remarksOn, tokensOf, warningOn } from "./wording.ts";

type Query = PageRequest["query"];

const USUAL_PERIOD = "this month";
const PERIODS = ["today", "7 days", USUAL_PERIOD, "last month", "this year", "all"];

function address(path: string, query: Query): string {
  const search = new URLSearchParams(Object.entries(query).flatMap(([name, value]) => value ? [[name, value]] : []));
  return search.size > 0 ? `${path}?${search}` : path;
}

export function UsagePage(data: PageData, { period: written, server }: Query): JSX.Element {
  const { from, to, step, rows, total, rankings, problem } = data;
  const period = problem ? undefined : written;
  const csvLink = (by?: Dimension): string => address("/usage.csv", { period: `${from} to ${to}`, server, by });
  const warning = warningOn(total);
  const serverLink = ({ id, name }: ReportRow): Child =>
    id === undefined ? name : <a href={address("/usage", { period, server: id || NO_SERVER })}>{name}</a>;
  return (
    <>
      <Card title={[data.serverName, describePeriod(data)].filter(Boolean).join(", ")} id="usage-total" wide>
        <PeriodChoice period={period} written={written} server={server} problem={problem} />
        {total.calls === 0 ? <p class="empty">No model or service was used in this period.</p> : (
          <>
            <Figures figures={{ Cost: describeCost(total), Calls: total.calls, Tokens: compact(tokensOf(total)) }} />
            {warning && <Warning>{warning}</Warning>}
            {rows.length > 1 && <UsageChart step={step} rows={rows} total={total} />}
          </>
        )}
        <small>{[...remarksOn(total), `Days are in ${data.timeZone}.`].join(" ")}</small>
        <div class="actions">
          {total.calls > 0 && <a class="button" href={csvLink()}>Download CSV</a>}
          {server && <a class="button" href={address("/usage", { period })}>Show all servers</a>}
        </div>
      </Card>
      {total.calls > 0 && (
        <>
          {rankings.filter(({ by }) => !server || by !== "server").map(({ by, rows }) => (
            <TableCard by={by} rows={rows} csv={csvLink(by)} label={by === "server" ? serverLink : undefined} />
          ))}
          <TableCard by={step} rows={rows.filter(({ calls }) => calls > 0).reverse()} csv={csvLink(step)} wide />
        </>
      )}
    </>
  );
}

function PeriodChoice({ period, written, server, problem }: Query): JSX.Element {
  const current = period || USUAL_PERIOD;
  return (
    <div class="periods">
      <nav aria-label="Period">
        {PERIODS.map((one) => (
          <a href={address("/usage", { period: one, server })} aria-current={one === current ? "page" : undefined}>
            {capitalised(one)}
          </a>
        ))}
      </nav>
      <form class="search">
        {server && <input type="hidden" name="server" value={server} />}
        <input
          name="period"
          value={PERIODS.includes(written ?? "") ? "" : written}
          aria-label="Another period"
          aria-invalid={problem ? "true" : undefined}
          placeholder="Or type: 1 to 15 March"
        />
        <button type="submit">Show</button>
      </form>
      {problem && <p class="error" role="alert">{problem}</p>}
    </div>
  );
}

interface TableProps {
  by: Dimension;
  rows: ReportRow[];
  csv: string;
  label?(row: ReportRow): Child;
  wide?: boolean;
}

function TableCard({ by, rows, csv, label = ({ name }) => name, wide }: TableProps): JSX.Element {
  return (
    <Card title={`By ${by}`} wide={wide}>
      <table class="amounts">
        <thead>
          <tr>
            <th scope="col">{capitalised(by)}</th>
            <th scope="col">Calls</th>
            <th scope="col">Cost</th>
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr>
              <th scope="row">
                <bdi>{label(row)}</bdi>
                <small>{describeUse(row)}</small>
              </th>
              <td>{row.calls.toLocaleString("en")}</td>
              <CostCell {...row} />
            </tr>
          ))}
        </tbody>
      </table>
      <small>
        <a href={csv}>Every {by} as CSV</a>
      </small>
    </Card>
  );
}

/** "+ unknown" goes under its amount, so that the amounts line up. */
function CostCell(row: ReportRow): JSX.Element {
  const [amount, rest] = describeCost(row).split(/(?= \+)/);
  return <td>{amount}{rest && <small class="warn">{rest}</small>}</td>;
}
