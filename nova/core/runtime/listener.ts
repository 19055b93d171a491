import { join } from "node:path";
import { Agents } from "../../../agents/mod.ts";
import { asDiscordError, withoutToolHints } from "../../../gateway/protocol/errors.ts";
import type { Details, Order, Scope } from "../../../host/listener/scope.ts";
import { StateClosed, StateFile } from "../../../host/listener/state_file.ts";
import { isDiskFull, StorageError } from "../../../host/storage.ts";
import { messageOf, UserError } from "../../../host/user_error.ts";
import { backOffMs } from "../../../host/wait.ts";
import { registerCommands } from "../commands/registration.ts";
import { performOrder } from "../commands/control_tool.ts";
import { scratchFolder } from "../chat/attachments.ts";
import { isPassing } from "../messaging/notices.ts";
import { sendStorageAlert } from "../messaging/storage_alert.ts";
import { MIGRATIONS } from "../store/migrations.ts";
import type { Nova } from "../environment.ts";
import { assemble } from "./assemble.ts";
import { detailsOf } from "./details.ts";
import { reportLostState } from "./lost_state.ts";
import type { Parts } from "./parts.ts";
import { changeScopes, listenTo } from "../access/listening.ts";
import { wire } from "./wire.ts";

const START_MS = 45_000;
const PRUNE_EVERY_MS = 3_600_000;

/** Nova for one bot, from its start to its stop. */
export class Listener {
  readonly #stopping = new AbortController();
  readonly #ended = Promise.withResolvers<string | undefined>();
  readonly #ready = Promise.withResolvers<void>();
  readonly #agents: Agents;
  /** What the latest try at starting has opened. */
  #attempt?: { state: StateFile; ending: AbortController; parts?: Parts };
  /** Set once a try has succeeded. */
  #parts?: Parts;
  /** The scopes to start with, which may change while Discord is out of reach. */
  #wanted: Scope[] = [];
  #lock?: Deno.FsFile;
  #isSuspended = false;

  constructor(private readonly given: Pick<Nova, "plan" | "askHelper" | "processes" | "clock" | "log">) {
    this.#agents = new Agents(given.plan.agents.backEnds, given.plan.folder, given.log);
  }

  /** Gives the reason, if it is one that a restart would not cure. */
  get ended(): Promise<string | undefined> {
    return this.#ended.promise;
  }

  /** Returns when the Gateway is ready. After a crash it outwaits any outage, since nobody is there to be told. */
  async start(scopes: Scope[], isRestart: boolean): Promise<void> {
    const late = new UserError(`The listener was not ready in ${START_MS / 1000} s. Check the network and the agent.`);
    using _deadline = isRestart ? undefined : this.given.clock.after(START_MS, () => this.#ready.reject(late));
    this.#wanted = scopes;
    this.#connect(isRestart).catch((error) => {
      if (this.#stopping.signal.aborted) return;
      if (error instanceof StorageError) return this.#suspend(error);
      if (!(error instanceof UserError)) throw error;
      this.stop(withoutToolHints(error.message));
    });
    await this.#ready.promise;
  }

