import type { Core } from "./assemble.ts";

const NAMES = { timeZone: "time zone", model: "model and effort" };

/**
 * Drops the preferences that nova.json has replaced, and tells the owner. Call it once the listener is ready, since a
 * reload that fails before then goes back to the old file.
 */
export function dropReplacedPreferences({ preferences, store, messenger }: Core): void {
  const replaced = preferences.replaced.splice(0);
  if (replaced.length === 0) return;
  const what = replaced.map((key) => NAMES[key]).join(", ");
  const text = `nova.json has changed since you chose the ${what} with \`nova set\`, so the file applies again. ` +
    "`nova settings` shows what is in force.";
  store.transaction(() => {
    preferences.save();
    messenger.notifications.add(crypto.randomUUID(), { text, isFixedText: true });
  });
}
