import { zoned } from "../../../gateway/time/time.ts";
import type { Preferences, PreferenceValues } from "../../api/preferences.ts";
import type { Records, Store } from "../../api/store.ts";
import type { EventBus } from "../event_bus.ts";

/** The owner's preferences, which are read from the database once. */
export class PreferenceStore implements Preferences {
  values: PreferenceValues;
  readonly #records: Records<{ id: string; values: PreferenceValues }>;

  constructor(
    store: Store,
    private readonly ownerId: string,
    private readonly writtenZone: string | undefined,
    private readonly events: EventBus,
  ) {
    this.#records = store.records("preferences");
    this.values = this.#records.get(ownerId)?.values ?? {};
  }

  get timeZone(): string {
    return this.values.timeZone || this.writtenZone || Temporal.Now.timeZoneId();
  }

  change(changes: PreferenceValues): void {
    this.values = this.#records.save({ id: this.ownerId, values: { ...this.values, ...changes } }).values;
    this.events.emit("preferencesChange");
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