  async setScopes(scopes: Scope[]): Promise<void> {
    this.#wanted = scopes;
    if (this.#parts) await changeScopes(this.#parts, scopes);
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
    await this.#shutDown();
    this.#ended.resolve(fatal);
  }

  /** Stops as a killed process does: the work that is cut off saves nothing more. */
  kill(): Promise<void> {
    this.#attempt?.state.close();
    return this.stop();
  }

  /** False if an error that nothing caught is a crash. A failed write is none, nor is work that a stop has cut off. */
  handleUncaught(error: unknown): boolean {
    if (error instanceof StorageError) this.#suspend(error);
    else if (isDiskFull(error)) this.#suspend(new StorageError(this.given.plan.folder, error));
    return this.#isSuspended || error instanceof StateClosed;
  }

  /** Stops because a write has failed. The supervisor starts another listener once writes succeed again. */
  async #suspend({ message }: StorageError): Promise<void> {
    if (this.#isSuspended) return;
    this.#isSuspended = true;
    if (this.#stopping.signal.aborted) return;
    const [telling, parts] = [this.given.processes.cannotWrite(message), this.#parts];
    const alerting = telling.then((isNews) => isNews && parts ? sendStorageAlert(parts.nova, message) : undefined);
    await Promise.allSettled([this.#shutDown(), alerting]);
    this.#ended.resolve(undefined);
  }

  async #shutDown(): Promise<void> {
    this.#stopping.abort();
    const closing = this.#closeAttempt();
    this.given.clock[Symbol.dispose]();
    this.#agents.close();
    await closing;
    if (this.#parts) await Deno.remove(scratchFolder(this.given), { recursive: true }).catch(() => {});
    this.#lock?.close();
    this.#lock = undefined;
  }

  async #closeAttempt(): Promise<void> {
    const { state, ending, parts } = this.#attempt ?? {};
    ending?.abort();
    this.given.clock.cancelAll();
    await Promise.allSettled([
      parts?.connection.close(),
      ...parts?.nova.features.map((one) => Promise.try(() => one.stop?.())) ?? [],
    ]);
    state?.close();
    this.#attempt = undefined;
  }

  details(): Details | null {
    return this.#parts ? detailsOf(this.#parts) : null;
  }

  async #connect(isRestart: boolean): Promise<void> {
    const { plan, clock, log } = this.given;
    const { signal } = this.#stopping;
    // One whose supervisor was killed may still be on its way out.
    this.#lock = Deno.openSync(join(plan.folder, "listener.lock"), { create: true, write: true, mode: 0o600 });
    await this.#lock.lock(true);
    // A crash may have left audio behind.
    await Deno.remove(scratchFolder({ plan }), { recursive: true }).catch(() => {});
    const checking = this.#agents.get(plan.agents.usual.agent).check();
    // A community is moderated whether or not any model answers.
    if (Object.keys(plan.configuration.settings.community ?? {}).length > 0) {
      checking.catch((error) => signal.aborted || log.warn("the back end is not ready", { why: messageOf(error) }));
    } else await (isRestart ? void checking.catch(() => {}) : checking);

    for (let failures = 0; !this.#parts; failures++) {
      signal.throwIfAborted();
      try {
        await this.#openAttempt(isRestart);
      } catch (error) {
        if (!isRestart || !isPassing(error) || asDiscordError(error).kind === "unauthorized") throw error;
        await this.#closeAttempt();
        await clock.sleep(backOffMs(failures), signal);
      }
    }
    const { nova, connection } = this.#parts;
    for (const feature of nova.features) feature.start?.();
    const prune = (): void => [nova.inbox, nova.outbox, nova.buttons].forEach((box) => box.prune());
    clock.every(PRUNE_EVERY_MS, prune);
    prune();
    // Text commands work without them.
    await registerCommands(nova).catch((error) =>
      log.warn("slash commands not registered", { why: asDiscordError(error).message })
    );
    await Promise.all(nova.features.map((feature) => feature.prepare?.()));
    await connection.run();
  }

  async #openAttempt(isRestart: boolean): Promise<void> {
    // Not at once, since the failed statement's caller has yet to unwind.
    const onFailure = (error: StorageError): void => queueMicrotask(() => this.#suspend(error));
    const [state, ending] = [new StateFile(this.given.plan.folder, MIGRATIONS, onFailure), new AbortController()];
    this.#attempt = { state, ending };
    const nova = await assemble({ ...this.given, state, agents: this.#agents }, ending.signal);
    ending.signal.throwIfAborted();
    const parts = this.#attempt.parts = wire(nova, { patient: isRestart, onReady: this.#ready.resolve });
    if (state.loss) reportLostState(parts, state.loss);
    state.advance();
    for (let applied; applied !== this.#wanted;) await listenTo(parts, applied = this.#wanted, !isRestart);
    ending.signal.throwIfAborted();
    this.#parts = parts;
  }
}
