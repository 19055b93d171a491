import type { DatabaseSync } from "node:sqlite";
import { inUnsyncedTransaction } from "../../../host/database.ts";
import { StateClosedError } from "../../../host/listener/state_file.ts";
import type { Log } from "../../../host/log.ts";
import { settling } from "../../../host/metering.ts";
import { StorageError } from "../../../host/storage.ts";
import { messageOf } from "../../../host/user_error.ts";
import {
  type CallOutcome,
  type CallRequest,
  type CallUsage,
  type Gate,
  type Meter,
  type MeteredModel,
  type OpenCall,
  type Quantities,
  type Rate,
  type Refusal,
  type Reservation,
  type SettledCall,
  SpendingRefusedError,
} from "../../api/meter.ts";
import { CallLog, monthOf, type StartedCall } from "./call_log.ts";
import { costOf, listCost, plausible, type Pricing, wholeQuantities } from "./pricing.ts";

/** The feature of a call that names none. */
const CORE_FEATURE = "chat";

export interface MeterOptions {
  database: DatabaseSync;
  clock: { now(): number };
  preferences: { readonly timeZone: string };
  log: Pick<Log, "error">;
  /** A model's list prices, if they are known. */
  rateOf(model: MeteredModel): Rate | undefined;
}

/** The one meter. It writes each billable call down before it is made, and settles it once afterwards. */
export class CoreMeter implements Meter {
  readonly #calls: CallLog;
  readonly #gates: Gate[] = [];
  readonly #hooks: ((call: SettledCall) => void)[] = [];
  readonly #ownKeys: ((guildId: string, service: string) => string | undefined)[] = [];
  readonly #reservations = new Map<Reservation, { guildId?: string; remaining: number }>();
  /** The calls that an earlier run of the listener left open. */
  readonly #lost: StartedCall[];
  #today = { timeZone: "", day: "", from: 0, until: 0 };

  constructor(private readonly options: MeterOptions) {
    this.#calls = new CallLog(options.database);
    this.#lost = this.#calls.unsettled();
  }

  /** Settles the calls that a kill cut off. Call it once the features have added their hooks. */
  recover(): void {
    for (const call of this.#lost.splice(0)) {
      this.#write(() => this.#record({ ...call, ...wholeQuantities({}), outcome: "lost", cost: 0 }));
    }
  }

  /** The meter as a feature has it: its calls are that feature's, unless they name another. */
  forFeature(name: string): Meter {
    const named = <Request extends CallRequest>(request: Request): Request => ({
      ...request,
      feature: request.feature ?? name,
    });
    return {
      begin: (request) => this.begin(named(request)),
      run: (request, work, signal) => this.run(named(request), work, signal),
      refusalOf: (request) => this.refusalOf(named(request)),
      reserve: (request) => this.reserve(named(request)),
      rateOf: (model) => this.rateOf(model),
      estimate: (model, quantities) => this.estimate(model, quantities),
      dayOf: (time) => this.dayOf(time),
      spent: (period, guildId) => this.spent(period, guildId),
      reserved: (guildId) => this.reserved(guildId),
      addGate: (gate) => this.addGate(gate),
      onSettle: (hook) => this.onSettle(hook),
      addOwnKeys: (keyFor) => this.addOwnKeys(keyFor),
    };
  }

