import { join } from "node:path";
import { Agents } from "../../../agents/mod.ts";
import { asDiscordError, isRetryable, withoutToolHints } from "../../../gateway/protocol/errors.ts";
import { HOUR_MS } from "../../../gateway/time/time.ts";
import { audioFolder } from "../../../host/listener/plan.ts";
import type { ReloadOutcome } from "../../../host/listener/reloads.ts";
import type { CommandRequest, ListenerDetails, Scope, StartReason } from "../../../host/listener/scope.ts";
import { StateClosedError, StateFile } from "../../../host/listener/state_file.ts";
import type { WatchReply, WatchRequest } from "../../../host/listener/watch_request.ts";
import { isDiskFull, StorageError } from "../../../host/storage.ts";
import { messageOf, UserError } from "../../../host/user_error.ts";
import { backOffMs } from "../../../host/wait.ts";
import { runFromTool } from "../commands/control_tool.ts";
import { keepCommandsRegistered } from "../commands/registration.ts";
import { sendStorageAlert } from "../messaging/storage_alert.ts";
import { OpenFeatures } from "../open_features.ts";
import { featureMigrations, MIGRATIONS } from "../store/migrations.ts";
import { reportUnfinishedCommands } from "../intake/typed_commands.ts";
import { assemble, type Core, type ListenerOptions } from "./assemble.ts";
import { detailsOf } from "./details.ts";
import { drain } from "./drain.ts";
import { reportLostState, settleRestoredState, skipEarlierRequests } from "./lost_state.ts";
import { openFeatures } from "./open_features.ts";
import { dropReplacedPreferences, tellOfReplacedPreferences } from "./replaced_preferences.ts";
import { changeScopes, listenTo } from "./scope_changes.ts";

const START_MS = 45_000;
const PRUNE_EVERY_MS = HOUR_MS;

/** What one try at starting has opened, and has to close again. */
interface StartAttempt {
  state: StateFile;
  stopping: AbortController;
  features: OpenFeatures;
  core?: Core;
}

/** Nova for one bot, from its start to its stop. */
export class Listener {
  readonly #stopping = new AbortController();
  readonly #ended = Promise.withResolvers<string | undefined>();
  readonly #ready = Promise.withResolvers<void>();
  readonly #agents: Agents;
  #attempt?: StartAttempt;
  /** Set once a try at starting has succeeded. */
  #core?: Core;
  /** The scopes to start with, which may change while Discord is out of reach. */
  #wantedScopes: Scope[] = [];
  #lock?: Deno.FsFile;
  #isSuspended = false;
  #isAgentChecked = false;
  #draining?: Promise<void>;
  #shuttingDown?: Promise<void>;

  constructor(private readonly options: ListenerOptions) {
    this.#agents = new Agents(options.plan.agents.backEnds, options.plan.folder, options.log);
  }

  /** Resolves when the listener has stopped, with the reason if it is one that a restart would not cure. */
  get ended(): Promise<string | undefined> {
    return this.#ended.promise;
  }

  /** Loads the features and checks the agent. It leaves the database alone, which another listener still has. */
  async preload(): Promise<void> {
    const { plan, manifests } = this.options;
    await Promise.allSettled([
      this.#agents.get(plan.agents.usual.agent).check().then(() => this.#isAgentChecked = true),
      ...manifests.filter(({ name }) => name in plan.features).map(({ name, load }) => load(plan.features[name])),
    ]);
  }

  /** Returns when the Gateway is ready. After a crash it outwaits any outage, since nobody is there to be told. */
  async start(scopes: Scope[], reason: StartReason): Promise<void> {
    const isRestart = reason === "restart";
    const late = new UserError(`The listener was not ready in ${START_MS / 1000} s. Check the network and the agent.`);
    using _deadline = isRestart ? undefined : this.options.clock.after(START_MS, () => this.#ready.reject(late));
    this.#wantedScopes = scopes;
    this.#run(reason).catch((error) => {
      if (this.#stopping.signal.aborted) return;
      if (error instanceof StorageError) return this.#suspend(error);
      if (!(error instanceof UserError)) throw error;
      this.stop(withoutToolHints(error.message));
    });
    await this.#ready.promise;
  }

