import { type DashboardContent, defineCard } from "../../api/dashboard.ts";
import { Card, List, RelativeTime, Row } from "../../api/views/cards.tsx";
import { Form } from "../../api/views/forms.tsx";
import { asOwnersText } from "../../api/views/owner_text.ts";
import { inListOrder } from "./commands/listing.ts";
import { describeSchedule } from "./definition/describe.ts";
import { commandOf, KINDS } from "./definition/schedule.ts";
import { CARD } from "./manifest.ts";
import type { Schedules } from "./running/schedules.ts";

/** The card is drawn again at every change, and each row has two forms. */
const ROWS_OF_EACH_KIND = 50;

export function dashboardContent(schedules: Schedules): DashboardContent {
  const card = defineCard({
    page: CARD.page,
    order: CARD.order,
    async load({ context }) {
      const listed = KINDS.flatMap((kind) => inListOrder(schedules.listed(kind))).map(async (schedule) => (
        { ...schedules.dataOf(schedule), words: await asOwnersText(context, describeSchedule(schedule)) }
      ));
      return { schedules: await Promise.all(listed) };
    },
    view: ({ schedules }) => (
      <Card title={CARD.title} fresh="live">
        <List
          items={soonest(schedules)}
          empty={CARD.text}
          row={({ id, kind, words, paused, halted, nextRunAt, lastError }) => {
            const form = { action: `/api/commands/${commandOf(kind)}`, about: words };
            const standing = halted
              ? "Halted by an uncertain delivery"
              : nextRunAt === null
              ? "Ended"
              : paused
              ? "Paused"
              : (
                <>
                  Next <RelativeTime at={nextRunAt} />
                </>
              );
            return (
              <Row
                title={words.charAt(0).toUpperCase() + words.slice(1)}
                detail={<>{standing}{lastError && ` · ${lastError}`}</>}
              >
                {nextRunAt !== null && (
                  <Form
                    {...form}
                    hidden={{ id, operation: paused ? "resume" : "pause" }}
                    submit={paused ? "Resume" : "Pause"}
                  />
                )}
                <Form
                  {...form}
                  hidden={{ id, operation: "remove" }}
                  submit="Remove"
                  look="danger"
                  confirm={`Remove the ${words}?`}
                />
              </Row>
            );
          }}
        />
        {schedules.length > soonest(schedules).length && (
          <p class="empty">
            These are the soonest {soonest(schedules).length} of {schedules.length}. Type <code>nova schedules</code>
            {" "}
            in your DM to page through them all.
          </p>
        )}
      </Card>
    ),
  });
  return { cards: [card] };
}

function soonest<Item extends { kind: string }>(schedules: Item[]): Item[] {
  return KINDS.flatMap((kind) => schedules.filter((one) => one.kind === kind).slice(0, ROWS_OF_EACH_KIND));
}
