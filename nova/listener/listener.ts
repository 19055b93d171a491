import { join } from "node:path";
import {
  GatewayDispatchEvents as Dispatch,
  type GatewayDispatchPayload,
  GatewayIntentBits as Intents,
} from "discord-api-types/v10";
import { assertAllowed } from "../../gateway/access.ts";
import { channelLabel, isText, isThread } from "../../gateway/channel.ts";
import { keepFailure, withoutToolHints } from "../../gateway/errors.ts";
import { neededToRead } from "../../gateway/permissions.ts";
import { backOffMs, wait } from "../../gateway/rest/wait.ts";
import { neededToSend } from "../../gateway/send/send.ts";
import { timeOf } from "../../gateway/snowflake.ts";
import { Connection } from "../../gateway/socket/connection.ts";
import type { Plan } from "../../host/listener/plan.ts";
import type { Details, Scope } from "../../host/listener/scope.ts";
import { createLog, type Log } from "../../host/log.ts";
import { redactorFor } from "../../host/redact.ts";
import type { AskHelper } from "../../host/sandbox/compartment.ts";
import { UserError } from "../../host/user_error.ts";
import { openChannel } from "../../mcp/page.ts";
import type { Agent } from "../agents/agent.ts";
import { settingsFor } from "../conversation/conversation.ts";
import type { Heard } from "../conversation/request.ts";
import { toolsFor } from "../conversation/tools.ts";
import { isPassing } from "../delivery/notice.ts";
import type { Nova } from "../nova.ts";
import { admit, learnOwnRole, type Listening, scopeOf } from "./admission.ts";
import { assemble, makeAgent } from "./assemble.ts";
import { Queue } from "./queue.ts";
import { Recovery } from "./recovery.ts";

const START_MS = 45_000;
const PRUNE_EVERY_MS = 3_600_000;
/** After a request was left open because Discord was out of reach. */
const RETRY_MS = 2000;
const LATE_EDIT_MS = 10 * 60_000;
const INTENTS = Intents.Guilds | Intents.GuildMessages | Intents.DirectMessages | Intents.MessageContent;

interface Parts {
  nova: Nova;
  listening: Listening;
  queue: Queue;
  recovery: Recovery;
  connection: Connection;
}

/** Nova for one bot: Gateway events in, by way of the one access decision, to the queue. */
export class Listener {
  readonly #stopping = new AbortController();
  readonly #ended = Promise.withResolvers<string | undefined>();
  readonly #ready = Promise.withResolvers<void>();
  readonly #log: Log;
  readonly #agent: Agent;
  readonly #guilds = new Set<string>();
  readonly #names = new Map<string, { channelName?: string | null; serverName?: string }>();
  #parts?: Parts;
  /** The scopes to start with, which may change while Discord is out of reach. */
  #wanted: Scope[] = [];
  #lock?: Deno.FsFile;

  constructor(private readonly plan: Plan, private readonly askHelper: AskHelper) {
    this.#log = createLog(plan.configuration.log, redactorFor(plan.configuration.credentials));
    this.#agent = makeAgent(plan, this.#log);
  }

  /** Gives the reason, if it is one that a restart would not cure. */
  get ended(): Promise<string | undefined> {
    return this.#ended.promise;
  }

  /** Returns when the Gateway is ready. After a crash it outwaits any outage, since nobody is there to be told. */
  async start(scopes: Scope[], isRestart: boolean): Promise<void> {
    const late = new UserError(`The listener was not ready in ${START_MS / 1000} s. Check the network and the agent.`);
    const deadline = isRestart ? undefined : setTimeout(() => this.#ready.reject(late), START_MS);
    this.#wanted = scopes;
    this.#connect(isRestart).catch((error) => {
      if (this.#stopping.signal.aborted) return;
      if (!(error instanceof UserError)) throw error;
      this.stop(withoutToolHints(error.message));
    });
    await this.#ready.promise.finally(() => clearTimeout(deadline));
  }

