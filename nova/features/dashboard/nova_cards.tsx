// The cards of `/nova` that show the core's own state. Features add the others.
import { POLICY_HEADINGS } from "../../../host/sandbox/policy.ts";
import { defineCard } from "../../api/dashboard.ts";
import { exactJson, quotesOf } from "../../api/proposal_text.ts";
import { Badge, Card, List, RelativeTime, Row } from "../../api/views/cards.tsx";
import { Form } from "../../api/views/forms.tsx";
import { asOwnersText, withPlaces } from "../../api/views/owner_text.ts";

export const approvalsCard = defineCard({
  page: "/nova",
  order: 10,
  load: async ({ context }) => ({
    approvals: await Promise.all(
      context.approvals.pending().map(async (proposal) => ({
        id: proposal.id,
        summary: await asOwnersText(context, proposal.summary),
        quotes: quotesOf(proposal),
        json: exactJson(proposal),
        options: proposal.question?.options,
        channelId: proposal.question?.channelId,
        createdAt: proposal.createdAt,
      })),
    ),
  }),
  view: ({ approvals }) => (
    <Card title="Approvals" fresh="live" wide>
      <List
        items={approvals}
        empty="Nothing is waiting for your approval."
        row={({ id, summary, quotes, json, options, channelId, createdAt }) => (
          <Row
            title={summary}
            detail={<RelativeTime at={createdAt} />}
            more={
              <>
                {quotes.map((quote) => <pre tabindex={0}>{quote}</pre>)}
                {json && (
                  <details>
                    <summary>Details</summary>
                    <pre tabindex={0}>{json}</pre>
                  </details>
                )}
              </>
            }
          >
            {options?.map((label, index) => (
              <Form action="/api/commands/answer" hidden={{ channelId, value: `${id} ${index + 1}` }} submit={label} />
            )) ??
              (
                <Form
                  action="/api/commands/approve"
                  hidden={{ channelId, value: id }}
                  submit="Approve once"
                  about={summary}
                  look="primary"
                  confirm={`Approve this?\n${summary}`}
                />
              )}
            <Form
              action="/api/commands/decline"
              hidden={{ channelId, value: id }}
              submit="Decline"
              about={summary}
              confirm={`Decline this?\n${summary}`}
            />
          </Row>
        )}
      />
    </Card>
  ),
});

export const deliveriesCard = defineCard({
  page: "/nova",
  order: 20,
  load: async ({ context }) => ({ deliveries: await withPlaces(context, context.messenger.uncertain()) }),
  view: ({ deliveries }) => (
    <Card title="Uncertain deliveries" fresh="live">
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
      {POLICY_HEADINGS.map(([kind, heading]) => (
        <details>
          <summary>
            {heading} <Badge>{policy[kind].length}</Badge>
          </summary>
          <List
            items={policy[kind]}
            empty="None."
            row={({ target, why }) => <Row title={<code>{target}</code>} detail={why} />}
          />
        </details>
      ))}
    </Card>
  ),
});
