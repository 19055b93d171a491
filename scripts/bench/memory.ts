// What recall adds to a turn, with a log of 10,000 and of 100,000 exchanges. It runs from the source, in this process.
import { statSync } from "node:fs";
import { idAt } from "../../gateway/protocol/snowflake.ts";
import { Log } from "../../nova/features/memory/log/log.ts";
import memory from "../../nova/features/memory/manifest.ts";
import { openNova, turnOf } from "../../tests/support/nova.ts";
import { median, report } from "./report.ts";

const SIZES = Deno.env.get("LOG_SIZES")?.split(",").map(Number) ?? [10_000, 100_000];
const [TURNS, WARM_UPS, VOCABULARY] = [90, 15, 30_000];
const YEARS_MS = 3 * 365 * 86_400_000;

export default async function () {
  const medians = [];
  for (const size of SIZES) medians.push(await measure(size));
  if (SIZES.length < 2) return;
  report("the larger log against the smaller", medians[1] / medians[0], { unit: "×", digits: 2, atMost: 2 });
}

/** Words whose frequencies fall off as those of a language do. The same seed gives the same words. */
function wordSource(seed) {
  const random = () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32;
  const word = () => `w${Math.floor(VOCABULARY ** random()).toString(36)}`;
  return { random, words: (count) => Array.from({ length: count }, word).join(" ") };
}

async function measure(size) {
  const { random, words } = wordSource(1);
  using probe = timeRecall();
  await using nova = await openNova({ script: () => "Noted.", discord: { validate: false } });
  const { dm, owner } = nova;
  const { store } = probe.context;
  const [log, requests] = [new Log(store), []];
  store.transaction(() => {
    for (let index = 0; index < size; index++) {
      const at = Math.floor(Date.now() - YEARS_MS * (1 - index / size));
      const [requestId, text] = [idAt(at), words(12)];
      const who = { personId: owner.id, personName: "owner", isMember: false, conversationKey: "earlier" };
      const parts = [{ kind: "typed", text, messageId: requestId }];
      log.saveRequest({ ...who, requestId, channelId: dm.id, at, isPosted: true, parts, answer: words(80) });
      requests.push(text);
    }
  });

  // In turn: half the words of an old request, a new request, and a message of 300 words.
  const questions = [
    () => requests[Math.floor(random() * size)].split(" ").slice(0, 6).join(" "),
    () => words(12),
    () => words(300).slice(0, 1900),
  ];
  let withPassages = 0;
  for (let turn = -WARM_UPS; turn < TURNS; turn++) {
    if (turn === 0) probe.times.length = 0;
    await nova.ask(dm, questions[(turn + WARM_UPS) % questions.length]());
    if (turn >= 0 && turnOf(nova.last()).recalled) withPassages++;
    nova.clock.advance(60_000);
  }
  const { times } = probe;
  const isLargest = size === SIZES.at(-1);
  report(`${size} exchanges: median`, median(times), { unit: "ms", digits: 1, atMost: isLargest ? 10 : undefined });
  report("  95th percentile", times.toSorted((a, b) => a - b)[Math.ceil(TURNS * 0.95) - 1], { unit: "ms", digits: 1 });
  report(`  turns of ${TURNS} that were given passages`, withPassages);
  const [{ id }] = log.select("TRUE LIMIT 1");
  const started = performance.now();
  const erase = probe.context.commands.list().find(({ name }) => name === "erase-entries");
  await probe.context.commands.run(erase, { id: "1", actor: probe.context.owner, value: `${id}`, fields: {} });
  report("  erasing one, which writes the log anew", (performance.now() - started) / 1000, { unit: "s", digits: 1 });
  report("  nova.sqlite", statSync(`${nova.folder}/nova.sqlite`).size / 2 ** 20, { unit: "MiB" });
  return median(times);
}

/** Times all that the memory feature does for each prompt, in the batch window and after it, until it is disposed. */
function timeRecall() {
  const { load } = memory;
  const probe = { times: [], [Symbol.dispose]: () => memory.load = load };
  memory.load = async (settings) => {
    const { open } = await load(settings);
    return {
      open(context) {
        const feature = open(probe.context = context);
        let earlyMs = 0;
        const prepareTurn = (turn) => {
          const started = performance.now();
          feature.prepareTurn(turn);
          earlyMs += performance.now() - started;
        };
        const promptFields = async (turn) => {
          const started = performance.now();
          const fields = await feature.promptFields(turn);
          probe.times.push(earlyMs + performance.now() - started);
          earlyMs = 0;
          return fields;
        };
        return { ...feature, prepareTurn, promptFields };
      },
    };
  };
  return probe;
}
