import { type DashboardContent, defineServerCard } from "../../../api/dashboard.ts";
import { Card, Figures, Warning } from "../../../api/views/cards.tsx";
import { commandFor } from "../../../api/views/commands.ts";
import { countOf } from "../../../api/wording.ts";
import { bansPage } from "./bans_page.tsx";
import { channelsPage } from "./channels_page.tsx";
import { memberPage } from "./member_page.tsx";
import { membersPage } from "./members_page.tsx";
import { daysAgo, Entries, entriesOf, filterFor, modLogPage } from "./mod_log_page.tsx";
import { purgeQuestion } from "./purge_form.tsx";
import { countRecords, totalOf } from "../records/records.ts";

const LATEST_SHOWN = 5;
const WEEK_DAYS = 7;
const FIGURES = {
  warn: "Warnings",
  timeout: "Time-outs",
  kick: "Kicks",
  ban: "Bans",
  purge: "Purges",
  spam: "Spam caught",
};

const weekCard = defineServerCard({
  page: "/servers/:guildId",
  order: 20,
  load(request) {
    const { database } = request.context.store;
    const filter = { ...filterFor(request), since: daysAgo(request, WEEK_DAYS) };
    return {
      week: countRecords(database, filter),
      unknownInWeek: totalOf(database, { ...filter, action: "unknown" }).total,
    };
  },
  view({ week, unknownInWeek }, request) {
    const logOf = (action: string): string => `/servers/${request.guildId}/log?action=${action}&days=${WEEK_DAYS}`;
    const figures = Object.entries(FIGURES).filter(([action]) => action !== "warn" || commandFor(request, "warnings"))
      .map(([action, label]) => [label, <a href={logOf(action)}>{(week[action] ?? 0).toLocaleString("en")}</a>]);
    return (
      <Card title="The last seven days">
        <Figures figures={Object.fromEntries(figures)} />
        <small>
          Actions taken through Nova, by a moderator or the spam check, even if undone since.{" "}
          <a href={`/servers/${request.guildId}/bans`}>See who is banned or timed out now.</a>
        </small>
        {unknownInWeek > 0 && (
          <Warning>
            Not counted: <a href={logOf("unknown")}>{countOf(unknownInWeek, "action")}</a> that Discord did not confirm.
          </Warning>
        )}
      </Card>
    );
  },
});

const latestCard = defineServerCard({
  page: "/servers/:guildId",
  order: 70,
  load: async (request) => ({ latest: await entriesOf(request, { limit: LATEST_SHOWN }) }),
  view: ({ latest }, { guildId }) => (
    <Card title="Latest actions" wide>
      <Entries entries={latest} guildId={guildId} empty="Nobody has had to moderate yet." />
    </Card>
  ),
});

export function dashboardContent(): DashboardContent {
  return {
    pages: [membersPage, memberPage, bansPage, channelsPage, modLogPage],
    cards: [weekCard, latestCard],
    actions: [purgeQuestion],
  };
}