  async setScopes(scopes: Scope[]): Promise<void> {
    this.#wantedScopes = scopes;
    if (this.#core) await changeScopes(this.#core, scopes);
  }

  /** Runs a command for the MCP tool. Null while the listener is starting. */
  runCommand(order: CommandRequest): Promise<object> | null {
    return this.#core ? runFromTool(this.#core, order) : null;
  }

  /** Tells an MCP client when a channel changes. Null unless the channel's shard is connected. */
  watch(request: WatchRequest): Promise<WatchReply> | null {
    this.#core?.clientWaits.noteTaken(request);
    return this.#core?.connection.isConnected(request.guildId) ? this.#core.clientWaits.watch(request) : null;
  }

  /** Answers a subcommand in the owner's own terminal. An MCP client cannot ask this way. */
  answerTerminal(name: string): unknown {
    const whyOff = this.#core?.commands.whyOff(name);
    if (whyOff) throw new UserError(whyOff);
    return this.#core?.features.all.map(({ terminalRequests }) => terminalRequests?.[name]).find(Boolean)?.() ?? null;
  }

  details(): ListenerDetails | null {
    return this.#core ? detailsOf(this.#core) : null;
  }

  /** Whatever is under way stays in the inbox, for the next start. */
  async stop(fatal?: string): Promise<void> {
    await (this.#shuttingDown ??= this.#shutDown());
    this.#ended.resolve(fatal);
  }

  /** Why this listener had better not stop now, if no other could connect in its place. */
  whyNoRestart(): string | undefined {
    const minutes = Math.ceil((this.#core?.connection.newSessionDelayMs ?? 0) / 60_000);
    if (minutes > 0) return `This bot nears Discord's daily limit of connections. Reload again in ${minutes} minutes.`;
  }

  /** Before a reload: a turn that the next listener can make again is left to it. */
  leaveTurns(): void {
    if (this.#core) this.#core.queue.isDraining = true;
  }

  /** Stops for a reload, once that cuts nothing off. Resolves as the stop begins. */
  stopWhenIdle(): Promise<void> {
    return this.#draining ??= new Promise((resolve) => {
      const stop = (): void => resolve(void this.stop());
      if (this.#core) drain(this.#core, stop);
      else stop();
    });
  }

  /** A reload's warnings: why parts of the features have not started, and which preferences no longer apply. */
  async problems(): Promise<string[]> {
    const results = await Promise.allSettled(this.#core?.features.all.map((one) => one.confirmStarted?.()) ?? []);
    const failures = results.flatMap((result) => result.status === "rejected" ? [messageOf(result.reason)] : []);
    return [
      ...failures,
      ...this.#core ? [...this.#core.features.problems, ...dropReplacedPreferences(this.#core)] : [],
    ];
  }

  tellOwner({ id, text }: ReloadOutcome): void {
    this.#core?.messenger.notifications.add(id, { text, isFixedText: true });
  }

  /** Stops as a killed process does: the work that is cut off saves nothing more. */
  kill(): Promise<void> {
    this.#attempt?.state.close();
    return this.stop();
  }

  /** False if an error that nothing caught is a crash. A failed write is none, nor is work that a stop has cut off. */
  handleUncaught(error: unknown): boolean {
    if (error instanceof StorageError) this.#suspend(error);
    else if (isDiskFull(error)) this.#suspend(new StorageError(this.options.plan.folder, error));
    return this.#isSuspended || error instanceof StateClosedError;
  }

  /** Stops because a write has failed. The supervisor starts another listener once writes succeed again. */
  async #suspend({ message }: StorageError): Promise<void> {
    if (this.#isSuspended) return;
    this.#isSuspended = true;
    if (this.#stopping.signal.aborted) return;
    const [telling, core] = [this.options.processes.cannotWrite(message), this.#core];
    const alerting = telling.then((isNews) => isNews && core ? sendStorageAlert(core, message) : undefined);
    await Promise.allSettled([this.#shutDown(), alerting]);
    this.#ended.resolve(undefined);
  }

  async #shutDown(): Promise<void> {
    this.#stopping.abort();
    const closing = this.#closeAttempt();
    this.options.clock[Symbol.dispose]();
    this.#agents.close();
    await closing;
    if (this.#core) await this.#removeAudio();
    this.#lock?.close();
    this.#lock = undefined;
  }

  async #run(reason: StartReason): Promise<void> {
    const isRestart = reason === "restart";
    const { plan, clock } = this.options;
    const { signal } = this.#stopping;
    // A listener whose supervisor was killed may still be on its way out.
    this.#lock = Deno.openSync(join(plan.folder, "listener.lock"), { create: true, write: true, mode: 0o600 });
    await this.#lock.lock(true);
    await this.#removeAudio();
    if (!this.#isAgentChecked) await this.#checkAgent(isRestart);

    for (let failures = 0; !this.#core; failures++) {
      signal.throwIfAborted();
      try {
        await this.#openAttempt(reason);
      } catch (error) {
        if (!isRestart || !isRetryable(error) || asDiscordError(error).kind === "unauthorized") throw error;
        await this.#closeAttempt();
        await clock.sleep(backOffMs(failures), signal);
      }
    }
    const { inbox, messenger, approvals, features, connection } = this.#core;
    approvals.recover();
    reportUnfinishedCommands(this.#core);
    const starting = Promise.all(features.all.map((feature) => feature.start?.()));
    const prune = (): void => [inbox, messenger.outbox, messenger.buttons].forEach((table) => table.prune());
    clock.every(PRUNE_EVERY_MS, prune);
    prune();
    await Promise.all([starting, keepCommandsRegistered(this.#core)]);
    await connection.run();
  }

  /** A first start fails if the agent is not ready, unless there is a server to look after, which needs no model. */
  async #checkAgent(isRestart: boolean): Promise<void> {
    const { plan, log } = this.options;
    const hasServers = Object.keys(plan.servers).length > 0;
    const checking = this.#agents.get(plan.agents.usual.agent).check();
    if (!isRestart && !hasServers) return await checking;
    checking.catch((error) => {
      if (hasServers && !this.#stopping.signal.aborted) {
        log.warn("the back end is not ready", { why: messageOf(error) });
      }
    });
  }

  async #openAttempt(reason: StartReason): Promise<void> {
    // The suspension waits a moment, since the failed statement's caller has yet to unwind.
    const onFailure = (error: StorageError): void => queueMicrotask(() => this.#suspend(error));
    const { plan, manifests } = this.options;
    const state = new StateFile(plan.folder, MIGRATIONS, onFailure, featureMigrations(manifests));
    const attempt: StartAttempt = this.#attempt = {
      state,
      stopping: new AbortController(),
      features: new OpenFeatures(),
    };
    const { features, stopping: { signal } } = attempt;
    const core = attempt.core = await assemble(
      {
        ...this.options,
        state,
        features,
        signal,
        agents: this.#agents,
        isPatient: reason === "restart",
        onReady: this.#ready.resolve,
      },
    );
    if (reason !== "reload") core.events.on("preferences", "connect", () => tellOfReplacedPreferences(core));
    if (state.restore) settleRestoredState(core, state.restore);
    await openFeatures(core);
    core.meter.recover();
    if (state.loss) reportLostState(core, state.loss);
    if (state.restore) skipEarlierRequests(core);
    state.advance();
    for (let applied; applied !== this.#wantedScopes;) {
      await listenTo(core, applied = this.#wantedScopes, reason === "first");
    }
    signal.throwIfAborted();
    this.#core = core;
  }

  async #closeAttempt(): Promise<void> {
    const { state, stopping, features, core } = this.#attempt ?? {};
    stopping?.abort();
    this.options.clock.cancelAll();
    await Promise.allSettled([core?.connection.close(), features?.[Symbol.asyncDispose]()]);
    state?.close();
    this.#attempt = undefined;
  }

  /** A voice note is written to disk for its transcriber, and a crash may leave it there. */
  #removeAudio(): Promise<void> {
    return Deno.remove(audioFolder(this.options.plan), { recursive: true }).catch(() => {});
  }
}
