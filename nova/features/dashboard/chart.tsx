import type { JSX } from "hono/jsx/jsx-runtime";

export const MAX_BARS = 40;
const [STEP, HEIGHT] = [10, 100];

export const seconds = (ms: number): string => `${(ms / 1000).toFixed(1)} s`;

/** The latest times as bars, the newest on the right. */
export function Chart({ times }: { times: number[] }): JSX.Element {
  const slots = Math.max(times.length, 12);
  const longest = Math.max(...times, 1);
  return (
    <figure>
      <svg
        class="chart"
        viewBox={`0 0 ${slots * STEP} ${HEIGHT}`}
        preserveAspectRatio="none"
        role="img"
        aria-label={`Oldest first: ${times.map(seconds).join(", ")}`}
      >
        {times.map((ms, index) => {
          const height = Math.max(2, HEIGHT * ms / longest);
          return (
            <rect x={index * STEP + 1} y={HEIGHT - height} width={STEP - 2} height={height}>
              <title>{seconds(ms)}</title>
            </rect>
          );
        })}
      </svg>
      <figcaption>
        The last {times.length === 1 ? "answer" : `${times.length} answers`}. The tallest bar is {seconds(longest)}.
      </figcaption>
    </figure>
  );
}
