import { zoned } from "../../../gateway/time/time.ts";
import type { Plan } from "../../../host/listener/plan.ts";
import type { Preferences, PreferenceValues } from "../../api/preferences.ts";
import type { Records, Store } from "../../api/store.ts";
import type { EventBus } from "../event_bus.ts";

/** The preferences that nova.json can set too, each with what it says, if anything. */
type Written = Partial<Record<"timeZone" | "model", string>>;

/**
 * The owner's preferences, which are read from the database once. Of a preference and nova.json, the one that was
 * changed later wins.
 */
export class PreferenceStore implements Preferences {
  values: PreferenceValues;
  /** The preferences that nova.json has replaced since the last run. They are gone for good only at `save`. */
  readonly replaced: (keyof Written)[];
  readonly #written: Written;
  readonly #records: Records<{ id: string; values: PreferenceValues; written?: Written }>;

  constructor(store: Store, private readonly ownerId: string, plan: Plan, private readonly events: EventBus) {
    const { timeZone, agent: { backend, baseUrl, model } = {} } = plan.configuration.settings;
    const now = this.#written = { timeZone, model: [backend, baseUrl, model].join(" ").trim() };
    this.#records = store.records("preferences");
    const { values = {}, written: before = now } = this.#records.get(ownerId) ?? {};
    const hasLostBackEnd = values.model && !(values.model.agent in plan.agents.backEnds);
    const changed = (["timeZone", "model"] as const)
      .filter((key) => (now[key] && now[key] !== before[key]) || (key === "model" && hasLostBackEnd));
    this.replaced = changed.filter((key) => values[key] ?? (key === "model" && values.effort));
    this.values = {
      ...values,
      ...changed.includes("timeZone") && { timeZone: undefined },
      // An effort is chosen for a model, and another may not take it.
      ...changed.includes("model") && { model: undefined, effort: undefined },
    };
  }

  get timeZone(): string {
    return this.values.timeZone || this.#written.timeZone || Temporal.Now.timeZoneId();
  }

  change(changes: PreferenceValues): void {
    this.save({ ...this.values, ...changes });
    this.events.emit("preferencesChange");
  }

  /** Stores the values beside what nova.json says now, so that a later change of the file can be told. */
  save(values: PreferenceValues = this.values): void {
    this.values = this.#records.save({ id: this.ownerId, values, written: this.#written }).values;
  }

  quietUntil(time: number): number | undefined {
    if (!this.values.quietHours) return undefined;
    const now = zoned(time, this.timeZone);
    const next = (timeOfDay: string): number => {
      const today = now.withPlainTime(timeOfDay).epochMilliseconds;
      return today > time ? today : now.add({ days: 1 }).withPlainTime(timeOfDay).epochMilliseconds;
    };
    const [start, end] = [next(this.values.quietHours.from), next(this.values.quietHours.until)];
    return end < start ? end : undefined;
  }
}
