import type { JSX } from "hono/jsx/jsx-runtime";
import { measureOf } from "./measure.ts";
import type { ReportRow, Timeline } from "./report.ts";
import { counted, describeCost, describeUse } from "./wording.ts";

const [STEP, HEIGHT] = [10, 200];

/** The least round number that is not below the amount, and whose half is round too. */
function roundUp(amount: number): number {
  const power = 10 ** Math.floor(Math.log10(amount));
  return Math.max(2, power * ([1, 2, 3, 4, 6, 8].find((digit) => digit * power >= amount) ?? 10));
}

const describe = (row: ReportRow): string =>
  `${row.name}: ${[describeCost(row), counted(row.calls, "call"), describeUse(row)].filter(Boolean).join(", ")}`;

/** A bar for each day or month. The picture is stretched to its card, so its words are HTML. */
export function UsageChart({ step, rows, total }: Timeline): JSX.Element {
  const { name: measure, of, format } = measureOf(total);
  const top = roundUp(Math.max(...rows.map(of), 1));
  const width = rows.length * STEP;
  const marksUnknown = measure === "Cost" && total.unknownCalls > 0;
  // Labels are evenly spaced, so the middle one is left out where no bar is in the middle.
  const labelled = rows.length <= 7 ? rows : [rows[0], rows[(rows.length - 1) / 2], rows.at(-1)];
  return (
    <figure>
      <div class={rows.length <= 7 ? "plot bars few" : "plot bars"}>
        <div class="values" aria-hidden="true">{[top, top / 2, 0].map((value) => <small>{format(value)}</small>)}</div>
        <svg
          viewBox={`0 0 ${width} ${HEIGHT}`}
          preserveAspectRatio="none"
          role="img"
          aria-label={`${measure} by ${step}. The table below has the figures.`}
        >
          <path class="grid" d={`M0,0H${width}M0,${HEIGHT / 2}H${width}M0,${HEIGHT}H${width}`} />
          {rows.map((row, index) => {
            const height = of(row) > 0 ? Math.max(2, Math.round(HEIGHT * of(row) / top)) : 0;
            return row.calls > 0 && (
              <g>
                <title>{describe(row)}</title>
                <rect x={index * STEP + 1.5} y={HEIGHT - height} width={STEP - 3} height={height} />
                {marksUnknown && row.unknownCalls > 0 && (
                  <path class="dot" d={`M${(index + 0.5) * STEP},${HEIGHT - height - 7}h0`} />
                )}
              </g>
            );
          })}
        </svg>
        <div class="times" aria-hidden="true">{labelled.map((row) => <small>{row?.name}</small>)}</div>
      </div>
      <figcaption>
        {measure} by {step}.{marksUnknown && ` A dot marks a ${step} that also had calls of unknown cost.`}
      </figcaption>
    </figure>
  );
}
