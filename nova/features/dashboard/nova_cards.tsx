// The cards of `/nova` for the core's deliveries and sandbox. Features add the others.
import { type Grant, type Policy, POLICY_HEADINGS } from "../../../host/sandbox/policy.ts";
import { defineCard } from "../../api/dashboard.ts";
import { Card, List, RelativeTime, Row } from "../../api/views/cards.tsx";
import { Form } from "../../api/views/forms.tsx";
import { withPlaces } from "../../api/views/owner_text.ts";
import { capitalised, countOf } from "../../api/wording.ts";

/** By kind of grant, what Nova may do and to what. */
const ABILITIES: Record<keyof Policy, [verb: string, noun: string]> = {
  net: ["use", "network host"],
  read: ["read", "path"],
  write: ["write to", "path"],
  run: ["run", "program"],
  env: ["read", "environment variable"],
  secrets: ["hold", "secret"],
  helpers: ["start", "helper"],
};

export const deliveriesCard = defineCard({
  page: "/nova",
  order: 12,
  load: async ({ context }) => ({ deliveries: await withPlaces(context, context.messenger.uncertain()) }),
  view: ({ deliveries }) => (
    <Card title="Uncertain deliveries" wide>
      <List
        items={deliveries}
        empty="Every message is accounted for."
        row={({ id, place, at }) => (
          <Row
            title={place}
            detail={
              <>
                Sent <RelativeTime at={at} />. Look whether it is there.
              </>
            }
          >
            <Form
              action="/api/commands/resolve-delivery"
              hidden={{ value: `${id} delivered` }}
              submit="It arrived"
              about={place}
              confirm="Note it as delivered? It will not be sent again."
            />
            <Form
              action="/api/commands/resolve-delivery"
              hidden={{ value: `${id} lost` }}
              submit="It was lost"
              about={place}
              confirm="Note it as lost? If it did arrive, it may be posted twice."
            />
          </Row>
        )}
      />
    </Card>
  ),
});

export const sandboxCard = defineCard({
  page: "/nova",
  order: 90,
  load: ({ context }) => ({ policy: context.listener.policy() }),
  view: ({ policy }) => (
    <Card title="Sandbox" wide>
      <p class="empty">All that the listener may touch. Only nova.json changes it.</p>
      {POLICY_HEADINGS.map(([kind]) => {
        const [verb, noun] = ABILITIES[kind];
        const count = new Set(policy[kind].map(({ target }) => target)).size;
        return (
          <details>
            <summary>It may {verb} {count > 0 ? countOf(count, noun) : `no ${noun}`}.</summary>
            <List
              items={[...Map.groupBy<string, Grant>(policy[kind], ({ why }) => why)]}
              empty="Nothing in nova.json calls for one."
              row={([why, grants]) => (
                <Row
                  title={capitalised(why)}
                  detail={<code>{grants.map(({ target }) => target).join(", ")}</code>}
                />
              )}
            />
          </details>
        );
      })}
    </Card>
  ),
});
