import type { JSX } from "hono/jsx/jsx-runtime";
import { sightOf } from "../../../api/channel_visibility.ts";
import { type RecordQuery, recordsOf } from "../../moderation/records.ts";
import { defineServerPage, type ServerVisit } from "../../../api/dashboard.ts";
import { commandFor, readerFor } from "../surroundings.ts";
import { choicesOf, Select } from "../views/forms.tsx";
import { Badge, Card, List, Row, When } from "../views/parts.tsx";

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

/** Warnings and notes are for those who could list them in Discord. */
export async function entriesOf(
  visit: ServerVisit,
  query: Omit<RecordQuery, "guildId" | "withRemarks">,
): Promise<Entry[]> {
  const { nova: { database }, guildId } = visit;
  const stored = recordsOf(database, { ...query, guildId, withRemarks: commandFor(visit, "warnings") !== undefined });
  const canRead = await sightOf(visit);
  const records = await Promise.all(
    stored.map(async ({ channelId, ...record }) =>
      !channelId || await canRead(channelId, { ifGone: false })
        ? record
        : { ...record, summary: `Used /${record.action} in a channel that is gone, or closed to you.`, reason: null }
    ),
  );
  const read = await readerFor(visit, records.flatMap(({ moderatorId, summary }) => [`<@${moderatorId}>`, summary]));
  return records.map(({ moderatorId, summary, isCleared, ...rest }) => ({
    ...rest,
    summary: read(summary),
    by: read(`<@${moderatorId}>`),
    isCleared: isCleared > 0,
  }));
}

/** With `guildId`, each links to its member. */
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
              By {by}, <When at={at} /> {isCleared && <Badge>Cleared</Badge>}
            </>
          }
          more={reason && <p class="prose">{reason}</p>}
        />
      )}
    />
  );
}

export const modLog = defineServerPage({
  path: "/servers/:guildId/log",
  level: "moderator",
  title: "Mod log",
  async load(visit) {
    const { action, before } = visit.query;
    const found = await entriesOf(visit, {
      action: action || undefined,
      before: Number(before) || undefined,
      limit: PAGE_SIZE + 1,
    });
    return { entries: found.slice(0, PAGE_SIZE), before: found[PAGE_SIZE] && found[PAGE_SIZE - 1]?.id };
  },
  view: ({ entries, before }, { guildId, query: { action = "" } }) => (
    <Card title="Mod log" wide>
      <form class="search">
        <Select name="action" label="Show only" choices={choicesOf(FILTERS)} none="Everything" value={action} />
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
