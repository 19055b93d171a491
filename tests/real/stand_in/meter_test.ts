// What work in the background does when a gate refuses it, and what a kill does to a call.
import "../../support/before_import_hook.ts";
import assert from "node:assert/strict";
import { SpendingRefusedError } from "../../../host/metering.ts";
import { Hearing } from "../../../nova/features/voice/calls/hearing.ts";
import { ranSince } from "../../support/clock.ts";
import { callsOf } from "../../support/core_meter.ts";
import { addWatch, keepNews, shownTo } from "../../support/digests.ts";
import { addFeature } from "../../support/features.ts";
import { learnerRequests, learning, pause } from "../../support/notes.ts";
import { never, openNova, openNovaProcess, said, texts } from "../../support/nova.ts";
import { apiVoice, NEVER, wavNote, writeFfmpeg } from "../../support/speech.ts";
import { isSorting, openUnprompted, sortByLastWords } from "../../support/unprompted.ts";
import { openVoice } from "../../support/voice.ts";

const HOUR_MS = 3_600_000;
const prices = { scripted: { input: 10, output: 100 } };

/** A feature whose gate says `gate.refusal`, and counts its refusals. */
function addGate() {
  const gate = addFeature(({ meter }) => meter.addGate(() => gate.refusal && (gate.count++, gate.refusal)));
  return Object.assign(gate, { count: 0 });
}

Deno.test("a scheduled prompt that is refused is told of once, is never paused, and goes on afterwards", async () => {
  using gate = addGate();
  await using nova = await openNova({ now: "2027-06-01T07:00Z", script: () => "News.", settings: { prices } });
  await nova.reply("nova schedule every day at 8am, tell me what happened");
  const [schedule] = (await nova.order("schedule")).schedules;
  const before = said(nova.dm).length;
  for (const day of [1, 2, 3, 4, 5]) {
    gate.refusal = day < 5 && "The cap is reached.";
    const time = `2027-06-0${day}T08:00Z`;
    nova.clock.jumpTo(time);
    await ranSince(nova, { ...schedule, kind: "schedule" }, Date.parse(time));
    await nova.idle();
  }
  const [skipped, ...rest] = texts(nova.dm).slice(before);
  assert.match(skipped, /^I skipped your .* The cap is reached\./s);
  assert.deepEqual(rest.map((text) => text.includes("News.")), [true]);
  assert.deepEqual(callsOf(nova, "feature, kind, user_id"), [`schedules background ${nova.owner.id}`]);
});

Deno.test("a digest that is refused is told of once, and its messages are in the next one", async () => {
  using gate = addGate();
  await using nova = await openNova({ script: keepNews, settings: { prices } });
  const digest = await addWatch(nova, "digest", { intervalMinutes: 60 });
  nova.general.post(nova.alice, "news of the launch");
  const before = said(nova.dm).length;
  for (const refusal of ["The cap is reached.", "The cap is reached.", undefined]) {
    gate.refusal = refusal;
    const { nextRunAt } = await nova.order("digest", { id: digest.id });
    nova.clock.jumpTo(nextRunAt);
    await ranSince(nova, digest, nextRunAt);
    await nova.idle();
  }
  const [skipped, ...rest] = texts(nova.dm).slice(before);
  assert.match(skipped, /^I skipped your .* The cap is reached\./s);
  assert.deepEqual([rest.map((text) => text.includes("launch")), shownTo(nova.model)], [[true], [
    "news of the launch",
  ]]);
});

Deno.test("speaking unprompted, when it is refused", async (test) => {
  using gate = addGate();
  await using nova = await openUnprompted({ settings: { prices } });
  gate.refusal = "The cap is reached.";
  nova.general.post(nova.guest, "Where is the export button?");
  for (const minutes of [4, 11, 11]) await nova.pass(minutes);

  await test.step("uses none of the day's calls for a batch", () => {
    assert.deepEqual([gate.count, nova.model.requests.length, nova.state().calls.length], [3, 0, 0]);
  });

  await test.step("sorts that batch afterwards", async () => {
    gate.refusal = undefined;
    nova.sort = (request) => (gate.refusal = "The cap is reached.", sortByLastWords(request));
    await nova.pass(11);
    assert.deepEqual(nova.state().topics.map(({ label }) => label), ["export button"]);
  });

  await test.step("uses none of the day's calls for a draft", async () => {
    for (const minutes of [15, 15]) await nova.pass(minutes);
    assert.match(nova.decisions().at(-1).reason, /The cap is reached/);
    assert.deepEqual([nova.model.requests.map(isSorting), nova.state().calls.length], [[true], 1]);
  });
});

