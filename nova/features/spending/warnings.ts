import { formatDollars } from "../../api/dollars.ts";
import type { SettledCall } from "../../api/meter.ts";
import { plainText } from "../../api/plain_text.ts";
import { waitEndTag } from "../../api/timestamp_tag.ts";
import { type CapState, percentOf, renewalOf, type SpendingContext, WARNING_PERCENT } from "./caps.ts";
import { serverName } from "./server_name.ts";

/** Tells the owner of a cap once at 80% and once when it is reached, in each day or month, and again if it is changed. */
export async function warnOf(context: SpendingContext, caps: CapState[]): Promise<void> {
  const { meter, clock, host } = context;
  const [now, today] = [clock.now(), meter.dayOf()];
  for (const state of caps.filter((one) => one.cap > 0 && percentOf(one) >= WARNING_PERCENT)) {
    const { guildId, span, cap, spent } = state;
    const isReached = spent >= cap;
    const id = `cap ${guildId ?? "overall"} ${span === "daily" ? today : today.slice(0, 7)} ${cap} ${
      isReached ? "reached" : "near"
    }`;
    if (wasTold(context, id)) continue;
    const whose = guildId ? `the ${span} cap of ${plainText(await serverName(context, guildId))}` : `your ${span} cap`;
    const figures = `${formatDollars(spent)} of ${formatDollars(cap)}`;
    const renewal = waitEndTag(renewalOf(span, now, host.timeZone), "f");
    const work = guildId ? "Paid work there" : "Paid work";
    const news = isReached
      ? `🛑 I have reached ${whose}: ${figures}. ${work} is paused until it renews, ${renewal}. All that is free goes on.`
      : `⚠️ I have used ${
        percentOf(state)
      }% of ${whose}: ${figures}. ${work} stops at the cap, which renews ${renewal}.`;
    const advice =
      "`nova usage` shows where it went. To allow more, raise `spending` in nova.json and type `nova reload`.";
    tellOnce(context, id, `${news}\n${advice}`, { isFixedText: !guildId });
  }
}

/** A cap cannot count what has no price, and the owner would believe themselves safe. Told once a month for a model. */
export function warnOfNoPrice(context: SpendingContext, { service, model, day }: SettledCall): void {
  const name = plainText(model && model !== service ? `${model} (${service})` : service, 200);
  tellOnce(
    context,
    `no price ${day.slice(0, 7)} ${service} ${model}`,
    `⚠️ I do not know what ${name} costs, so your spending caps do not count it. ` +
      "Give its price under `prices` in nova.json, and type `nova reload`.",
    { isFixedText: true },
  );
}

function wasTold({ store }: SpendingContext, id: string): boolean {
  return store.database.prepare("SELECT 1 FROM spending_warnings WHERE id = ?").get(id) !== undefined;
}

function tellOnce(context: SpendingContext, id: string, text: string, options: { isFixedText: boolean }): void {
  const { store, store: { database }, meter, messenger } = context;
  if (wasTold(context, id)) return;
  store.transaction(() => {
    const month = Temporal.PlainYearMonth.from(meter.dayOf());
    // Last month's stay, since a change of time zone can bring its last day back.
    database.prepare("DELETE FROM spending_warnings WHERE month < ?").run(`${month.subtract({ months: 1 })}`);
    database.prepare("INSERT INTO spending_warnings VALUES (?, ?)").run(id, `${month}`);
    messenger.notifications.add(`spending ${id}`, { text, ...options });
  });
}
