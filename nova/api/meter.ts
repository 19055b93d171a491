import {
  type CallEnding,
  type CallMeter,
  type MeteredModel,
  type OpenCall,
  type Quantities,
  type Refusal,
  type ServiceCall,
  SpendingRefusedError,
} from "../../host/metering.ts";
import { type Actor, principalOf } from "./actor.ts";
import type { Audience } from "./audience.ts";

export {
  type CallUsage,
  type MeteredModel,
  type OpenCall,
  type Quantities,
  type Refusal,
  serviceAt,
  SpendingRefusedError,
} from "../../host/metering.ts";

/** Money is an integer, in thousandths of a US cent. */
export const UNITS_PER_DOLLAR = 100_000;

/** Rounds up, so that no paid call counts as free. `toFixed` first drops the error of binary fractions. */
export function fromDollars(dollars: number): number {
  return Math.ceil(Number((dollars * UNITS_PER_DOLLAR).toFixed(4)));
}

export const CALL_KINDS = [
  "answer",
  "background",
  "embedding",
  "search",
  "transcription",
  "speech",
  "image",
  "video",
  "music",
] as const;
export type CallKind = typeof CALL_KINDS[number];

/** Where a call's cost comes from. With the last three, the cost is 0. */
export type CostSource = "service" | "rate card" | "estimate" | "subscription" | "free" | "unknown";

/** `lost` is a call that was under way when the listener was killed. */
export type CallOutcome = CallEnding | "lost";

/** Who a call is made for, and where. */
export interface Spender {
  /** Undefined for work that is no one person's, such as sorting a channel's messages. */
  userId?: string;
  /** Undefined in the owner's DM, and for work that is no one server's. */
  guildId?: string;
  channelId?: string;
  /** By default, the feature whose context is used. */
  feature?: string;
  /** What the job that makes this call has set aside. */
  reservation?: Reservation;
}

export function spenderOf(actor: Actor, { guildId, channelId }: Partial<Audience> = {}): Spender {
  return { userId: principalOf(actor).id, guildId, channelId };
}

/** What calls are made for. */
export interface Purpose extends Spender {
  kind: CallKind;
}

export interface CallRequest extends Purpose, ServiceCall {
  /** What the call is expected to cost, if that is known and much. */
  estimate?: number;
}

/** The meter as an agent's turn and the other clients take it. */
export function meterFor(meter: Pick<Meter, "begin" | "refusalOf">, purpose: Purpose): CallMeter {
  return {
    begin: (call) => meter.begin({ ...purpose, ...call }),
    check(call) {
      const refusal = meter.refusalOf({ ...purpose, ...call });
      if (refusal) throw new SpendingRefusedError(refusal);
    },
  };
}

/** A row of `meter_calls`, once it is settled. */
export interface SettledCall extends Omit<Spender, "reservation">, Required<Quantities> {
  id: number;
  startedAt: number;
  /** Such as 2026-12-31, in the owner's time zone. */
  day: string;
  feature: string;
  kind: CallKind;
  service: string;
  model: string;
  outcome: CallOutcome;
  cost: number;
  source: CostSource;
  /** Whether a server's own key paid for it. It then passed no gate, and is no part of `Meter.spent`. */
  isOwnKey: boolean;
}

/** Money set aside for a job. It lives in memory, so a job that goes on after a restart reserves again. */
export interface Reservation {
  /** The estimate, less what the job's calls have cost. While some is left, they pass no gate. */
  readonly remaining: number;
  release(): void;
}

/** A paid call or a reservation that is about to be made. `estimate` is what no reservation covers yet, or 0. */
export type GateRequest = Omit<CallRequest, "reservation"> & { feature: string; estimate: number };

/** Asked before each paid call on the owner's key, so it must be quick. Undefined lets the call through. */
export type Gate = (request: GateRequest) => string | Refusal | undefined;

/** List prices in US dollars. */
export interface Rate {
  /** For a million tokens. */
  input?: number;
  cachedInput?: number;
  output?: number;
  /** For a minute of audio. */
  minute?: number;
  /** For a million characters. */
  characters?: number;
  item?: number;
}

/**
 * Records every billable call. `models`, `turns` and `host` use it by themselves, so a feature calls it only for a
 * service client of its own. Features may read its tables, which `nova/core/meter/tables.ts` describes.
 */
export interface Meter {
  /** Asks the gates, which may throw a `SpendingRefusedError`, and writes the call down. The caller must settle it. */
  begin(request: CallRequest): OpenCall;
  /** Begins a call, does the work, and settles the call however that ends. `signal` tells a stop from a failure. */
  run<Result>(request: CallRequest, work: (call: OpenCall) => Promise<Result>, signal?: AbortSignal): Promise<Result>;
  /** What the gates would say to this call. It records nothing. */
  refusalOf(request: CallRequest): Refusal | undefined;
  /** Asks the gates for a job's whole estimate, and sets that aside. Name the job's dearest model. */
  reserve(request: CallRequest & { estimate: number }): Reservation;

  /** A model's list prices. Undefined if they are not known. */
  rateOf(model: MeteredModel): Rate | "free" | "subscription" | undefined;
  /** What so much would cost at list price. Undefined if that is not known. */
  estimate(model: MeteredModel, quantities: Quantities): number | undefined;

  /** The day of a time, by default now, in the owner's time zone: 2026-12-31. */
  dayOf(time?: number): string;
  /** What the owner's keys have paid this day or month, in one server or else everywhere. */
  spent(period: "day" | "month", guildId?: string): number;
  /** What open reservations still hold, in one server or else everywhere. */
  reserved(guildId?: string): number;

  /** Add gates, hooks and keys while the feature opens. */
  addGate(gate: Gate): void;
  /** The hook runs once for each call, in the transaction that settles it. If it throws, only its own writes are undone. */
  onSettle(hook: (call: SettledCall) => void): void;
  /** `keyFor` gives the key of a server's own account with a service, if it has one. */
  addOwnKeys(keyFor: (guildId: string, service: string) => string | undefined): void;
}
