import { type APIGuild, Routes } from "discord-api-types/v10";
import { HOUR_MS } from "../../../../gateway/time/time.ts";
import { Knowledge, readable } from "../../community/knowledge.ts";
import { sightOf } from "../../../api/channel_visibility.ts";
import { countRecords } from "../../moderation/records.ts";
import { defineServerPage } from "../../../api/dashboard.ts";
import { Card, Figures } from "../views/parts.tsx";
import { Entries, entriesOf } from "./mod_log.tsx";

const LATEST = 5;
const CHAT = { off: "Off", allowlist: "Listed members", everyone: "Everyone" };

export const figures = defineServerPage({
  path: "/servers/:guildId",
  level: "moderator",
  title: "Figures",
  async load(visit) {
    const { nova: { bot, database, inbox, community }, guildId } = visit;
    const [guild, latest] = await Promise.all([
      bot.read<APIGuild>({ route: Routes.guild(guildId), query: { with_counts: true }, action: "read this server" }),
      entriesOf(visit, { limit: LATEST }),
    ]);
    const { chat = "off", requestsPerDay } = community.of(guildId) ?? {};
    const procedures = await readable(new Knowledge(database).all(guildId), await sightOf(visit));
    return {
      members: guild.approximate_member_count,
      online: guild.approximate_presence_count,
      chat,
      requests: inbox.askedIn(guildId).length,
      requestsPerDay,
      procedures: procedures.filter(({ isApproved }) => isApproved).length,
      proposals: procedures.filter(({ isApproved }) => !isApproved).length,
      week: countRecords(database, guildId, Date.now() - 7 * 24 * HOUR_MS),
      latest,
    };
  },
  view: ({ members, online, chat, requests, requestsPerDay, procedures, proposals, week, latest }, { guildId }) => (
    <>
      <Card title="Now">
        <Figures
          figures={{
            Members: members,
            Online: online,
            Chat: CHAT[chat],
            "A day's requests": `${requests} of ${requestsPerDay}`,
            Procedures: procedures,
            Proposals: proposals,
          }}
        />
      </Card>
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
      <Card title="Latest actions" wide>
        <Entries entries={latest} guildId={guildId} empty="Nobody has had to moderate yet." />
      </Card>
    </>
  ),
});
