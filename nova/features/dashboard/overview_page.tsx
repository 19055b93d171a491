import type { JSX } from "hono/jsx/jsx-runtime";
import { definePage } from "../../api/dashboard.ts";
import { Badge, Card, Figures, List, RelativeTime, Row, Warning } from "../../api/views/cards.tsx";
import { Field, Form, optionsFrom, Select } from "../../api/views/forms.tsx";
import { asText } from "../../api/views/text.ts";
import { countOf, secondsText } from "../../api/wording.ts";
import { Chart } from "./chart.tsx";
import { IgnoredCard, ListeningCard, StartListeningCard } from "./listening_cards.tsx";
import { loadOverview, type Overview } from "./overview_data.ts";
import { MAX_STATUS_LENGTH, STATUSES } from "./presence.ts";

export const overviewPage = definePage({
  path: "/",
  title: "Overview",
  menu: { label: "Overview", order: 10 },
  fresh: "poll",
  load: loadOverview,
  view: (overview) =>
    [HealthCard, TurnsCard, TimesCard, UsageCard, ListeningCard, StartListeningCard, IgnoredCard, PresenceCard]
      .map((Part) => <Part {...overview} />),
});

function HealthCard({ health, problems, startedAt, restarts, lastReload, bots }: Overview): JSX.Element {
  return (
    <Card title="Health">
      <List
        items={health}
        empty=""
        row={({ part, state, tone, detail }) => (
          <Row title={part} detail={detail}>
            <Badge tone={tone}>{state}</Badge>
          </Row>
        )}
      />
      {problems.map((problem) => <Warning>{asText(problem)}</Warning>)}
      <Figures figures={{ Started: <RelativeTime at={startedAt} />, Restarts: restarts }} />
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
  );
}

function TurnsCard({ turns }: Overview): JSX.Element {
  return (
    <Card title="Live turns">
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
  );
}

function TimesCard({ times, timings }: Overview): JSX.Element {
  return (
    <Card title="Answer times">
      {!timings.total ? <p class="empty">There has been no answer since the start.</p> : (
        <>
          <Figures
            figures={{
              "First words": timings.firstSend ? secondsText(timings.firstSend.medianMs) : "none",
              Median: secondsText(timings.total.medianMs),
              "95th percentile": secondsText(timings.total.p95Ms),
            }}
          />
          <Chart times={times} />
        </>
      )}
    </Card>
  );
}

function UsageCard({ usage, isUsageKnown }: Overview): JSX.Element {
  return (
    <Card title="Usage">
      <List
        items={usage}
        empty={isUsageKnown ? "This back end does not report its usage." : "The back end has not given its usage."}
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
  );
}

function PresenceCard({ presence }: Overview): JSX.Element {
  return (
    <Card title="Presence">
      <Form action="/api/commands/presence" submit="Save" edits>
        <Field name="status" label="Status">
          <Select name="status" choices={optionsFrom(STATUSES)} value={presence.status} />
        </Field>
        <Field name="text" label="Words under its name">
          <input name="text" value={presence.text} maxlength={MAX_STATUS_LENGTH} />
        </Field>
      </Form>
    </Card>
  );
}