Deno.test("an answer that is spoken in a call counts for who asked", async () => {
  await using nova = await openVoice({ script: () => "Paris." });
  await nova.invite();
  const [last] = callsOf(nova, "coalesce(max(id), 0)");
  await nova.say(nova.owner, "What is the capital of France?");
  await nova.idle();
  const rows = callsOf(nova, "user_id, guild_id", `kind = 'speech' AND id > ${last}`);
  assert.deepEqual(rows, [`${nova.owner.id} ${nova.server.id}`]);
});

Deno.test("the learner keeps a person's words for as long as it is refused", async () => {
  using gate = addGate();
  await using nova = await openNova({ script: learning([]), settings: { prices, memory: { learn: true } } });
  await nova.reply("I moved to Lisbon");
  gate.refusal = "The cap is reached.";
  for (let hours = 1; hours <= 8; hours++) {
    nova.clock.advance(HOUR_MS);
    await nova.statusWhen(() => gate.count >= hours);
    await nova.idle();
  }
  gate.refusal = undefined;
  assert.equal(learnerRequests(nova).length, 0);
  nova.clock.advance(HOUR_MS - 5 * 60_000);
  assert.match((await pause(nova)).prompt, /Lisbon/);
  assert.doesNotMatch(nova.log, /learner failed/);
});

Deno.test("a refusal that was posted too lately ends the turn with no message", async () => {
  using gate = addGate();
  await using nova = await openNova({ settings: { prices } });
  gate.refusal = { message: "No credits.", claimPost: () => false };
  nova.dm.post(nova.owner, "hello");
  await nova.statusWhen(() => gate.count > 0);
  await nova.idle();
  assert.deepEqual(texts(nova.dm), []);
});

Deno.test("`nova compact` and a voice note are metered as their person's", async () => {
  const folder = Deno.makeTempDirSync();
  await using nova = await openNova({
    script: () => "Fine.",
    settings: ({ model }) => ({ voice: { ...apiVoice(model), ffmpeg: writeFfmpeg(folder) } }),
  });
  await nova.ask(nova.dm, "", wavNote());
  await nova.reply("nova compact");
  const kinds = callsOf(nova, "kind", `user_id = '${nova.owner.id}' AND feature = 'chat'`);
  assert.deepEqual(kinds, ["transcription", "answer", "background"]);
  Deno.removeSync(folder, { recursive: true });
});

Deno.test("in the real process, a call that SIGKILL cuts off is lost, and the turn's next try is a new call", async () => {
  await using nova = await openNovaProcess({ script: never, settings: { prices } });
  nova.dm.post(nova.owner, "hello");
  await nova.model.until(() => nova.model.requests.length === 1, "the request");
  nova.model.script = () => "Hi.";
  await nova.restart();
  await nova.told(/^Hi\.$/);
  assert.deepEqual(callsOf(nova, "outcome, source, cost"), ["lost unknown 0", "done rate card 200"]);
});

Deno.test("a call whose speech may not be transcribed is told why, once", async () => {
  const posted = [];
  const context = {
    clock: { now: () => 0 },
    owner: { id: "1" },
    host: { transcribeSpeech: () => Promise.reject(new SpendingRefusedError({ message: "The cap is reached." })) },
    messenger: { post: (_, channelId, { text }) => Promise.resolve(posted.push(`${channelId}: ${text}`)) },
  };
  const lanes = { run: (_, work) => work() };
  await new Promise((resolve) => {
    let count = 0;
    const hearing = new Hearing(context, { channelId: "9" }, lanes, NEVER, () => ++count === 2 && resolve());
    for (const userId of ["1", "2"]) hearing.take({ userId, pcm: new Uint8Array(3200) }, 0);
  });
  assert.deepEqual(posted, ["9: I cannot listen in this call. The cap is reached."]);
});
