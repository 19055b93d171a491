import type { DatabaseSync } from "node:sqlite";
import { GatewayDispatchEvents as Dispatch, GatewayIntentBits as Intents } from "discord-api-types/v10";
import { discordNow } from "../../../gateway/protocol/clock.ts";
import { GatewayConnection, type GatewayConnectionOptions } from "../../../gateway/socket/connection.ts";
import { DAY_MS } from "../../../gateway/time/time.ts";
import type { StateFile } from "../../../host/listener/state_file.ts";
import { redactorFor } from "../../../host/redact.ts";
import type { IntakeDependencies } from "../intake/dependencies.ts";
import type { Intake } from "../intake/intake.ts";

const CORE_INTENTS = Intents.Guilds | Intents.GuildMessages | Intents.DirectMessages | Intents.MessageContent;

/** Makes the Gateway connection, and sends its events to the features and to the intake. */
export function openGateway(
  { plan, bot, log, signal, store, clock, events, features, messenger }: IntakeDependencies,
  intake: Intake,
  { state, isPatient, onReady }: { state: StateFile; isPatient: boolean; onReady(): void },
): GatewayConnection {
  const { credentials } = plan.configuration;
  const credential = credentials.find(({ id }) => id === bot.accountId);
  return new GatewayConnection({
    bot,
    token: credential && "token" in credential ? credential.token : "",
    intents: () => features.all.reduce((all, { intents = 0 }) => all | intents, CORE_INTENTS),
    log,
    redact: redactorFor(credentials),
    identifies: storedIdentifies(store.database),
    patient: isPatient,
    sleep: (ms, signal) => clock.sleep(ms, signal),
    onDispatch(event, shard) {
      if (signal.aborted) return;
      events.emit("gateway", event, shard);
      intake.dispatch(event, shard);
      if (event.t === Dispatch.Ready) onReady();
      if (event.t !== Dispatch.Ready && event.t !== Dispatch.Resumed) return;
      messenger.notifications.deliverAll();
      events.emit("connect", shard);
    },
    onHeartbeat(shard) {
      if (signal.aborted) return;
      intake.recovery.onHeartbeat(shard);
      state.advance();
      events.emit("heartbeat", shard);
      // The machine may just have woken from a suspend.
      clock.runDue();
    },
    onDisconnect: (shard) => events.emit("disconnect", shard),
  });
}

/** Discord resets the token of a bot that identifies too often in a day, so the count outlasts a restart. */
function storedIdentifies(database: DatabaseSync): GatewayConnectionOptions["identifies"] {
  return {
    recent(shardId) {
      database.prepare("DELETE FROM identifies WHERE at <= ?").run(discordNow() - DAY_MS);
      return database.prepare("SELECT at FROM identifies WHERE shard = ?").all(shardId).map(({ at }) => Number(at));
    },
    add: (shardId) => void database.prepare("INSERT INTO identifies VALUES (?, ?)").run(discordNow(), shardId),
  };
}
