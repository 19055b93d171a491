import type { Core } from "./assemble.ts";

const NAMES = { timeZone: "time zone", model: "model and effort" };

/**
 * Drops the preferences that nova.json has replaced, and gives what to tell the owner. Call it once the listener is
 * ready, since a reload that fails before then goes back to the old file.
 */
export function dropReplacedPreferences({ preferences }: Core): string[] {
  const replaced = preferences.replaced.splice(0);
  if (replaced.length === 0) return [];
  preferences.save();
  const what = replaced.map((key) => NAMES[key]).join(", ");
  return [`nova.json has changed since you chose the ${what} with \`nova set\`, so the file applies again.`];
}

/** The same after a start. A reload says it in its outcome instead. */
export function tellOfReplacedPreferences(core: Core): void {
  if (core.preferences.replaced.length === 0) return;
  core.store.transaction(() => {
    for (const text of dropReplacedPreferences(core)) {
      core.messenger.notifications.add(crypto.randomUUID(), { text, isFixedText: true });
    }
  });
}
