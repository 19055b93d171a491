import { LRUCache } from "lru-cache";
import type { UsageWindow } from "../../../../agents/mod.ts";
import { Discord } from "../../../../gateway/discord.ts";
import { isText } from "../../../../gateway/protocol/channel.ts";
import { ignoreFailure } from "../../../../gateway/protocol/errors.ts";
import { linkTo } from "../../../../gateway/protocol/links.ts";
import { timeOf } from "../../../../gateway/protocol/snowflake.ts";
import { aborting } from "../../../../host/wait.ts";
import { RULES } from "../../../core/store/rules.ts";
import { counted } from "../../moderation/wording.ts";
import type { Nova } from "../../../core/environment.ts";
import { placeName, withPlaces } from "../places.ts";
import { MAX_STATUS_LENGTH, presenceOf, STATUSES } from "../presence.ts";
import { definePage, type Visit } from "../../../api/dashboard.ts";
import { BARS, Chart, seconds } from "../views/chart.tsx";
import { type Choice, choicesOf, Field, Form, Select } from "../views/forms.tsx";
import { Badge, Card, Figures, List, Row, When } from "../views/parts.tsx";
import { asText } from "../words.ts";

const [IGNORED_SHOWN, LOG_SHOWN, SERVERS_LISTED] = [8, 40, 10];
const USAGE_MS = 2000;
const WIDE_SCOPES: Record<string, string> = { dms: "Your direct messages", servers: "Mentions in every server" };
const MODES = { mentions: "When mentioned", questions: "Questions too", all: "Everything" };
/** The page is fetched every few seconds, and these cost a request of someone's. */
const lately = new LRUCache<string, Promise<object>>({ max: 10, ttl: 60_000 });

function remembered<Value extends object>(key: string, load: () => Promise<Value>): Promise<Value> {
  if (!lately.has(key)) lately.set(key, load());
  return lately.get(key) as Promise<Value>;
}

async function botsOf({ accounts, bot: own }: Nova) {
  const found = await new Discord(accounts, own.signal).discover();
  return Promise.all(found.map(async ({ bot, servers, error }) => ({
    accountId: bot.accountId,
    name: error ? undefined : (await bot.cached.self().catch(ignoreFailure))?.username,
    servers: servers.length,
    error: error?.message,
    isListening: bot.accountId === own.accountId,
  })));
}

function usageOf({ agents, plan }: Nova): Promise<UsageWindow[]> {
  return aborting(agents.get(plan.agents.usual.agent).usage(), AbortSignal.timeout(USAGE_MS)).catch(() => []);
}

async function channelsOf({ bot }: Nova): Promise<Choice[]> {
  const servers = await bot.cached.withShortTimeout.servers().catch(ignoreFailure) ?? [];
  const lists = await Promise.all(
    servers.slice(0, SERVERS_LISTED).map(async (server) =>
      (await bot.cached.withShortTimeout.channels(server.id).catch(ignoreFailure) ?? []).filter(isText).map((
        { id, name },
      ) => ({
        id,
        name: `#${name} in ${server.name}`,
      }))
    ),
  );
  return lists.flat();
}

async function load({ nova, listening, queue, connection }: Visit) {
  const { statistics, unanswered } = nova;
  const [history, bots, usage, channels] = await Promise.all([
    nova.processes.history(),
    remembered("bots", () => botsOf(nova)),
    remembered("usage", () => usageOf(nova)),
    remembered("channels", () => channelsOf(nova)),
  ]);
  const scopes = listening.scopes.map(async ({ place, mode }) => {
    const { replyBatches: answered, errors, lastError } = statistics.of(place);
    return { place, mode, name: WIDE_SCOPES[place] ?? await placeName(nova, place), answered, errors, lastError };
  });
  const turns = queue.jobs.map(({ request: { id, channelId, asker, messages }, isRunning, record }) => (
    {
      id,
      channelId,
      isRunning,
      asker: asker && messages[0]?.author.username,
      model: record.model,
      tools: record.tools.length,
    }
  ));
  return {
    ...history,
    log: history.log.slice(-LOG_SHOWN).reverse(),
    bots,
    usage,
    channels,
    gateway: connection.status,
    scopes: await Promise.all(scopes),
    turns: await withPlaces(nova, turns),
    times: statistics.samplesOf("total").slice(-BARS),
    timings: statistics.timings,
    ignored: await withPlaces(nova, unanswered.all.slice(0, IGNORED_SHOWN)),
    presence: presenceOf(nova) ?? { status: "online", text: "" },
  };
}

export const overview = definePage({
  path: "/",
  title: "Overview",
  load,
  view: (
    { gateway, startedAt, restarts, bots, turns, times, timings, usage, scopes, channels, presence, ignored, log },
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
            Started: <When at={startedAt} />,
            Reconnects: gateway.reconnects,
            Restarts: restarts,
          }}
        />
        <List
          items={bots}
          empty="There is no bot."
          row={({ accountId, name, servers, error, isListening }) => (
            <Row
              title={name ?? accountId}
              detail={error ??
                `In ${counted(servers, "server")}, ${isListening ? "listening here" : "for reading"}`}
            >
              {isListening && (
                <Form
                  action="/api/restart"
                  submit="Restart"
                  confirm="Restart Nova? Answers and coding turns under way are interrupted."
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
                isRunning ? `${model}, ${counted(tools, "tool call")}` : "waiting",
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
                  Resets <When at={resetsAt} />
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
            <Select name="place" choices={[...choicesOf(WIDE_SCOPES), ...channels]} none="Choose…" required />
          </Field>
          <Field name="mode" label="In a channel, answer">
            <Select name="mode" choices={choicesOf(MODES)} />
          </Field>
        </Form>
      </Card>
      <Card title="Why messages were ignored" fresh="poll">
        <List
          items={ignored}
          empty="No message of yours has been ignored."
          row={({ guildId = "@me", channelId, messageId, place, rule }) => (
            <Row
              title={<a href={linkTo(guildId, channelId, messageId)}>{place}</a>}
              detail={
                <>
                  <When at={timeOf(messageId)} /> · {asText(RULES[rule])}
                </>
              }
            />
          )}
        />
      </Card>
      <Card title="Presence">
        <Form action="/api/commands/presence" submit="Save">
          <Field name="status" label="Status">
            <Select name="status" choices={choicesOf(STATUSES)} value={presence.status} />
          </Field>
          <Field name="text" label="Words under its name">
            <input name="text" value={presence.text} maxlength={MAX_STATUS_LENGTH} />
          </Field>
        </Form>
      </Card>
      <Card title="Recent log" fresh="poll" wide>
        {log.length > 0
          ? <pre class="log" tabindex={0}>{log.join("\n")}</pre>
          : <p class="empty">Nothing has been logged.</p>}
      </Card>
    </>
  ),
});
