import type { JSX } from "hono/jsx/jsx-runtime";
import { secondsText } from "../../api/wording.ts";

export const MAX_BARS = 40;
const [STEP, HEIGHT] = [10, 100];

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
        aria-label={`Oldest first: ${times.map(secondsText).join(", ")}`}
      >
        {times.map((ms, index) => {
          const height = Math.max(2, HEIGHT * ms / longest);
          return (
            <rect x={index * STEP + 1} y={HEIGHT - height} width={STEP - 2} height={height}>
              <title>{secondsText(ms)}</title>
            </rect>
          );
        })}
      </svg>
      <figcaption>
        The last {times.length === 1 ? "answer" : `${times.length} answers`}. The tallest bar is {secondsText(longest)}.
      </figcaption>
    </figure>
  );
}
