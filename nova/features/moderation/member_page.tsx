import { findTarget, isTimedOut } from "../../../gateway/moderation/members.ts";
import { asDiscordError } from "../../../gateway/protocol/errors.ts";
import { isId, timeOf } from "../../../gateway/protocol/snowflake.ts";
import { displayName } from "../../../gateway/text/names.ts";
import { defineServerPage, HttpError } from "../../api/dashboard.ts";
import { Badge, Card, Figures, List, RelativeTime, Row } from "../../api/views/cards.tsx";
import { CommandForm, FoldedCommandForm } from "../../api/views/command_form.tsx";
import { commandFor } from "../../api/views/commands.ts";
import { Field, optionsFrom, Select } from "../../api/views/forms.tsx";
import { visibleServerOf } from "../../api/views/visible_server.ts";
import { Entries, entriesOf } from "./mod_log_page.tsx";
import { MAX_REASON } from "./wording.ts";

const RECORDS_SHOWN = 50;
const DURATIONS = { "10m": "10 minutes", "1h": "1 hour", "1d": "1 day", "7d": "1 week", "28d": "4 weeks" };
const CLEANUPS = { 1: "The last day's", 7: "The last week's" };
const MEMBER_COMMAND_NAMES = ["warn", "timeout", "kick", "ban", "giverole"];
const NOT_FOUND = "There is no such person.";

export const memberPage = defineServerPage({
  path: "/servers/:guildId/members/:userId",
  level: "moderator",
  title: "Member",
  async load(request) {
    const { context: { discord: { bot } }, guildId, params: { userId = "" } } = request;
    if (!isId(userId)) throw new HttpError(404, NOT_FOUND);
    const [{ user, member }, { roles }, entries] = await Promise.all([
      findTarget(bot, guildId, userId).catch((error) =>
        Promise.reject(asDiscordError(error).kind === "not_found" ? new HttpError(404, NOT_FOUND) : error)
      ),
      visibleServerOf(request),
      entriesOf(request, { userId, limit: RECORDS_SHOWN }),
    ]);
    return {
      id: userId,
      name: member?.nick ?? displayName(user),
      username: user.username,
      isMember: member !== undefined,
      joinedAt: member?.joined_at,
      timedOutUntil: member && isTimedOut(member) ? member.communication_disabled_until : undefined,
      roles: roles.map(({ id, name, managed }) => ({ id, name, managed, isHeld: member?.roles.includes(id) ?? false })),
      entries,
    };
  },
  view({ id, name, username, isMember, joinedAt, timedOutUntil, roles, entries }, request) {
    const on = { request, hidden: { user: id } };
    const here = `/servers/${request.guildId}/members/${id}`;
    const reason = (required = false) => (
      <Field name="reason" label="Reason">
        <input name="reason" maxlength={MAX_REASON} required={required} />
      </Field>
    );
    const standing = !isMember
      ? <Badge>Not in the server</Badge>
      : timedOutUntil
      ? <Badge tone="bad">Timed out</Badge>
      : <Badge tone="good">Member</Badge>;
    return (
      <>
        <Card title={name} id="person" fresh="live">
          <Figures
            figures={{
              Username: `@${username}`,
              Standing: standing,
              "Account made": <RelativeTime at={timeOf(id)} />,
              ...joinedAt && { Joined: <RelativeTime at={joinedAt} /> },
              ...timedOutUntil && { "Time-out ends": <RelativeTime at={timedOutUntil} /> },
            }}
          />
          {timedOutUntil && <CommandForm {...on} name="untimeout" submit="End the time-out" />}
          {!isMember && (
            <CommandForm {...on} name="unban" submit="Lift any ban" confirm={`Let @${username} join again?`} />
          )}
          <List
            items={roles.filter(({ isHeld }) => isHeld)}
            empty="They have no role."
            row={(role) => (
              <Row title={role.name}>
                {!role.managed && (
                  <CommandForm
                    request={request}
                    name="takerole"
                    hidden={{ user: id, role: role.id }}
                    submit="Take away"
                    about={role.name}
                    confirm={`Take ${role.name} from @${username}?`}
                  />
                )}
              </Row>
            )}
          />
        </Card>
        <Card title="Moderate">
          {!MEMBER_COMMAND_NAMES.some((command) => commandFor(request, command)) && (
            <p class="empty">Your roles in this server allow none of this.</p>
          )}
          {isMember && (
            <FoldedCommandForm
              {...on}
              name="warn"
              title="Warn"
              submit="Send the warning"
              confirm={`Warn @${username} in a DM?`}
            >
              {reason(true)}
            </FoldedCommandForm>
          )}
          <FoldedCommandForm {...on} name="note" title="Keep a note" submit="Keep it">
            <Field name="note" label="For staff alone">
              <input name="note" maxlength={MAX_REASON} required />
            </Field>
          </FoldedCommandForm>
          {isMember && (
            <FoldedCommandForm
              {...on}
              name="timeout"
              title="Time out"
              submit="Time them out"
              look="danger"
              confirm={`Time @${username} out?`}
            >
              <Field name="duration" label="For">
                <Select name="duration" choices={optionsFrom(DURATIONS)} />
              </Field>
              {reason()}
            </FoldedCommandForm>
          )}
          {isMember && (
            <FoldedCommandForm {...on} name="giverole" title="Give a role" submit="Give it">
              <Field name="role" label="Role">
                <Select name="role" choices={roles.filter(({ managed }) => !managed)} none="Choose…" required />
              </Field>
            </FoldedCommandForm>
          )}
          {isMember && (
            <FoldedCommandForm
              {...on}
              name="kick"
              title="Kick"
              submit="Kick them"
              look="danger"
              confirm={`Kick @${username}? They can join again.`}
              then={here}
            >
              {reason()}
            </FoldedCommandForm>
          )}
          <FoldedCommandForm
            {...on}
            name="ban"
            title="Ban"
            submit="Ban them"
            look="danger"
            confirm={`Ban @${username}?`}
            then={here}
          >
            <Field name="days" label="Delete their messages">
              <Select name="days" choices={optionsFrom(CLEANUPS)} none="None" />
            </Field>
            {reason()}
          </FoldedCommandForm>
        </Card>
        <Card title="Record" fresh="live" wide>
          <Entries entries={entries} empty="There is nothing on record." />
          {entries.some(({ action, isCleared }) => action === "warn" && !isCleared) &&
            (
              <CommandForm
                {...on}
                name="clearwarnings"
                submit="Clear the warnings"
                confirm={`Clear all the warnings of @${username}?`}
              />
            )}
        </Card>
      </>
    );
  },
});
