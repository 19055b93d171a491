import type { JSX } from "hono/jsx/jsx-runtime";

const [WIDTH, HEIGHT] = [1000, 200];
/** The stylesheet has this many colours for lines. Further lines are grey. */
const COLOURS = 5;

export type Point = [at: number, value: number];

export interface Line {
  name: string;
  /** Oldest first. */
  points: Point[];
}

interface ChartProps {
  lines: Line[];
  from: number;
  to: number;
  top: number;
  /** The labels of the time axis, evenly spaced. */
  times: string[];
  /** What the picture shows, for screen readers. */
  summary: string;
  threshold?: number;
  marks?: { at: number; value: number; name: string; isFilled: boolean }[];
  isShort?: boolean;
}

/** Lines over time. The picture is stretched to its card, so its words are HTML and its dots are lines' ends. */
export function LineChart(
  { lines, from, to, top, times, summary, threshold, marks = [], isShort }: ChartProps,
): JSX.Element {
  const place = ([at, value]: Point): string =>
    `${(WIDTH * (at - from) / (to - from)).toFixed(1)},${(HEIGHT * (1 - Math.min(value, top) / top)).toFixed(1)}`;
  return (
    <div class={isShort ? "plot short" : "plot"}>
      <div class="values" aria-hidden="true">{[top, top / 2, 0].map((value) => <small>{value}</small>)}</div>
      <svg viewBox={`0 0 ${WIDTH} ${HEIGHT}`} preserveAspectRatio="none" role="img" aria-label={summary}>
        <path class="grid" d={`M0,0H${WIDTH}M0,${HEIGHT / 2}H${WIDTH}M0,${HEIGHT}H${WIDTH}`} />
        {threshold !== undefined && <path class="threshold" d={`M${place([from, threshold])}H${WIDTH}`} />}
        {lines.map(({ name, points }, index) => (
          <polyline class={colourOf(index)} points={points.map(place).join(" ")}>
            <title>{name}</title>
          </polyline>
        )).reverse()}
        {marks.map(({ at, value, name, isFilled }) => (
          <g>
            <title>{name}</title>
            <path class="dot" d={`M${place([at, value])}h0`} />
            {!isFilled && <path class="dot hole" d={`M${place([at, value])}h0`} />}
          </g>
        ))}
      </svg>
      <div class="times" aria-hidden="true">{times.map((time) => <small>{time}</small>)}</div>
    </div>
  );
}

export function Legend({ lines }: { lines: Line[] }): JSX.Element {
  const others = lines.length - COLOURS;
  return (
    <ul class="legend">
      {lines.slice(0, COLOURS).map(({ name }, index) => (
        <li class={colourOf(index)}>
          <small>{name}</small>
        </li>
      ))}
      {others > 0 && (
        <li class={colourOf(COLOURS)}>
          <small>{others} more</small>
        </li>
      )}
    </ul>
  );
}

const colourOf = (index: number): string => index < COLOURS ? `series-${index + 1}` : "series-other";
