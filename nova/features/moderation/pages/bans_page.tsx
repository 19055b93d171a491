import type { APIGuildMember } from "discord-api-types/v10";
import { isTimedOut } from "../../../../gateway/moderation/members.ts";
import { asDiscordError, DiscordError, ignoreFailure, withoutToolHints } from "../../../../gateway/protocol/errors.ts";
import { compareIds, isId, uniqueById } from "../../../../gateway/protocol/snowflake.ts";
import { displayName } from "../../../../gateway/text/names.ts";
import { defineServerPage, type ServerPageRequest } from "../../../api/dashboard.ts";
import { Card, List, RelativeTime, Row, Warning } from "../../../api/views/cards.tsx";
import { SearchForm } from "../../../api/views/forms.tsx";
import { CommandForm } from "../../../api/views/command_form.tsx";
import { commandFor } from "../../../api/views/commands.ts";
import { countOf } from "../../../api/wording.ts";
import { banReason, listBans } from "../commands/bans.ts";
import { scanMembers } from "../commands/member_search.ts";
import { daysAgo, filterFor } from "./mod_log_page.tsx";
import { recordsOf } from "../records/records.ts";

const PAGE_SIZE = 50;
/** Without the member list, each time-out on record costs a request. */
const MAX_RECORDS_CHECKED = 20;
const LONGEST_TIMEOUT_DAYS = 28;

interface BanRows {
  bans: { id: string; name: string; username: string; reason?: string }[];
  /** How many bans match. It is a lower bound if `hasUncountedBans`. */
  banCount?: number;
  hasUncountedBans?: boolean;
  after?: string;
  whyNoBans?: string;
}

async function banRowsOf(request: ServerPageRequest, words: string): Promise<BanRows> {
  const { context: { discord: { bot } }, guildId, query: { after = "" } } = request;
  if (!commandFor(request, "bans")) return { bans: [], whyNoBans: "The list of bans is for those who may ban." };
  const list = await listBans(bot, guildId, words).catch(asDiscordError);
  if (list instanceof DiscordError) return { bans: [], whyNoBans: withoutToolHints(list.message) };
  // A server with more bans than one search reads is paged from Discord's list itself.
  const source = isId(after) && list.searchedUpTo ? await listBans(bot, guildId, words, after) : list;
  const rest = source.bans.filter(({ user }) => !isId(after) || compareIds(user.id, after) > 0);
  return {
    bans: rest.slice(0, PAGE_SIZE).map((ban) => ({
      id: ban.user.id,
      name: displayName(ban.user),
      username: ban.user.username,
      reason: banReason(ban),
    })),
    banCount: list.bans.length,
    hasUncountedBans: list.searchedUpTo !== undefined,
    after: rest.length > PAGE_SIZE ? rest[PAGE_SIZE - 1]?.user.id : source.searchedUpTo,
  };
}

/** Discord has no list of time-outs, so they are found in the member list or, failing that, through Nova's records. */
async function timedOutIn(request: ServerPageRequest): Promise<{ members: APIGuildMember[]; isWhole: boolean }> {
  const { context: { discord: { bot }, store }, guildId } = request;
  const { members, isWhole } = await scanMembers(bot, guildId);
  const query = { action: "timeout", since: daysAgo(request, LONGEST_TIMEOUT_DAYS), limit: MAX_RECORDS_CHECKED };
  const recorded = isWhole ? [] : recordsOf(store.database, { ...filterFor(request), ...query });
  const others = await Promise.all(recorded.map(({ userId }) => bot.member(guildId, `${userId}`).catch(ignoreFailure)));
  const timedOut = [...members, ...others].flatMap((one) => one && isTimedOut(one) ? { ...one, id: one.user.id } : []);
  return { members: uniqueById(timedOut), isWhole };
}

export const bansPage = defineServerPage({
  path: "/servers/:guildId/bans",
  level: "moderator",
  title: "Bans and time-outs",
  menu: { label: "Bans", order: 25 },
  async load(request) {
    const words = (request.query.q ?? "").trim().slice(0, 100);
    const [bans, { members, isWhole }] = await Promise.all([banRowsOf(request, words), timedOutIn(request)]);
    const timeOuts = members.map(({ user, nick, communication_disabled_until }) => ({
      id: user.id,
      name: nick ?? displayName(user),
      username: user.username,
      until: communication_disabled_until ?? "",
    }));
    return { words, ...bans, timeOuts, hasAllTimeOuts: isWhole };
  },
  view({ words, bans, banCount = 0, hasUncountedBans, after, whyNoBans, timeOuts, hasAllTimeOuts }, request) {
    const link = (id: string, name: string) => <a href={`/servers/${request.guildId}/members/${id}`}>{name}</a>;
    return (
      <>
        <Card title="Banned now">
          {whyNoBans ? <Warning>{whyNoBans}</Warning> : (
            <>
              <SearchForm words={words} label="Part of a name or a reason, or an ID" placeholder="Name, reason or ID" />
              {(banCount > 0 || hasUncountedBans) && (
                <small>
                  {hasUncountedBans && "At least "}
                  {countOf(banCount, "ban")}{" "}
                  in force{words && " with those words"}, counting any given in Discord's own menus.
                </small>
              )}
              <List
                items={bans}
                empty={words ? "Found no ban with those words." : "Nobody is banned."}
                row={({ id, name, username, reason }) => (
                  <Row title={link(id, name)} detail={[`@${username}`, reason].filter(Boolean).join(" · ")}>
                    <CommandForm
                      request={request}
                      name="unban"
                      hidden={{ user: id }}
                      submit="Unban"
                      about={name}
                      confirm={`Let @${username} join again?`}
                    />
                  </Row>
                )}
              />
              {after && <a href={`?${new URLSearchParams({ q: words, after })}`}>More</a>}
            </>
          )}
        </Card>
        <Card title="Timed out now">
          {timeOuts.length > 0 && hasAllTimeOuts && (
            <small>{countOf(timeOuts.length, "time-out")} in force, counting any given in Discord's own menus.</small>
          )}
          <List
            items={timeOuts}
            empty={hasAllTimeOuts ? "Nobody is timed out." : "Found no time-out."}
            row={({ id, name, username, until }) => (
              <Row
                title={link(id, name)}
                detail={
                  <>
                    @{username} · ends <RelativeTime at={until} />
                  </>
                }
              >
                <CommandForm request={request} name="untimeout" hidden={{ user: id }} submit="End it" about={name} />
              </Row>
            )}
          />
          {!hasAllTimeOuts && (
            <small>
              Nova could not read the whole member list, which needs the bot's Server Members intent and at most 10,000
              members. So it may miss all but its own latest {MAX_RECORDS_CHECKED} time-outs.
            </small>
          )}
        </Card>
      </>
    );
  },
});
