import type { JSX } from "hono/jsx/jsx-runtime";
import { linkTo } from "../../../../gateway/protocol/links.ts";
import { POLICY_HEADINGS } from "../../../../host/sandbox/policy.ts";
import { definePage } from "../../../api/dashboard.ts";
import { Field, Form } from "../views/forms.tsx";
import { Badge, Card, List, Row, When } from "../views/parts.tsx";
import { asText } from "../words.ts";
import { loadNova, type NovaData } from "./nova_data.ts";

export const novaPage = definePage({
  path: "/nova",
  title: "Nova",
  load: loadNova,
  view: (data) => (
    <>
      <Approvals {...data} />
      <Deliveries {...data} />
      <Schedules {...data} />
      <Sessions {...data} />
      <Archive {...data} />
      <Memories {...data} />
      <Sandbox {...data} />
    </>
  ),
});

function Approvals({ approvals }: NovaData): JSX.Element {
  return (
    <Card title="Approvals" fresh="live" wide>
      <List
        items={approvals}
        empty="Nothing is waiting for your approval."
        row={({ id, summary, exactly, options, channelId, createdAt }) => (
          <Row title={summary} detail={<When at={createdAt} />} more={exactly && <pre tabindex={0}>{exactly}</pre>}>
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
  );
}

function Deliveries({ deliveries }: NovaData): JSX.Element {
  return (
    <Card title="Uncertain deliveries" fresh="live">
      <List
        items={deliveries}
        empty="Every message is accounted for."
        row={({ id, place, at }) => (
          <Row
            title={place}
            detail={
              <>
                Sent <When at={at} />. Look whether it is there.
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
  );
}

function Schedules({ schedules }: NovaData): JSX.Element {
  return (
    <Card title="Schedules" fresh="live">
      <List
        items={schedules}
        empty="There are none. Ask Nova for a reminder, an alert or a digest."
        row={({ id, kind, words, paused, halted, nextRunAt, lastError }) => {
          const form = { action: `/api/commands/${kind}`, about: words };
          const standing = halted
            ? "Halted by an uncertain delivery"
            : nextRunAt === null
            ? "Ended"
            : paused
            ? "Paused"
            : (
              <>
                Next <When at={nextRunAt} />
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
    </Card>
  );
}

function Sessions({ sessions }: NovaData): JSX.Element {
  return (
    <Card title="Coding sessions" fresh="live">
      <List
        items={sessions ?? []}
        empty={sessions ? "There are none. /code start opens one." : "Coding is off."}
        row={({ title, channelId, place, seat, state }) => (
          <Row title={title} detail={`${asText(seat)} · ${place} · ${state}`}>
            {["running", "queued"].includes(state) && (
              <Form
                action="/api/commands/code stop"
                hidden={{ channelId }}
                submit="Stop"
                about={title}
                confirm={`Stop all coding in ${place}?`}
              />
            )}
          </Row>
        )}
      />
    </Card>
  );
}

function Archive({ archive }: NovaData): JSX.Element {
  return (
    <Card title="Archive">
      <List
        items={archive?.servers ?? []}
        empty={archive?.error ?? "The archive is off."}
        row={({ guildId, name, messages, channels }) => (
          <Row
            title={name}
            detail={`${messages.toLocaleString("en")} messages in ${channels.length} channels`}
            more={channels.length > 0 && (
              <details>
                <summary>By channel</summary>
                <List
                  items={channels}
                  empty=""
                  row={({ channelId, name, messages, span }) => (
                    <Row
                      title={<a href={linkTo(guildId, channelId)}>#{name}</a>}
                      detail={
                        <>
                          {messages.toLocaleString("en")} messages{span?.from && (
                            <>
                              , from <When at={span.from} />
                            </>
                          )}
                        </>
                      }
                    >
                      {span?.live ? <Badge tone="good">Live</Badge> : (
                        <Badge>
                          {span
                            ? (
                              <>
                                To <When at={span.until} />
                              </>
                            )
                            : "Not whole yet"}
                        </Badge>
                      )}
                    </Row>
                  )}
                />
              </details>
            )}
          />
        )}
      />
    </Card>
  );
}

function Memories({ memories }: NovaData): JSX.Element {
  return (
    <Card title="Memory" wide>
      {memories.map(({ channelId, place, text, version, error }) =>
        error ? <p class="empty">{place}: {error}</p> : (
          <Form
            action="/api/commands/edit-memory"
            hidden={{ channelId }}
            submit="Save"
            about={place}
            confirm={`Replace the notes for ${place}?`}
          >
            <input type="hidden" name="version" value={version} data-follows />
            <Field name="text" label={place}>
              <textarea name="text" rows={6} placeholder="- A note on each line">{text}</textarea>
            </Field>
          </Form>
        )
      )}
    </Card>
  );
}

function Sandbox({ policy }: NovaData): JSX.Element {
  return (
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
  );
}
