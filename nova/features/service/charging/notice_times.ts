import type { ServiceContext } from "../settings/context.ts";

/** Whether nothing has been said on a subject for that long, even before a restart. If so, it now counts as said. */
export function claimNotice(
  { store, clock }: Pick<ServiceContext, "store" | "clock">,
  subject: string,
  everyMs: number,
): boolean {
  const now = Math.floor(clock.now());
  const last = store.database.prepare("SELECT at FROM service_notices WHERE subject = ?").get(subject);
  // A time far ahead is from a clock that was wrong, and would silence the notice until then.
  if (last && Math.abs(now - Number(last.at)) < everyMs) return false;
  store.database.prepare("INSERT OR REPLACE INTO service_notices VALUES (?, ?)").run(subject, now);
  return true;
}

export function wasSaid({ store }: Pick<ServiceContext, "store">, subject: string): boolean {
  return store.database.prepare("SELECT 1 FROM service_notices WHERE subject = ?").get(subject) !== undefined;
}
