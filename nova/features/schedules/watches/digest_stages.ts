import { estimateTokens } from "../../../../agents/mod.ts";
import { compareIds } from "../../../../gateway/protocol/snowflake.ts";

/** The most model calls that read messages for one digest. */
export const MAX_STAGES = 60;

/** One message, as the model is shown it. */
export interface Line {
  id: string;
  channelId: string;
  /** Names the channel and the day. It is written above the first line that has it. */
  heading: string;
  /** What the model writes to cite the message, such as `m12`. */
  tag: string;
  text: string;
  tokens: number;
}

export interface StageSize {
  messages: number;
  tokens: number;
}

export interface StagePlan {
  /** The lines of each model call, by channel, with the quietest channels first. */
  stages: Line[][];
  /** The lines that did not fit: the earliest of the busiest channels. */
  surplus: Line[];
}

/** Divides lines, oldest first, into stages. If there are too many, each channel keeps an equal number of its newest. */
export function planStages(lines: Line[], size: StageSize): StagePlan {
  const channels = [...Map.groupBy(lines, ({ channelId }) => channelId).values()].sort((a, b) => a.length - b.length);
  const ordered = channels.flat();
  const byClaim = channels.flatMap((some) => some.map((line, index) => ({ line, newer: some.length - index })))
    .sort((a, b) => a.newer - b.newer || compareIds(b.line.id, a.line.id)).map(({ line }) => line);
  const planFor = (count: number): StagePlan => {
    const surplus = new Set(byClaim.slice(count));
    return { stages: pack(ordered.filter((line) => !surplus.has(line)), size), surplus: [...surplus] };
  };

  let [fits, tooMany] = [0, lines.length + 1];
  for (let count = lines.length; tooMany - fits > 1; count = Math.floor((fits + tooMany) / 2)) {
    if (planFor(count).stages.length <= MAX_STAGES) fits = count;
    else tooMany = count;
  }
  return planFor(fits);
}

export function transcriptOf(stage: Line[]): string {
  return stage.map(({ heading, text }, index) => heading === stage[index - 1]?.heading ? text : `${heading}\n${text}`)
    .join("\n");
}

/** Groups consecutive items, each group within a size. An item that is too large gets a group of its own. */
export function pack<Item extends { tokens: number; heading?: string }>(items: Item[], size: StageSize): Item[][] {
  const groups: Item[][] = [];
  let room = 0;
  for (const item of items) {
    const group = groups.at(-1);
    const costAfter = (previous?: Item): number =>
      item.tokens + (item.heading === previous?.heading ? 0 : estimateTokens(item.heading ?? ""));
    room -= costAfter(group?.at(-1));
    if (group && room >= 0 && group.length < size.messages) group.push(item);
    else {
      groups.push([item]);
      room = size.tokens - costAfter();
    }
  }
  return groups;
}
