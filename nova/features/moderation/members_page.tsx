import type { APIGuildMember, APIRole } from "discord-api-types/v10";
import { intentWarning } from "../../../gateway/intents.ts";
import { listMembers } from "../../../gateway/members/list.ts";
import { isTimedOut } from "../../../gateway/moderation/members.ts";
import { isId } from "../../../gateway/protocol/snowflake.ts";
import { displayName } from "../../../gateway/text/names.ts";
import { defineServerPage } from "../../api/dashboard.ts";
import { Badge, Card, List, Row } from "../../api/views/cards.tsx";

/** A page of members costs one request, however large the server is. */
const PAGE_SIZE = 50;

function memberView(member: APIGuildMember, roles: APIRole[]) {
  const { user, nick } = member;
  return {
    id: user.id,
    name: nick ?? displayName(user),
    username: user.username,
    isBot: Boolean(user.bot),
    isTimedOut: isTimedOut(member),
    roles: roles.filter(({ id }) => member.roles.includes(id)).map(({ name }) => name),
  };
}

export const membersPage = defineServerPage({
  path: "/servers/:guildId/members",
  level: "moderator",
  title: "Members",
  menu: { label: "Members", order: 20 },
  async load({ context: { discord: { bot } }, guildId, query: { q = "", after = "" } }) {
    const words = q.trim().replace(/^@/, "").slice(0, 100);
    const canList = !words && !await intentWarning(bot, "Server Members");
    const [{ roles }, found] = await Promise.all([
      bot.cached.server(guildId),
      canList ? listMembers(bot, { guildId, limit: PAGE_SIZE, after: isId(after) ? after : undefined }, () => {}) : {
        members: words && !isId(words) ? await bot.searchMembers(guildId, words, PAGE_SIZE) : [],
        nextAfter: undefined,
      },
    ]);
    return { words, members: found.members.map((member) => memberView(member, roles)), after: found.nextAfter };
  },
  view: ({ words, members, after }, { guildId }) => (
    <Card title="Members" wide>
      <form class="search" role="search">
        <input
          type="search"
          name="q"
          value={words}
          aria-label="The start of a name, or an ID"
          placeholder="Name or ID"
        />
        <button type="submit">Search</button>
      </form>
      {isId(words) ? <a href={`/servers/${guildId}/members/${words}`}>Open the person with that ID</a> : (
        <List
          items={members}
          empty={words
            ? "No name starts like that."
            : "Search for someone. Listing all needs the bot's Server Members intent."}
          row={({ id, name, username, isBot, isTimedOut, roles }) => (
            <Row
              title={<a href={`/servers/${guildId}/members/${id}`}>{name}</a>}
              detail={[`@${username}`, ...roles].join(" · ")}
            >
              {isTimedOut ? <Badge tone="bad">Timed out</Badge> : isBot && <Badge>Bot</Badge>}
            </Row>
          )}
        />
      )}
      {after && <a href={`?after=${after}`}>More</a>}
      {words && members.length === PAGE_SIZE && (
        <p class="empty">These are the first {PAGE_SIZE}. Type more of the name.</p>
      )}
    </Card>
  ),
});
