// What metering adds to a turn, on a real disk with the listener's own syncing. It runs from the source.
import { CoreMeter } from "../../nova/core/meter/meter.ts";
import { billingOf } from "../../tests/support/billing.ts";
import { setCommunity } from "../../tests/support/community.ts";
import { callsOf } from "../../tests/support/core_meter.ts";
import { addFeature } from "../../tests/support/features.ts";
import { started } from "../../tests/support/nova.ts";
import { median, report } from "./report.ts";

const [TURNS, WARM_UP, PAIRS] = [60, 10, 3000];
const prices = { scripted: { input: 2, output: 10 } };
const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;

export default async function () {
  await measure("by default", { prices });
  await measure("with caps and a customer", {
    prices,
    spending: { daily: 500, eachServer: { monthly: 900 } },
    service: {},
  });
}

async function measure(label, settings) {
  using probe = addFeature();
  await using nova = await started(await setCommunity({ script: () => "Hi.", settings, discord: { validate: false } }));
  if (settings.service) {
    using billing = billingOf(nova);
    billing.customer("Acme", 1e9, nova.server.id);
  }
  const { meter, store: { database } } = probe.context;
  const inTurns = await timesInTurns(nova);
  if (database.prepare("PRAGMA synchronous").get().synchronous !== 2) throw new Error("The disk is not being synced.");
  if (callsOf(nova, "id", "kind = 'answer' AND cost = 30").length !== TURNS + WARM_UP) {
    throw new Error("The turns were not metered.");
  }
  report(`${label}: in a turn, median`, median(inTurns), { unit: "ms", digits: 2, atMost: 1 });
  report("  95th percentile", inTurns.toSorted((a, b) => a - b)[Math.floor(TURNS * 0.95)], { unit: "ms", digits: 2 });

  // The meter leaves its pages for the next write to sync, so that write is timed too, with and without a call before it.
  const request = {
    kind: "answer",
    service: "paid.example",
    model: "scripted",
    userId: nova.alice.id,
    guildId: nova.server.id,
  };
  const write = database.prepare("INSERT OR REPLACE INTO heard VALUES ('benchmark', ?)");
  const times = { plain: [], metered: [] };
  for (let index = 0; index < 2 * PAIRS; index++) {
    const [startedAt, call] = [performance.now(), index % 2 ? meter.begin(request) : undefined];
    call?.report({ inputTokens: 100, outputTokens: 10 });
    call?.settle("done");
    write.run(index);
    times[call ? "metered" : "plain"].push(performance.now() - startedAt);
  }
  report("  one synced write alone, median", median(times.plain), { unit: "ms", digits: 2 });
  report("  a call adds to it, median", median(times.metered) - median(times.plain), {
    unit: "ms",
    digits: 2,
    atMost: 1,
  });
  report("  and with checkpoints, mean", mean(times.metered) - mean(times.plain), { unit: "ms", digits: 2, atMost: 1 });
}

/** How long each of the owner's turns in the server spends on beginning and settling its call. */
async function timesInTurns(nova) {
  const { begin } = CoreMeter.prototype;
  const times = [];
  CoreMeter.prototype.begin = function (request) {
    const startedAt = performance.now();
    const call = begin.call(this, request);
    const beginMs = performance.now() - startedAt;
    return {
      ...call,
      settle(outcome) {
        const settlingAt = performance.now();
        call.settle(outcome);
        if (request.kind === "answer") times.push(beginMs + performance.now() - settlingAt);
      },
    };
  };
  try {
    for (let index = 0; index < TURNS + WARM_UP; index++) {
      nova.clock.advance(2000);
      await nova.ask(nova.general, `${nova.mention} question ${index}`);
    }
  } finally {
    CoreMeter.prototype.begin = begin;
  }
  return times.slice(WARM_UP);
}
