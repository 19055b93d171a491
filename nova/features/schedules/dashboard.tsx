import type { JSX } from "hono/jsx/jsx-runtime";
import type { FeatureContext } from "../../api/context.ts";
import { type DashboardContent, defineCard } from "../../api/dashboard.ts";
import { Card, List, RelativeTime, Row, Warning } from "../../api/views/cards.tsx";
import { Field, Form, optionsFrom, Select } from "../../api/views/forms.tsx";
import { asOwnersText } from "../../api/views/owner_text.ts";
import { asText, localTime } from "../../api/views/text.ts";
import { capitalised } from "../../api/wording.ts";
import { inListOrder } from "./commands/listing.ts";
import { editableOf, MAX_CONTENT_LENGTH, scheduleActions } from "./dashboard_actions.ts";
import { describeSchedule } from "./definition/describe.ts";
import { KINDS, type Schedule } from "./definition/schedule.ts";
import { CARD } from "./manifest.ts";
import type { Schedules } from "./running/schedules.ts";

/** The card is drawn again at every change, and each row has three forms. */
const ROWS_OF_EACH_KIND = 50;
const ADDABLE = { reminder: "A reminder", prompt: "A prompt for Nova to answer" };

type Listed = Awaited<ReturnType<typeof loadSchedule>>;

async function loadSchedule(context: FeatureContext, schedules: Schedules, schedule: Schedule) {
  const words = await asOwnersText(context, describeSchedule(schedule));
  return { ...schedules.dataOf(schedule), words, form: editableOf(schedule) };
}

export function dashboardContent(schedules: Schedules): DashboardContent {
  const card = defineCard({
    page: CARD.page,
    order: CARD.order,
    async load({ context }) {
      const listed = KINDS.flatMap((kind) => inListOrder(schedules.listed(kind)));
      return {
        schedules: await Promise.all(listed.map((schedule) => loadSchedule(context, schedules, schedule))),
        areSchedulesRunning: schedules.scheduler.scope !== undefined,
        timeZone: context.host.timeZone,
      };
    },
    view: ({ schedules, areSchedulesRunning, timeZone }) => (
      <Card title={CARD.title} wide>
        {!areSchedulesRunning && (
          <>
            <Warning>No schedule runs, since Nova is not listening to your direct messages.</Warning>
            <Form action="/api/scopes/start" hidden={{ place: "dms" }} submit="Listen to your direct messages" />
          </>
        )}
        <List
          items={soonest(schedules)}
          empty={CARD.text}
          row={(schedule) => <ScheduleRow schedule={schedule} timeZone={timeZone} />}
        />
        {schedules.length > soonest(schedules).length && (
          <p class="empty">
            These are the soonest {soonest(schedules).length} of {schedules.length}. Type <code>nova schedules</code>
            {" "}
            in your DM to page through them all.
          </p>
        )}
        <AddForm timeZone={timeZone} />
      </Card>
    ),
  });
  return { cards: [card], actions: scheduleActions(schedules) };
}

function soonest(schedules: Listed[]): Listed[] {
  return KINDS.flatMap((kind) => schedules.filter((one) => one.kind === kind).slice(0, ROWS_OF_EACH_KIND));
}

function ScheduleRow({ schedule, timeZone }: { schedule: Listed; timeZone: string }): JSX.Element {
  const { id, words, paused, halted, nextRunAt, lastError } = schedule;
  const form = { action: `/api/schedules/${id}`, about: words };
  const standing = halted
    ? "Halted until you say whether its last notice arrived"
    : nextRunAt === null
    ? "Ended"
    : paused
    ? "Paused"
    : (
      <>
        {localTime(nextRunAt, timeZone)} ({timeZone}), <RelativeTime at={nextRunAt} />
      </>
    );
  return (
    <Row
      title={capitalised(words)}
      detail={<>{standing}{lastError && ` · ${asText(lastError)}`}</>}
      more={<EditForm {...schedule} />}
    >
      {halted && <Form {...form} hidden={{ operation: "delivered" }} submit="It arrived" />}
      {halted && <Form {...form} hidden={{ operation: "lost" }} submit="It was lost" />}
      {nextRunAt !== null && (
        <Form {...form} hidden={{ operation: paused ? "resume" : "pause" }} submit={paused ? "Resume" : "Pause"} />
      )}
      <Form {...form} hidden={{ operation: "remove" }} submit="Remove" look="danger" confirm={`Remove the ${words}?`} />
    </Row>
  );
}

function EditForm({ id, words, timeZone, form: { content, when } }: Listed): JSX.Element {
  return (
    <details>
      <summary>Edit</summary>
      <Form action={`/api/schedules/${id}`} submit="Save" about={words} edits clears>
        {content !== undefined && (
          <Field name="content" label="Text">
            <textarea name="content" rows={2} maxlength={MAX_CONTENT_LENGTH} required>{content}</textarea>
          </Field>
        )}
        <Field name="when" label={`Next time (${timeZone})`} hint="Words work too, such as “friday 5pm”.">
          <input name="when" value={when} />
        </Field>
        <Field name="every" label="A new repeat" hint="Such as “weekday”, “other Friday” or “never”.">
          <input name="every" placeholder="As it is" />
        </Field>
      </Form>
    </details>
  );
}

function AddForm({ timeZone }: { timeZone: string }): JSX.Element {
  return (
    <details>
      <summary>Add a reminder</summary>
      <Form action="/api/schedules" submit="Add" about="a reminder" clears>
        <Field name="content" label="Text">
          <textarea name="content" rows={2} maxlength={MAX_CONTENT_LENGTH} required />
        </Field>
        <Field
          name="when"
          label={`When (${timeZone})`}
          hint="Such as “in 20 minutes”, “friday 5pm” or “weekdays at 9”."
        >
          <input name="when" required />
        </Field>
        <Field name="channel" label="Post it in" hint="A channel's name or link.">
          <input name="channel" placeholder="Your DM" />
        </Field>
        <Field name="kind" label="The text is">
          <Select name="kind" choices={optionsFrom(ADDABLE)} />
        </Field>
      </Form>
    </details>
  );
}
