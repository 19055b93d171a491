import assert from "node:assert/strict";
import { LiveCheck } from "../../../cli/doctor/live_check.ts";
import { LiveReport } from "../../../cli/doctor/live_report.ts";
import { openAccounts } from "../../../gateway/account.ts";
import { createLog } from "../../../host/log.ts";
import { loadConfiguration } from "../../../nova/launch/configuration.ts";
import { setStage } from "../../support/nova.ts";

const SEND = { method: "POST", path: /messages$/ };
const refusal = { status: 400, body: { code: 50035, message: "Acme general" } };
const hide = (channel, server) => (request) => {
  if (request.method === "PATCH") server.search.pending.add(channel.messages.at(-1));
  return false;
};

/** Each case: what to arrange, the statuses from "find the channel" on, and what the report must say. */
const CASES = {
  "all goes well": [() => {}, "ok ok ok ok ok ok ok", /found at try 1/],
  "the index is not ready at first": [({ server }) => server.search.notIndexed(1), "ok ok ok ok ok ok ok", /found/],
  "the message is never indexed": [
    ({ discord, general, server }) => void discord.faults.add({ when: hide(general, server) }, {}),
    "ok ok ok ok ok warn ok",
    /had not indexed/,
  ],
  "the bot may not react": [
    ({ general, bot }) => void general.overwrite(bot, { deny: ["AddReactions"] }),
    "ok ok ok ok fail ok ok",
    /react: forbidden.*needs Add Reactions/,
  ],
  "the bot may not send": [
    ({ general, bot }) => void general.overwrite(bot, { deny: ["SendMessages"] }),
    "ok fail skip skip skip skip",
    /needs Send Messages/,
  ],
  "the edit is rejected": [
    ({ discord }) => void discord.faults.add({ method: "PATCH" }, refusal),
    "ok ok ok fail ok ok ok",
    /edit: rejected, HTTP 400, code 50035/,
  ],
  "the answer to the send is lost": [
    ({ discord }) => void discord.faults.add({ ...SEND, times: Infinity }, { drop: "after" }),
    "ok fail skip skip skip skip ok",
    /send: outcome_unknown[^]*the message is deleted/,
  ],
  "the channel is a category": [
    ({ server }) => server.addChannel("Things", { type: "category" }).id,
    "ok fail skip skip skip skip",
    /fail +send/,
  ],
  "the name is only close": [() => "gener", "fail skip skip skip skip skip", /exactly that name/],
  "the channel is a DM": [({ dm }) => dm.id, "ok ok ok ok ok skip ok", /cannot search a DM/],
  "Ctrl+C comes during the send": [
    ({ discord }, stop) => void discord.faults.add({ ...SEND, when: () => stop.abort() }, {}),
    "ok ok skip skip skip skip ok",
    /read: interrupted/,
  ],
};

for (const [what, [arrange, statuses, says]] of Object.entries(CASES)) {
  Deno.test(`doctor --live leaves no message, and reports nothing private, when ${what}`, async () => {
    await using stage = await setStage();
    const { general, dm, alice, bot, server, home } = stage;
    const hers = general.post(alice, "private words");
    const stop = new AbortController();
    const channel = arrange(stage, stop) ?? "#general";
    const configuration = loadConfiguration({ defaultLogLevel: "silent" }, home.env);
    const report = new LiveReport(stop.signal, () => {});
    const timing = { searchMs: 30, searchEveryMs: 10, sendGraceMs: 30_000 };
    await new LiveCheck(openAccounts(configuration, createLog(configuration)), report, stop.signal, timing).run(
      channel,
    );

    const text = report.format(false, false);
    assert.equal(JSON.parse(report.format(false, true)).findings.slice(1).map((one) => one.status).join(" "), statuses);
    assert.match(text, says);
    assert.deepEqual([...general.messages, ...dm.messages].map(({ id }) => id), [hers.id]);
    for (const secret of [bot.token, server.name, "general", "private words"]) {
      assert.ok(!text.includes(secret), secret);
    }
    assert.doesNotMatch(text, /\d{17}/);
  });
}
