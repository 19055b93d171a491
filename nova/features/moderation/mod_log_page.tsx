import type { JSX } from "hono/jsx/jsx-runtime";
import { visibilityFor } from "../../api/channel_visibility.ts";
import { defineServerPage, type ServerPageRequest } from "../../api/dashboard.ts";
import { Badge, Card, List, RelativeTime, Row } from "../../api/views/cards.tsx";
import { commandFor } from "../../api/views/commands.ts";
import { optionsFrom, Select } from "../../api/views/forms.tsx";
import { replyFormatterFor } from "../../api/views/visible_server.ts";
import { type RecordQuery, recordsOf } from "./records.ts";

const PAGE_SIZE = 50;
const FILTERS = { warn: "Warnings", note: "Notes", timeout: "Time-outs", kick: "Kicks", ban: "Bans", spam: "Spam" };

export interface Entry {
  id: number;
  action: string;
  userId: string | null;
  summary: string;
  by: string;
  reason: string | null;
  at: number;
  isCleared: boolean;
}

/** The records that this person may see. Warnings and notes are only for those who could list them in Discord. */
export async function entriesOf(
  request: ServerPageRequest,
  query: Omit<RecordQuery, "guildId" | "withRemarks">,
): Promise<Entry[]> {
  const { context: { store: { database } }, guildId } = request;
  const stored = recordsOf(database, { ...query, guildId, withRemarks: commandFor(request, "warnings") !== undefined });
  const canRead = await visibilityFor(request.context.discord.bot, request.person);
  const records = await Promise.all(
    stored.map(async ({ channelId, ...record }) =>
      !channelId || await canRead(channelId, { ifGone: false })
        ? record
        : { ...record, summary: `Used /${record.action} in a channel that is gone, or closed to you.`, reason: null }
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

/** A list of entries. With `guildId`, each links to its member's page. */
export function Entries(
  { entries, empty, guildId }: { entries: Entry[]; empty: string; guildId?: string },
): JSX.Element {
  return (
    <List
      items={entries}
      empty={empty}
      row={({ summary, by, reason, at, isCleared, userId }) => (
        <Row
          title={guildId && userId ? <a href={`/servers/${guildId}/members/${userId}`}>{summary}</a> : summary}
          detail={
            <>
              By {by}, <RelativeTime at={at} /> {isCleared && <Badge>Cleared</Badge>}
            </>
          }
          more={reason && <p class="prose">{reason}</p>}
        />
      )}
    />
  );
}

export const modLogPage = defineServerPage({
  path: "/servers/:guildId/log",
  level: "moderator",
  title: "Mod log",
  menu: { label: "Mod log", order: 40 },
  async load(request) {
    const { action, before } = request.query;
    const found = await entriesOf(request, {
      action: action || undefined,
      before: Number(before) || undefined,
      limit: PAGE_SIZE + 1,
    });
    return { entries: found.slice(0, PAGE_SIZE), before: found[PAGE_SIZE] && found[PAGE_SIZE - 1]?.id };
  },
  view: ({ entries, before }, { guildId, query: { action = "" } }) => (
    <Card title="Mod log" wide>
      <form class="search">
        <Select name="action" label="Show only" choices={optionsFrom(FILTERS)} none="Everything" value={action} />
        <button type="submit">Show</button>
      </form>
      <Entries
        entries={entries}
        guildId={guildId}
        empty={action ? "There is nothing of that kind." : "Nobody has had to moderate yet."}
      />
      {before && <a href={`?${new URLSearchParams({ action, before: `${before}` })}`}>Earlier</a>}
    </Card>
  ),
});
