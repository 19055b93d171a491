import { DiscordError } from "../../gateway/protocol/errors.ts";
import type { Log } from "../../host/log.ts";
import { isDiskFull } from "../../host/storage.ts";
import { UserError } from "../../host/user_error.ts";
import type { Events } from "../api/events.ts";

/** Delivers the listener's events to the features and to the parts of the core that listen for them. */
export class EventBus {
  readonly #listeners = new Map<keyof Events, { source: string; listener(...values: never): unknown }[]>();

  constructor(private readonly log: Log, private readonly signal: AbortSignal) {}

  /** `source` names the listener in the log, if it fails. */
  on<Name extends keyof Events>(source: string, name: Name, listener: (...values: Events[Name]) => unknown): void {
    this.#listeners.getOrInsert(name, []).push({ source, listener });
  }

  /** Calls each listener at once, in the order that they were added. One that fails harms no other. */
  emit<Name extends keyof Events>(name: Name, ...values: Events[Name]): void {
    for (const { source, listener } of this.#listeners.get(name) ?? []) {
      this.guard("event listener failed", { source, event: name }, () => Reflect.apply(listener, undefined, values));
    }
  }

  /** Calls `work` at once. If it throws or rejects, that is logged as `message`, with these fields. */
  guard(message: string, fields: Record<string, string>, work: () => unknown): void {
    Promise.try(work).catch((error) =>
      this.signal.aborted || this.log.error(message, { ...fields, ...traceOf(error) })
    );
  }
}

/** What the log may say of an unexpected error. Its message is left out, since it may quote what someone wrote. */
export function traceOf(error: unknown): { kind: string; at?: string } {
  if (!(error instanceof Error)) return { kind: typeof error };
  const isBug = !(error instanceof UserError) && !isDiskFull(error);
  return {
    kind: error instanceof DiscordError ? error.kind : error.name,
    at: isBug ? error.stack?.match(/^\s+at .*/m)?.[0].trim() : undefined,
  };
}