  async setScopes(scopes: Scope[]): Promise<void> {
    this.#wanted = scopes;
    if (!this.#parts) return;
    const { nova, listening, queue, recovery } = this.#parts;
    const earlier = listening.scopes;
    await this.#listenTo(this.#parts, scopes, true);
    for (const scope of earlier.filter(({ place, guildId }) => guildId && !scopes.some((one) => one.place === place))) {
      nova.inbox.forgetScope(recovery.keyOf(scope));
    }
    for (const job of queue.jobs) {
      if (!scopeOf(job.request.channelId, job.request.guildId, listening)) queue.cancel(job);
    }
    if (scopes.length > earlier.length) recovery.catchUp();
  }

  resolveDelivery(id: string, delivered: boolean): boolean {
    const isResolved = this.#parts?.nova.outbox.resolve(id, delivered) ?? false;
    if (isResolved) this.#parts?.recovery.sweep();
    return isResolved;
  }

  /** Whatever is under way stays in the inbox, for the next start. */
  async stop(fatal?: string): Promise<void> {
    this.#stopping.abort();
    this.#agent.close();
    await this.#parts?.connection.close();
    this.#lock?.close();
    this.#lock = undefined;
    this.#ended.resolve(fatal);
  }

  details(): Details | null {
    if (!this.#parts) return null;
    const { nova, listening, queue, connection } = this.#parts;
    const { configuration, agent } = this.plan;
    const describe = (scope: Scope): Details["places"][string] => {
      const { place, mode, guildId } = scope;
      const channelId = place === "dms" ? listening.directChannelId : guildId && place;
      const { model, effort, tier, paused } = settingsFor(nova, scope, channelId ?? "");
      const warm = [...queue.conversations].filter(([id, { isDirect }]) =>
        scopeOf(id, isDirect ? undefined : "server", listening) === scope
      );
      const isCodex = agent.backend === "codex";
      return {
        guildId,
        channelId,
        ...this.#names.get(place),
        mode,
        model,
        reasoningEffort: effort ?? (isCodex ? "low" : undefined),
        serviceTier: isCodex ? tier ?? "priority" : undefined,
        watchedGuildCount: place === "servers" ? this.#guilds.size : undefined,
        conversation: { warm: warm.length, ...warm.at(-1)?.[1].usage },
        capabilities: {
          tools: toolsFor(configuration, place === "dms").map(({ name }) => name),
          voiceBackend: "disabled",
        },
        statistics: { ...nova.statistics.of(place), ...queue.load(place), paused, mode },
      };
    };
    return {
      common: {
        botName: nova.self.username,
        ownerUserId: nova.ownerId,
        ownerName: nova.ownerName,
        gateway: connection.status,
        timings: nova.statistics.timings,
        uncertainDeliveries: nova.outbox.uncertain(),
      },
      places: Object.fromEntries(listening.scopes.map((scope) => [scope.place, describe(scope)])),
    };
  }

  async #connect(isRestart: boolean): Promise<void> {
    const { plan, askHelper } = this;
    const { signal } = this.#stopping;
    // One whose supervisor was killed may still be on its way out.
    this.#lock = await Deno.open(join(plan.folder, "listener.lock"), { create: true, write: true, mode: 0o600 });
    await this.#lock.lock(true);
    const checking = this.#agent.check();
    await (isRestart ? void checking.catch(() => {}) : checking);

    for (let attempt = 0; !this.#parts; attempt++) {
      try {
        const parts = this.#wire(await assemble(plan, this.#agent, askHelper, this.#log, signal), isRestart);
        for (let applied; applied !== this.#wanted;) await this.#listenTo(parts, applied = this.#wanted, !isRestart);
        this.#parts = parts;
      } catch (error) {
        if (!isRestart || !isPassing(error) || keepFailure(error).kind === "unauthorized") throw error;
        await wait(backOffMs(attempt), signal);
      }
    }
    const { nova: { inbox, outbox }, connection } = this.#parts;
    const prune = (): void => [inbox, outbox].forEach((box) => box.prune());
    setInterval(prune, PRUNE_EVERY_MS);
    prune();
    await connection.run();
  }

  #wire(nova: Nova, patient: boolean): Parts {
    const { bot, self, ownerId, log, inbox } = nova;
    const listening: Listening = { selfId: self.id, ownerId, scopes: [], ownRoles: new Map() };
    const queue = new Queue(nova, () => setTimeout(() => recovery.sweep(), RETRY_MS));
    const recovery: Recovery = new Recovery(nova, listening, queue);
    const credential = this.plan.configuration.credentials.find(({ id }) => id === bot.accountId);
    const connection = new Connection({
      bot,
      token: credential && "token" in credential ? credential.token : "",
      intents: INTENTS,
      log,
      identifies: inbox.identifies,
      patient,
      onDispatch: (event) => this.#parts && !bot.signal.aborted && this.#dispatch(event, this.#parts),
      onHeartbeat: () => recovery.heartbeat(),
    });
    return { nova, listening, queue, recovery, connection };
  }

  /** Unless `strict`, a channel that has gone since it was chosen does not stop the others. */
  async #listenTo({ nova, listening, recovery }: Parts, scopes: Scope[], strict: boolean): Promise<void> {
    const checked = await Promise.all(scopes.map(async (scope) => {
      const known = listening.scopes.find(({ place }) => place === scope.place);
      if (scope.place === "dms") listening.directChannelId = await nova.directChannelId();
      if (known || scope.place === "dms" || scope.place === "servers") return known ?? scope;
      return this.#checkChannel(nova, scope).catch((error) =>
        strict || isPassing(error) ? Promise.reject(error) : scope
      );
    }));
    for (const scope of checked) nova.inbox.heardUntil(recovery.keyOf(scope));
    listening.scopes = checked;
  }

  async #checkChannel({ bot }: Nova, scope: Scope): Promise<Scope> {
    const channel = await openChannel(bot, { channelId: scope.place, guildId: scope.guildId });
    if (!channel.guild_id || !(isText(channel) || isThread(channel))) {
      throw new UserError(
        `Nova listens in a server's text channels and threads, and ${channelLabel(channel)} is neither.`,
      );
    }
    await assertAllowed(
      bot,
      channel,
      [...new Set([...neededToRead(channel), ...neededToSend(channel, [])])],
      "listen in",
    );
    this.#names.set(scope.place, {
      channelName: channel.name,
      serverName: (await bot.cached.server(channel.guild_id)).name,
    });
    return { ...scope, guildId: channel.guild_id };
  }

  #dispatch({ t: name, d: data }: GatewayDispatchPayload, parts: Parts): void {
    const { listening, queue, recovery } = parts;
    switch (name) {
      case Dispatch.MessageCreate:
        return this.#hear(data, parts);
      case Dispatch.MessageUpdate:
        if (data.author?.id !== listening.ownerId || queue.edit(data) || !data.edited_timestamp) return;
        // A forgotten mention is often added by an edit.
        return Date.now() - timeOf(data.id) < LATE_EDIT_MS ? this.#hear(data, parts) : undefined;
      case Dispatch.MessageDelete:
        return queue.remove(data.id);
      case Dispatch.MessageDeleteBulk:
        return data.ids.forEach((id) => queue.remove(id));
      case Dispatch.Ready:
        this.#guilds.clear();
        for (const { id } of data.guilds) this.#guilds.add(id);
        recovery.catchUp();
        return this.#ready.resolve();
      case Dispatch.GuildCreate:
        this.#guilds.add(data.id);
        return learnOwnRole(listening, data.id, data.roles);
      case Dispatch.GuildRoleCreate:
        return learnOwnRole(listening, data.guild_id, [data.role]);
      case Dispatch.GuildDelete:
        return void (data.unavailable || this.#guilds.delete(data.id));
    }
  }

  #hear(message: Heard, { nova, listening, queue }: Parts): void {
    const { channel_id: channelId } = message;
    if (message.author.id === listening.selfId) nova.outbox.echo(message);
    const conversation = queue.conversations.get(channelId);
    if (conversation && !(message.author.id === listening.selfId && nova.outbox.kindOf(message.id) === "aside")) {
      conversation.latestId = message.id;
    }

    const scope = scopeOf(channelId, message.guild_id, listening);
    if (!scope || message.author.id === listening.selfId) return;
    const admission = admit(message, listening, { followsRequest: queue.isBatching(channelId) });
    const isTaken = admission && !settingsFor(nova, scope, channelId).paused &&
      queue.add(message, scope, admission.addressed);
    nova.statistics.count(scope.place, "received");
    nova.statistics.count(scope.place, isTaken ? "triggered" : "skipped");
  }
}
