import type { Child } from "hono/jsx";
import type { JSX } from "hono/jsx/jsx-runtime";
import { DAY_MS } from "../../../../gateway/time/time.ts";
import { visibilityFor } from "../../../api/channel_visibility.ts";
import { defineServerPage, type ServerPageRequest } from "../../../api/dashboard.ts";
import { Badge, Card, List, RelativeTime, Row } from "../../../api/views/cards.tsx";
import { commandFor } from "../../../api/views/commands.ts";
import { optionsFrom, Select } from "../../../api/views/forms.tsx";
import { replyFormatterFor } from "../../../api/views/visible_server.ts";
import { countOf } from "../../../api/wording.ts";
import { type Outcome, type RecordFilter, type RecordQuery, recordsOf, totalOf } from "../records/records.ts";

const PAGE_SIZE = 50;
const FILTERS = {
  warn: "Warnings",
  note: "Notes",
  timeout: "Time-outs",
  kick: "Kicks",
  ban: "Bans",
  unban: "Unbans",
  purge: "Purges",
  spam: "Spam",
  speech: "Banned words in calls",
  unknown: "Outcome unknown",
};
const PERIODS = { 1: "The last 24 hours", 7: "The last 7 days", 30: "The last 30 days" };
const OUTCOME_LABELS: Partial<Record<Outcome, string>> = {
  partial: "Partly done",
  unknown: "Outcome unknown",
  failed: "Did not happen",
};

export interface Entry {
  id: number;
  action: string;
  userId: string | null;
  summary: string;
  by: string;
  reason: string | null;
  at: number;
  isCleared: boolean;
  outcome: Outcome;
}

/** The records that this person may see. Warnings and notes are only for those who could list them in Discord. */
export function filterFor(request: ServerPageRequest): RecordFilter {
  return { guildId: request.guildId, withRemarks: commandFor(request, "warnings") !== undefined };
}

export function daysAgo({ context }: ServerPageRequest, days: number): number {
  return context.clock.now() - days * DAY_MS;
}

export async function entriesOf(
  request: ServerPageRequest,
  query: Omit<RecordQuery, "guildId" | "withRemarks">,
): Promise<Entry[]> {
  const stored = recordsOf(request.context.store.database, { ...query, ...filterFor(request) });
  const canRead = await visibilityFor(request.context.discord.bot, request.person);
  const records = await Promise.all(
    stored.map(async ({ channelId, guildId: _, ...record }) =>
      !channelId || await canRead(channelId, { ifGone: false })
        ? record
        : { ...record, summary: `${briefly(record.action)} in a channel that is gone, or closed to you.`, reason: null }
    ),
  );
  const read = await replyFormatterFor(
    request,
    records.flatMap(({ moderatorId, summary }) => [`<@${moderatorId}>`, summary]),
  );
  return records.map(({ moderatorId, summary, isCleared, ...rest }) => ({
    ...rest,
    summary: read(summary),
    by: read(`<@${moderatorId}>`),
    isCleared: isCleared > 0,
  }));
}

function briefly(action: string): string {
  return action === "speech" ? "Heard a banned word" : `Used /${action}`;
}

/** A list of entries. With `guildId`, each links to its member's page. `buttons` gives an entry's buttons. */
export function Entries(
  { entries, empty, guildId, buttons }: {
    entries: Entry[];
    empty: string;
    guildId?: string;
    buttons?(entry: Entry): Child;
  },
): JSX.Element {
  return (
    <List
      items={entries}
      empty={empty}
      row={(entry) => {
        const { id, action, summary, by, reason, at, isCleared, userId, outcome } = entry;
        return (
          <Row
            title={guildId && userId ? <a href={`/servers/${guildId}/members/${userId}`}>{summary}</a> : summary}
            detail={
              <>
                {(action === "warn" || action === "note") && `#${id} · `}By {by}, <RelativeTime at={at} />{" "}
                {isCleared && <Badge>Cleared</Badge>}
                {OUTCOME_LABELS[outcome] && <Badge tone="warn">{OUTCOME_LABELS[outcome]}</Badge>}
              </>
            }
            more={reason && <p class="prose">{reason}</p>}
          >
            {buttons?.(entry)}
          </Row>
        );
      }}
    />
  );
}

export const modLogPage = defineServerPage({
  path: "/servers/:guildId/log",
  level: "moderator",
  title: "Mod log",
  menu: { label: "Mod log", order: 40 },
  async load(request) {
    const { action, days, before } = request.query;
    const filter = {
      action: action || undefined,
      since: Number(days) > 0 ? daysAgo(request, Number(days)) : undefined,
    };
    const found = await entriesOf(request, { ...filter, before: Number(before) || undefined, limit: PAGE_SIZE + 1 });
    return {
      entries: found.slice(0, PAGE_SIZE),
      before: found[PAGE_SIZE] && found[PAGE_SIZE - 1]?.id,
      ...totalOf(request.context.store.database, { ...filter, ...filterFor(request) }),
    };
  },
  view: ({ entries, before, total, unconfirmed }, { guildId, query: { action = "", days = "" } }) => (
    <Card title="Mod log" wide>
      <form class="search">
        <Select name="action" label="Show only" choices={optionsFrom(FILTERS)} none="All" value={action} />
        <Select name="days" label="Period" choices={optionsFrom(PERIODS)} none="All time" value={days} />
        <button type="submit">Show</button>
      </form>
      {total > 0 && (
        <small>
          {countOf(total - unconfirmed, "action")}{" "}
          taken through Nova{unconfirmed > 0 && `, and ${unconfirmed} not confirmed`}. What is done in Discord's own
          menus is only in its audit log.
        </small>
      )}
      <Entries
        entries={entries}
        guildId={guildId}
        empty={action || days ? "There is nothing of that kind." : "Nobody has had to moderate yet."}
      />
      {before && <a href={`?${new URLSearchParams({ action, days, before: `${before}` })}`}>Earlier</a>}
    </Card>
  ),
});
