import { HOUR_MS } from "../../../gateway/time/time.ts";
import { type DashboardContent, defineServerCard } from "../../api/dashboard.ts";
import { Card, Figures } from "../../api/views/cards.tsx";
import { channelsPage } from "./channels_page.tsx";
import { memberPage } from "./member_page.tsx";
import { membersPage } from "./members_page.tsx";
import { Entries, entriesOf, modLogPage } from "./mod_log_page.tsx";
import { countRecords } from "./records.ts";

const LATEST_SHOWN = 5;

const weekCard = defineServerCard({
  page: "/servers/:guildId",
  order: 20,
  load: ({ context: { store, clock }, guildId }) => ({
    week: countRecords(store.database, guildId, clock.now() - 7 * 24 * HOUR_MS),
  }),
  view: ({ week }) => (
    <Card title="The last seven days">
      <Figures
        figures={{
          Warnings: week.warn ?? 0,
          "Time-outs": week.timeout ?? 0,
          Kicks: week.kick ?? 0,
          Bans: week.ban ?? 0,
          Purges: week.purge ?? 0,
          "Spam caught": week.spam ?? 0,
        }}
      />
    </Card>
  ),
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
  return { pages: [membersPage, memberPage, channelsPage, modLogPage], cards: [weekCard, latestCard] };
}
