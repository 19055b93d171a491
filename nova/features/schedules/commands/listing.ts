import { UserError } from "../../../../host/user_error.ts";
import type { Reply } from "../../../api/command.ts";
import { pageButtons, pageOf } from "../../../api/paging.ts";
import type { Schedule } from "../definition/schedule.ts";

const PAGE_SIZE = 10;

/** What is due first comes first, and what has ended comes last. */
export function inListOrder(schedules: Schedule[]): Schedule[] {
  return schedules.toSorted((a, b) => (a.nextRunAt ?? Number.MAX_VALUE) - (b.nextRunAt ?? Number.MAX_VALUE));
}

/** One page of a list, with the buttons that turn it. `command` is the one that lists. */
export function listReply(all: Schedule[], page: number, command: string, lineOf: (one: Schedule) => string): Reply {
  const { items, pages } = pageOf(inListOrder(all), page, PAGE_SIZE);
  if (page > pages) throw new UserError(`The list ends at page ${pages}.`);
  const lines = items.map((one) => `- ${lineOf(one)}`);
  const next = page < pages ? ` \`nova ${command} list ${page + 1}\` shows the next.` : "";
  const footer = pages > 1 ? [`-# Page ${page} of ${pages}, with ${all.length} in all.${next}`] : [];
  const buttons = pageButtons({ page, pages }, command, (to) => `list ${to}`);
  return { text: [...lines, ...footer].join("\n") || `You have no ${command}s.`, buttons, replacesPressed: true };
}
