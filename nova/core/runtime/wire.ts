import type { DatabaseSync } from "node:sqlite";
import { GatewayDispatchEvents as Dispatch, GatewayIntentBits as Intents } from "discord-api-types/v10";
import { discordNow } from "../../../gateway/protocol/clock.ts";
import { GatewayConnection, type GatewayConnectionOptions } from "../../../gateway/socket/connection.ts";
import { HOUR_MS } from "../../../gateway/time/time.ts";
import { Approvals } from "../approvals/approvals.ts";
import { Courier } from "../messaging/notification_queue.ts";
import { isClaimed } from "../../api/feature.ts";
import { FEATURES } from "../../features/list.ts";
import type { Nova } from "../environment.ts";
import type { Listening } from "../access/admission.ts";
import { dispatch, route } from "../intake/intake.ts";
import { Missed } from "../intake/catch_up.ts";
import { type Parts, wake } from "./parts.ts";
import { Queue } from "../turns/queue.ts";
import { Recovery } from "../intake/recovery.ts";

/** After a request was left open because Discord was out of reach. */
const RETRY_MS = 2000;
const INTENTS = Intents.Guilds | Intents.GuildMessages | Intents.DirectMessages | Intents.MessageContent;

/** Joins the Gateway to the queue, and opens each feature. A `patient` connection outwaits any outage. */
export function wire(nova: Nova, { patient, onReady }: { patient: boolean; onReady(): void }): Parts {
  const { bot, self, ownerId, log, redact, database, clock } = nova;
  const listening: Listening = {
    selfId: self.id,
    ownerId,
    scopes: [],
    ownRoles: new Map(),
    guildIds: new Set(),
    names: new Map(),
    community: nova.community,
    isClaimed: (channelId, asker) => isClaimed(nova.features, channelId, asker),
  };
  const queue = new Queue(nova, () => clock.after(RETRY_MS, () => recovery.sweep()));
  const missed = new Missed(nova, listening, (message, followsRequest) => route(message, followsRequest, parts));
  const recovery: Recovery = new Recovery(nova, listening, queue, missed);
  const credential = nova.plan.configuration.credentials.find(({ id }) => id === bot.accountId);
  const connection = new GatewayConnection({
    bot,
    token: credential && "token" in credential ? credential.token : "",
    intents: () => nova.features.reduce((all, { intents = 0 }) => all | intents, INTENTS),
    log,
    redact,
    identifies: identifiesIn(database),
    patient,
    onDispatch: (event) => {
      if (!bot.signal.aborted) dispatch(event, parts);
      if (event.t === Dispatch.Ready) onReady();
      if (event.t === Dispatch.Ready || event.t === Dispatch.Resumed) wake(parts);
    },
    onHeartbeat: () => {
      if (bot.signal.aborted) return;
      recovery.heartbeat();
      nova.state.advance();
      for (const feature of nova.features) feature.onHeartbeat?.();
      clock.runDue();
    },
    onDisconnect: () => nova.features.forEach((feature) => feature.onDisconnect?.()),
  });
  const courier = new Courier(nova, () => queue.isOwnerWaitingIn(listening.directChannelId ?? ""));
  const parts: Parts = {
    nova,
    listening,
    queue,
    recovery,
    connection,
    courier,
    approvals: new Approvals(nova, courier),
  };
  nova.features.push(...FEATURES.flatMap((open) => open(parts)));
  return parts;
}

function identifiesIn(database: DatabaseSync): GatewayConnectionOptions["identifies"] {
  return {
    recent() {
      database.prepare("DELETE FROM identifies WHERE at <= ?").run(discordNow() - 24 * HOUR_MS);
      return database.prepare("SELECT at FROM identifies").all().map(({ at }) => Number(at));
    },
    add: () => void database.prepare("INSERT INTO identifies VALUES (?)").run(discordNow()),
  };
}
