import { askSupervisor } from "../../host/listener/client.ts";
import { addSchedule, ranSince } from "./clock.ts";
import { said, turnOf } from "./nova.ts";

/** On a busy machine, a digest of many stages takes longer than `nova.order` waits. */
const RUN_TIMEOUT_MS = 30_000;

/** A model that keeps each message with the word "news", and its tag, through every stage. */
export function keepNews(request) {
  const { transcript, notes } = turnOf(request);
  if (notes) return notes.join("\n").split("\n").filter((line) => line.startsWith("- ")).join("\n") || "Small talk.";
  const lines = [...transcript.matchAll(/^(\[m\d+\]) [^:]*: (news.*)/gm)].map(([, tag, text]) => `- ${text} ${tag}`);
  return lines.join("\n") || "Small talk.";
}

/** The text of each message that a model has been shown. */
export const shownTo = ({ requests }) =>
  requests.filter(({ refusal }) => !refusal)
    .flatMap((request) => turnOf(request).transcript?.match(/(?<=^\[m\d+\] [^:]*: ).*/gm) ?? []);

/** Adds a schedule. Its `next` runs it now, and gives its notice, or the error if it failed. */
export async function addWatch(nova, kind, configuration) {
  const schedule = await addSchedule(nova, kind, configuration);
  const order = { action: kind, place: "dms", value: "", fields: { operation: "run", id: schedule.id } };
  return Object.assign(schedule, {
    async next() {
      const before = said(nova.dm).length;
      const { error } = await askSupervisor(nova.folder, "order", order, RUN_TIMEOUT_MS);
      if (error) return `Error: ${error}`;
      await ranSince(nova, schedule, 1);
      return said(nova.dm).slice(before).map(({ content }) => content).join("\n");
    },
  });
}

/** The paths of the GET requests that Discord gets during some work. */
export async function readsDuring({ discord }, work) {
  const before = discord.requests.length;
  await work();
  return discord.requests.slice(before).filter(({ method }) => method === "GET").map(({ path }) => path);
}
