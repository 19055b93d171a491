import { openDashboard } from "./dashboard.ts";
import { addFeature } from "./features.ts";

/** 23:30 on Sunday 15 March in Berlin. */
export const NOW = Date.parse("2099-03-15T22:30Z");
export const PAID = { kind: "answer", feature: "chat", service: "api.example", model: "large" };

/** The dashboard's stage in Berlin's time, with the listener's `meter`, and `spend`, which makes one call on it. */
export async function openUsage({ settings, ...options } = {}) {
  const probe = addFeature();
  const nova = await openDashboard({ now: NOW, settings: { timeZone: "Europe/Berlin", ...settings }, ...options })
    .catch((error) => (probe[Symbol.dispose](), Promise.reject(error)));
  const dispose = nova[Symbol.asyncDispose];
  return Object.assign(nova, {
    context: () => probe.context,
    meter: () => probe.context.meter,
    spend(dollars, request, used) {
      const call = probe.context.meter.begin({ ...PAID, userId: nova.owner.id, ...request });
      call.report({ dollars, ...used });
      call.settle("done");
    },
    [Symbol.asyncDispose]: () => dispose().finally(() => probe[Symbol.dispose]()),
  });
}