  begin(request: CallRequest): OpenCall {
    const refusal = !request.isMade && this.refusalOf(request);
    if (refusal) throw new SpendingRefusedError(refusal);
    const { userId, guildId, channelId, feature = CORE_FEATURE, kind, service, model } = request;
    const [startedAt, ownKey] = [this.options.clock.now(), this.#ownKeyFor(request)];
    const started = this.#write(() =>
      this.#calls.add({
        ...{ userId, guildId, channelId, feature, kind, service, model },
        startedAt: Math.round(startedAt),
        day: this.dayOf(startedAt),
        isOwnKey: ownKey !== undefined,
        source: costOf(this.rateOf(request), {}).source,
      })
    );
    const usage: CallUsage = {};
    let isSettled = false;
    return {
      id: started.id,
      ownKey,
      report: (more) => void Object.assign(usage, plausible(more)),
      settle: (outcome, estimated) => {
        if (isSettled) return;
        isSettled = true;
        this.#settle(request, started, usage, outcome, estimated);
      },
    };
  }

  async run<Result>(
    request: CallRequest,
    work: (call: OpenCall) => Promise<Result>,
    signal?: AbortSignal,
  ): Promise<Result> {
    signal?.throwIfAborted();
    return await settling(this.begin(request), signal, work);
  }

  refusalOf({ reservation, ...request }: CallRequest): Refusal | undefined {
    if (this.#gates.length === 0 || !this.#isOwnersMoney(request)) return undefined;
    const { feature = CORE_FEATURE, estimate = 0 } = request;
    const covered = reservation?.remaining ?? 0;
    if (covered > 0 && covered >= estimate) return undefined;
    for (const gate of this.#gates) {
      const refusal = gate({ ...request, feature, estimate: estimate - covered });
      if (refusal) return typeof refusal === "string" ? { message: refusal } : refusal;
    }
  }

  reserve(request: CallRequest & { estimate: number }): Reservation {
    const refusal = this.refusalOf(request);
    if (refusal) throw new SpendingRefusedError(refusal);
    const open = this.#reservations;
    const reservation: Reservation = {
      get remaining() {
        return open.get(reservation)?.remaining ?? 0;
      },
      release: () => void open.delete(reservation),
    };
    if (this.#isOwnersMoney(request) && request.estimate > 0) {
      open.set(reservation, { guildId: request.guildId, remaining: Math.ceil(request.estimate) });
    }
    return reservation;
  }

  rateOf(model: MeteredModel): Pricing {
    if (model.billing === "subscription") return "subscription";
    const rate = this.options.rateOf(model);
    if (rate) return Object.values(rate).some((price) => price > 0) ? rate : "free";
    return model.billing === "local" && !this.#calls.reportsCost(model) ? "free" : undefined;
  }

  estimate(model: MeteredModel, quantities: Quantities): number | undefined {
    const rate = this.rateOf(model);
    return typeof rate === "string" ? 0 : rate && listCost(rate, quantities);
  }

  dayOf(time = this.options.clock.now()): string {
    const { timeZone } = this.options.preferences;
    if (timeZone !== this.#today.timeZone || time < this.#today.from || time >= this.#today.until) {
      const date = Temporal.Instant.fromEpochMilliseconds(Math.floor(time)).toZonedDateTimeISO(timeZone).toPlainDate();
      const startOf = (day: Temporal.PlainDate): number => day.toZonedDateTime(timeZone).epochMilliseconds;
      this.#today = { timeZone, day: date.toString(), from: startOf(date), until: startOf(date.add({ days: 1 })) };
    }
    return this.#today.day;
  }

  spent(period: "day" | "month", guildId?: string): number {
    return this.#calls.spent(period === "day" ? this.dayOf() : monthOf(this.dayOf()), guildId);
  }

  reserved(guildId?: string): number {
    return this.#reservations.values().filter((held) => guildId === undefined || held.guildId === guildId)
      .reduce((sum, { remaining }) => sum + remaining, 0);
  }

  addGate(gate: Gate): void {
    this.#gates.push(gate);
  }

  onSettle(hook: (call: SettledCall) => void): void {
    this.#hooks.push(hook);
  }

  addOwnKeys(keyFor: (guildId: string, service: string) => string | undefined): void {
    this.#ownKeys.push(keyFor);
  }

  hasOwnKey(guildId: string | undefined, service: string): boolean {
    return this.#ownKeyFor({ takesOwnKey: true, guildId, service }) !== undefined;
  }

  #ownKeyFor(
    { takesOwnKey, guildId, service }: Pick<CallRequest, "takesOwnKey" | "guildId" | "service">,
  ): string | undefined {
    return takesOwnKey && guildId ? this.#ownKeys.map((keyFor) => keyFor(guildId, service)).find(Boolean) : undefined;
  }

  #isOwnersMoney(request: CallRequest): boolean {
    return typeof this.rateOf(request) !== "string" && this.#ownKeyFor(request) === undefined;
  }

  #settle(
    request: CallRequest,
    started: StartedCall,
    usage: CallUsage,
    outcome: CallOutcome,
    estimated?: Quantities,
  ): void {
    try {
      this.#write(() => {
        if (request.billing === "local" && (usage.dollars || outcome === "done")) {
          this.#calls.setReportsCost(request, !!usage.dollars);
        }
        // A proxy reports no cost for a model that it does not know, which does not make that model free.
        const isTurnedAway = outcome === "failed" && usage.dollars === 0 && !this.options.rateOf(request);
        const pricing = isTurnedAway && request.billing === "local" ? undefined : this.rateOf(request);
        const call = { ...started, ...wholeQuantities(usage), ...costOf(pricing, usage), outcome };
        const cost = call.source === "unknown" && this.#estimateUnreported(request, outcome, estimated);
        if (cost) Object.assign(call, { cost, source: "estimate" });
        const held = request.reservation && this.#reservations.get(request.reservation);
        if (held && !call.isOwnKey) held.remaining = Math.max(0, held.remaining - call.cost);
        this.#record(call);
      });
    } catch (error) {
      // The listener is stopping in either case, and its next start settles the call as lost.
      if (!(error instanceof StateClosedError || error instanceof StorageError)) throw error;
    }
  }

  /** Services report only at the end, so without this anyone could pass a cap or a balance by stopping each call. */
  #estimateUnreported(request: CallRequest, outcome: CallOutcome, estimated?: Quantities): number | undefined {
    const atListPrice = estimated && this.estimate(request, estimated);
    return outcome === "interrupted" ? atListPrice || request.estimate || this.#calls.usualCost(request) : atListPrice;
  }

  #record(call: SettledCall): void {
    const { database, log } = this.options;
    const settled = this.#calls.settle(call);
    if (!settled) return;
    for (const hook of this.#hooks) {
      database.exec("SAVEPOINT settle_hook");
      try {
        hook(settled);
      } catch (error) {
        database.exec("ROLLBACK TO settle_hook");
        log.error("a hook of the meter failed", { call: call.id, why: messageOf(error) });
      }
      database.exec("RELEASE settle_hook");
    }
  }

  /** Waiting for the disk would cost a turn milliseconds. */
  #write<Result>(work: () => Result): Result {
    return inUnsyncedTransaction(this.options.database, work);
  }
}
