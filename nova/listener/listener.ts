import { join } from "node:path";
import { GatewayDispatchEvents as Dispatch, GatewayIntentBits as Intents } from "discord-api-types/v10";
import { assertAllowed } from "../../gateway/access.ts";
import { channelLabel, isText, isThread } from "../../gateway/channel.ts";
import { keepFailure, withoutToolHints } from "../../gateway/errors.ts";
import { neededToRead } from "../../gateway/permissions.ts";
import { backOffMs, wait } from "../../gateway/rest/wait.ts";
import { neededToSend } from "../../gateway/send/send.ts";
import { Connection } from "../../gateway/socket/connection.ts";
import type { Plan } from "../../host/listener/plan.ts";
import type { Details, Order, Scope } from "../../host/listener/scope.ts";
import { createLog, type Log } from "../../host/log.ts";
import { redactorFor } from "../../host/redact.ts";
import type { AskHelper } from "../../host/sandbox/compartment.ts";
import { messageOf, UserError } from "../../host/user_error.ts";
import { openChannel } from "../../mcp/page.ts";
import { Agents } from "../agents/agents.ts";
import { Approvals } from "../approvals/approvals.ts";
import { registerCommands } from "../controls/slash.ts";
import { performOrder } from "../controls/tool.ts";
import { scratchFolder } from "../conversation/attachments.ts";
import { Courier } from "../delivery/courier.ts";
import { isPassing } from "../delivery/notice.ts";
import { isClaimed } from "../feature.ts";
import { FEATURES } from "../features.ts";
import type { Nova } from "../nova.ts";
import { type Listening, scopeOf } from "./admission.ts";
import { assemble } from "./assemble.ts";
import { detailsOf } from "./details.ts";
import { dispatch, sort } from "./events.ts";
import { type Parts, wake } from "./parts.ts";
import { Queue } from "./queue.ts";
import { Recovery } from "./recovery.ts";

const START_MS = 45_000;
const PRUNE_EVERY_MS = 3_600_000;
/** After a request was left open because Discord was out of reach. */
const RETRY_MS = 2000;
const INTENTS = Intents.Guilds | Intents.GuildMessages | Intents.DirectMessages | Intents.MessageContent;

/** Nova for one bot, from its start to its stop. */
export class Listener {
  readonly #stopping = new AbortController();
  readonly #ended = Promise.withResolvers<string | undefined>();
  readonly #ready = Promise.withResolvers<void>();
  readonly #log: Log;
  readonly #agents: Agents;
  #parts?: Parts;
  /** The scopes to start with, which may change while Discord is out of reach. */
  #wanted: Scope[] = [];
  #lock?: Deno.FsFile;

  constructor(
    private readonly plan: Plan,
    private readonly askHelper: AskHelper,
    private readonly processes: Nova["processes"],
  ) {
    this.#log = createLog(plan.configuration.log, redactorFor(plan.configuration.credentials));
    this.#agents = new Agents(plan.agents.backEnds, plan.folder, this.#log);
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
      if (!scopeOf(job.request.channelId, job.request.guildId, listening)) queue.cancel(job, "stopped");
    }
    if (scopes.length > earlier.length) recovery.catchUp();
    wake(this.#parts);
  }

  perform(order: Order): Promise<object> | null {
    return this.#parts ? performOrder(order, this.#parts) : null;
  }

  /** For the owner's own terminal. An MCP client cannot ask this way. */
  serve(name: string): unknown {
    return this.#parts?.nova.features.find(({ services }) => services?.[name])?.services?.[name]?.() ?? null;
  }

