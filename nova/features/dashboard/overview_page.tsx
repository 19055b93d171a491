import { linkTo } from "../../../gateway/protocol/links.ts";
import { timeOf } from "../../../gateway/protocol/snowflake.ts";
import { defineCard, definePage } from "../../api/dashboard.ts";
import { Badge, Card, Figures, List, RelativeTime, Row } from "../../api/views/cards.tsx";
import { Field, Form, optionsFrom, Select } from "../../api/views/forms.tsx";
import { asText, countOf } from "../../api/views/text.ts";
import { Chart, seconds } from "./chart.tsx";
import { loadOverview, WIDE_SCOPES } from "./overview_data.ts";
import { MAX_STATUS_LENGTH, STATUSES } from "./presence.ts";

const LOG_LINES_SHOWN = 40;
const MODES = { mentions: "When mentioned", questions: "Questions too", all: "Everything" };

export const overviewPage = definePage({
  path: "/",
  title: "Overview",
  menu: { label: "Overview", order: 10 },
  load: loadOverview,
  view: (
    {
      gateway,
      startedAt,
      restarts,
      lastReload,
      bots,
      turns,
      times,
      timings,
      usage,
      scopes,
      channels,
      presence,
      ignored,
    },
  ) => (
    <>
      <Card title="Health" fresh="poll">
        <Figures
          figures={{
            Gateway: (
              <Badge tone={gateway.connected ? "good" : "bad"}>
                {gateway.connected ? "Connected" : "Reconnecting"}
              </Badge>
            ),
            Started: <RelativeTime at={startedAt} />,
            Reconnects: gateway.reconnects,
            Restarts: restarts,
          }}
        />
        {lastReload && (
          <p class={lastReload.isApplied ? "empty" : "error"}>
            <RelativeTime at={lastReload.at} />: {asText(lastReload.text)}
          </p>
        )}
        <List
          items={bots}
          empty="There is no bot."
          row={({ accountId, name, servers, error, isListening }) => (
            <Row
              title={name ?? accountId}
              detail={error ??
                `In ${countOf(servers, "server")}, ${isListening ? "listening here" : "for reading"}`}
            >
              {isListening && (
                <Form
                  action="/api/restart"
                  submit="Restart"
                  confirm="Restart Nova, and read nova.json again? The work under way is finished first."
                />
              )}
            </Row>
          )}
        />
      </Card>
      <Card title="Live turns" fresh="poll">
        <List
          items={turns}
          empty="Nothing is being answered."
          row={({ id, channelId, place, asker, isRunning, model, tools }) => (
            <Row
              title={place}
              detail={[
                asker ? `For ${asker}` : "For you",
                isRunning ? `${model}, ${countOf(tools, "tool call")}` : "waiting",
              ]
                .join(" · ")}
            >
              <Form
                action="/api/commands/stop"
                hidden={{ channelId, value: id }}
                submit="Stop"
                about={place}
                confirm="Stop this answer?"
              />
            </Row>
          )}
        />
      </Card>
      <Card title="Answer times" fresh="poll">
        {!timings.total ? <p class="empty">There has been no answer since the start.</p> : (
          <>
            <Figures
              figures={{
                "First words": timings.firstSend ? seconds(timings.firstSend.medianMs) : "none",
                Median: seconds(timings.total.medianMs),
                "95th percentile": seconds(timings.total.p95Ms),
              }}
            />
            <Chart times={times} />
          </>
        )}
      </Card>
      <Card title="Usage" fresh="poll">
        <List
          items={usage}
          empty="This back end does not report its usage."
          row={({ minutes, usedPercent, resetsAt }) => (
            <Row
              title={`${Math.round(usedPercent)}% of the ${
                !minutes ? "" : minutes >= 1440 ? `${minutes / 1440}-day ` : `${minutes / 60}-hour `
              }limit`}
              detail={resetsAt && (
                <>
                  Resets <RelativeTime at={resetsAt} />
                </>
              )}
              more={<progress value={usedPercent} max={100} />}
            />
          )}
        />
      </Card>
      <Card title="Listening" fresh="poll">
        <List
          items={scopes}
          empty="Nowhere."
          row={({ place, name, mode, answered, errors, lastError }) => (
            <Row
              title={name}
              detail={[
                !WIDE_SCOPES[place] && MODES[mode],
                `${answered} answered`,
                errors > 0 && `${errors} failed: ${lastError}`,
              ].filter(Boolean).join(" · ")}
            >
              <Form
                action="/api/scopes/stop"
                hidden={{ place }}
                submit="Stop"
                about={name}
                confirm={scopes.length > 1
                  ? `Stop listening to ${name}?`
                  : "That is the last place, so Nova and this page will stop. Only a terminal can start them again. Stop?"}
              />
            </Row>
          )}
        />
      </Card>
      <Card title="Listen elsewhere">
        <Form action="/api/scopes/start" submit="Start" clears>
          <Field name="place" label="Where">
            <Select name="place" choices={[...optionsFrom(WIDE_SCOPES), ...channels]} none="Choose…" required />
          </Field>
          <Field name="mode" label="In a channel, answer">
            <Select name="mode" choices={optionsFrom(MODES)} />
          </Field>
        </Form>
      </Card>
      <Card title="Why messages were ignored" fresh="poll">
        <List
          items={ignored}
          empty="No message of yours has been ignored."
          row={({ guildId = "@me", channelId, messageId, place, explanation }) => (
            <Row
              title={<a href={linkTo(guildId, channelId, messageId)}>{place}</a>}
              detail={
                <>
                  <RelativeTime at={timeOf(messageId)} /> · {asText(explanation)}
                </>
              }
            />
          )}
        />
      </Card>
      <Card title="Presence">
        <Form action="/api/commands/presence" submit="Save">
          <Field name="status" label="Status">
            <Select name="status" choices={optionsFrom(STATUSES)} value={presence.status} />
          </Field>
          <Field name="text" label="Words under its name">
            <input name="text" value={presence.text} maxlength={MAX_STATUS_LENGTH} />
          </Field>
        </Form>
      </Card>
    </>
  ),
});

/** The log is a card of its own so that it comes last, after any feature's card. */
export const logCard = defineCard({
  page: "/",
  order: 90,
  load: async ({ context }) => ({ log: (await context.listener.history()).log.slice(-LOG_LINES_SHOWN).reverse() }),
  view: ({ log }) => (
    <Card title="Recent log" fresh="poll" wide>
      {log.length > 0
        ? <pre class="log" tabindex={0}>{log.join("\n")}</pre>
        : <p class="empty">Nothing has been logged.</p>}
    </Card>
  ),
});
