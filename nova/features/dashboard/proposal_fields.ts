import type { Proposal } from "../../api/approvals.ts";
import type { FeatureContext } from "../../api/context.ts";
import { leavesOf, spellOut } from "../../api/proposal_text.ts";
import { lookUp, placeName } from "../../api/views/owner_text.ts";
import { localTime } from "../../api/views/text.ts";
import { capitalised, countOf } from "../../api/wording.ts";

/** A payload can hold any number of IDs, and each name may cost a request. */
const MAX_NAMED = 20;
const LABELS: Record<string, string> = {
  guildId: "server",
  channelId: "channel",
  channelIds: "channels",
  authorIds: "authors",
  userId: "person",
  runAt: "first time",
  expiresAt: "ends",
  content: "text",
  intervalMinutes: "repeats every",
  intervalMonths: "repeats every",
  intervalWeeks: "repeats every",
};
const MINUTES_IN = { week: 10_080, day: 1440, hour: 60, minute: 1 };
const ISO_TIME = /^\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)$/;

/** Every value of a proposal's payload, each with a label, and with a name for each ID of Discord's. */
export function fieldsOf(context: FeatureContext, { payload, call }: Proposal): Promise<[string, string][]> {
  let lookups = 0;
  const days = !call && "weekdays" in payload && Array.isArray(payload.weekdays) && payload.weekdays.join(", ");
  return Promise.all(
    leavesOf(days ? { ...payload, weekdays: days } : payload).map(async ([path, value]): Promise<[string, string]> => {
      const text = typeof value === "boolean" ? value ? "yes" : "no" : textOf(value);
      const name = /^\d{17,20}$/.test(text) && lookups++ < MAX_NAMED && await nameOf(context, path, text);
      // Another program's tool gets its arguments as they are, so its names and IDs are shown as they are.
      if (call) return [spellOut(path.replace(/^arguments\./, "› ")), spellOut(name ? `${text} (${name})` : text)];
      return [spellOut(labelOf(path)), spellOut(name || inWords(path, text, context.host.timeZone))];
    }),
  );
}

function textOf(value: unknown): string {
  return typeof value === "string" && value.trim() ? value : JSON.stringify(value);
}

/** A time or an interval as people write it. Any other value is left as it is. */
function inWords(path: string, text: string, timeZone: string): string {
  const at = path.endsWith("At") && ISO_TIME.test(text) && Date.parse(text);
  if (at) return `${localTime(at, timeZone)} (${timeZone})`;
  if (!/^[1-9]\d*$/.test(text)) return text;
  const count = Number(text);
  if (path === "intervalMonths") return countOf(count, "month");
  if (path === "intervalWeeks") return countOf(count, "week");
  const [unit, size] =
    path === "intervalMinutes" && Object.entries(MINUTES_IN).find(([, size]) => count % size === 0) || [];
  return unit && size ? countOf(count / size, unit) : text;
}

/** "Destination › channel" for `destination.channelId`. */
function labelOf(path: string): string {
  const words = path.replace(/\[\d+\]/g, "").split(".")
    .map((key) =>
      Object.hasOwn(LABELS, key) ? LABELS[key] : key.replace(/[A-Z]/g, (first) => ` ${first.toLowerCase()}`)
    );
  return capitalised(words.join(" › "));
}

async function nameOf(context: FeatureContext, path: string, id: string): Promise<string | undefined> {
  const [, kind] = /(channel|guild|user|author)Ids?(?:\[\d+\])?$/.exec(path) ?? [];
  if (!kind) return undefined;
  if (kind === "channel") return await placeName(context, id);
  if (kind === "guild") return (await lookUp(context, "server", id))?.name;
  const user = await lookUp(context, "user", id);
  return user && `@${user.username}`;
}