  /** Whatever is under way stays in the inbox, for the next start. */
  async stop(fatal?: string): Promise<void> {
    this.#stopping.abort();
    this.#agents.close();
    await Promise.all([
      this.#parts?.connection.close(),
      ...this.#parts?.nova.features.map((one) => one.stop?.()) ?? [],
    ]);
    if (this.#parts) await Deno.remove(scratchFolder(this.#parts.nova), { recursive: true }).catch(() => {});
    this.#lock?.close();
    this.#lock = undefined;
    this.#ended.resolve(fatal);
  }

  details(): Details | null {
    return this.#parts ? detailsOf(this.#parts) : null;
  }

  async #connect(isRestart: boolean): Promise<void> {
    const { plan, askHelper, processes } = this;
    const { signal } = this.#stopping;
    // One whose supervisor was killed may still be on its way out.
    this.#lock = await Deno.open(join(plan.folder, "listener.lock"), { create: true, write: true, mode: 0o600 });
    await this.#lock.lock(true);
    // A crash may have left audio behind.
    await Deno.remove(scratchFolder({ plan }), { recursive: true }).catch(() => {});
    const checking = this.#agents.get(plan.agents.usual.agent).check();
    // A community is moderated whether or not any model answers.
    if (Object.keys(plan.configuration.settings.community ?? {}).length > 0) {
      checking.catch((error) =>
        signal.aborted || this.#log.warn("the back end is not ready", { why: messageOf(error) })
      );
    } else await (isRestart ? void checking.catch(() => {}) : checking);

    for (let attempt = 0; !this.#parts; attempt++) {
      try {
        const parts = this.#wire(
          await assemble({ plan, askHelper, processes, agents: this.#agents, log: this.#log }, signal),
          isRestart,
        );
        for (let applied; applied !== this.#wanted;) await this.#listenTo(parts, applied = this.#wanted, !isRestart);
        this.#parts = parts;
      } catch (error) {
        if (!isRestart || !isPassing(error) || keepFailure(error).kind === "unauthorized") throw error;
        await wait(backOffMs(attempt), signal);
      }
    }
    const { nova, connection } = this.#parts;
    for (const feature of nova.features) feature.start?.();
    const prune = (): void => [nova.inbox, nova.outbox, nova.buttons].forEach((box) => box.prune());
    setInterval(prune, PRUNE_EVERY_MS);
    prune();
    // Text commands work without them.
    await registerCommands(nova).catch((error) =>
      this.#log.warn("slash commands not registered", { why: keepFailure(error).message })
    );
    await Promise.all(nova.features.map((feature) => feature.prepare?.()));
    await connection.run();
  }

  #wire(nova: Nova, patient: boolean): Parts {
    const { bot, self, ownerId, log, inbox } = nova;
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
    const queue = new Queue(nova, () => setTimeout(() => recovery.sweep(), RETRY_MS));
    const recovery: Recovery = new Recovery(
      nova,
      listening,
      queue,
      (message, followsRequest) => sort(message, followsRequest, parts),
    );
    const credential = this.plan.configuration.credentials.find(({ id }) => id === bot.accountId);
    const connection = new Connection({
      bot,
      token: credential && "token" in credential ? credential.token : "",
      intents: () => nova.features.reduce((all, { intents = 0 }) => all | intents, INTENTS),
      log,
      identifies: inbox.identifies,
      patient,
      onDispatch: (event) => {
        if (!bot.signal.aborted) dispatch(event, parts);
        if (event.t === Dispatch.Ready) this.#ready.resolve();
        if (event.t === Dispatch.Ready || event.t === Dispatch.Resumed) wake(parts);
      },
      onHeartbeat: () => {
        recovery.heartbeat();
        for (const feature of nova.features) feature.onHeartbeat?.();
        wake(parts);
      },
      onDisconnect: () => nova.features.forEach((feature) => feature.onDisconnect?.()),
    });
    const courier = new Courier(nova);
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

  /** Unless `strict`, a channel that has gone since it was chosen does not stop the others. */
  async #listenTo({ nova, listening, recovery }: Parts, scopes: Scope[], strict: boolean): Promise<void> {
    const checked = await Promise.all(scopes.map(async (scope) => {
      const known = listening.scopes.find(({ place }) => place === scope.place);
      if (scope.place === "dms") listening.directChannelId = await nova.directChannelId();
      if (known || scope.place === "dms" || scope.place === "servers") return known ?? scope;
      return this.#checkChannel(nova, scope, listening).catch((error) =>
        strict || isPassing(error) ? Promise.reject(error) : scope
      );
    }));
    for (const scope of checked) nova.inbox.heardUntil(recovery.keyOf(scope));
    listening.scopes = checked;
  }

  async #checkChannel({ bot }: Nova, scope: Scope, { names }: Listening): Promise<Scope> {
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
    names.set(scope.place, {
      channelName: channel.name,
      serverName: (await bot.cached.server(channel.guild_id)).name,
    });
    return { ...scope, guildId: channel.guild_id };
  }
}
