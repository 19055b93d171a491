import assert from "node:assert/strict";
import { startScene } from "../emulator/scene.ts";
import { joinAsChild } from "../support/call_child.ts";
import { syllables } from "../support/sounds.ts";
import { encode, joinCall, pitchOf, tone } from "../support/voice_people.ts";

const [LOW, HIGH] = await Promise.all([300, 500].map((hertz) => encode(syllables(hertz, 500))));
const AT_ONCE = { speed: Infinity };
const bytesOf = ({ buffer }) => new Uint8Array(buffer);

async function startCall(options, serverOptions) {
  const scene = await startScene();
  await scene.discord.startVoice(serverOptions);
  const lounge = scene.server.addChannel("lounge", { type: "voice" });
  const nova = scene.server.join(scene.discord.addPerson("nova")).user;
  const alice = await joinCall(lounge, scene.alice);
  const child = await joinAsChild(lounge, nova, { silenceMs: 200, ...options?.(scene) });
  /** The speaker and pitch of the next utterance. */
  const heard = async () => {
    const { userId, pcm } = await child.next("utterance");
    return [userId, pitchOf(pcm)];
  };
  /** Leaves, which sends the last counts. */
  const totals = () => {
    child.send({ type: "leave" });
    const { heard, lost, undecrypted } = child.all("counts").at(-1);
    return { heard, lost, undecrypted };
  };
  return { ...scene, voice: scene.discord.voice, lounge, nova, alice, child, heard, totals };
}

Deno.test("two people who speak at once are heard apart, whichever update Discord sent first", async () => {
  await using call = await startCall(() => ({ serverFirst: true }));
  const { alice, heard } = call;
  const bob = await joinCall(call.lounge, call.bob);
  await Promise.all([alice.say(LOW, AT_ONCE), bob.say(HIGH, AT_ONCE)]);
  assert.deepEqual(new Map([await heard(), await heard()]), new Map([[alice.user.id, 300], [bob.user.id, 500]]));
});

Deno.test("a call hears and speaks at a voice server that offers only XChaCha20-Poly1305", async () => {
  await using call = await startCall(undefined, { modes: ["aead_xchacha20_poly1305_rtpsize"] });
  const { alice, nova, child } = call;
  child.send({ type: "play", id: 1, pcm: bytesOf(tone(400, 100)), sampleRate: 16_000 });
  await alice.say(LOW, AT_ONCE);
  assert.deepEqual([await call.heard(), pitchOf(await alice.hear(nova, 100))], [[alice.user.id, 300], 400]);
});

Deno.test("an ignored or unknown person's packets are not even decrypted, and what they were saying is discarded", async () => {
  await using call = await startCall(({ bob }) => ({ known: [bob.id], silenceMs: 60_000 }));
  const { alice, child } = call;
  const bob = await joinCall(call.lounge, call.bob);
  await alice.say(LOW, AT_ONCE);
  // Her packets may still be on their way, and must come while she is unknown.
  await bob.hear(alice.user, 500);
  await bob.say(HIGH.slice(0, 12), AT_ONCE);
  assert.equal((await child.next("speaking")).userId, bob.user.id);
  await alice.hear(bob.user, 240);
  child.send({ type: "ignore", userIds: [bob.user.id] });
  await bob.say(HIGH, AT_ONCE);
  await alice.say(HIGH, AT_ONCE);
  await bob.hear(alice.user, 1000);
  // Hanging up ends an utterance.
  await bob.leave();
  await alice.leave();
  assert.deepEqual([await call.heard(), child.all("utterance").length], [[alice.user.id, 500], 1]);
  assert.deepEqual(call.totals(), { heard: 12 + 25, lost: 0, undecrypted: 0 });
});

Deno.test("an utterance outlives lost, late, padded, corrupt and unencrypted packets, which are counted", async () => {
  await using call = await startCall();
  const { voice, alice, child } = call;
  const faults = [{ lose: true }, { lateBy: 2 }, { pad: 40 }, { corrupt: true }, { report: true }];
  faults.forEach((effect, index) => voice.fault({ at: [3 + index * 4] }, effect));
  await alice.say(LOW, { ...AT_ONCE, unencrypted: (index) => index === 22 });
  const { pcm } = await child.next("utterance");
  assert.equal(pitchOf(pcm), 300);
  assert.ok(pcm.length / 32 >= 500);
  assert.deepEqual(call.totals(), { heard: 22, lost: 1, undecrypted: 2 });
});

Deno.test("hearing returns after more failed decryptions than the library bears", async () => {
  await using call = await startCall();
  const { voice, alice, lounge, nova } = call;
  const fault = voice.fault({}, { corrupt: true });
  await alice.say([...LOW, ...LOW], AT_ONCE);
  await call.discord.until(() => fault.hits === 50);
  fault.clear();
  await voice.settled(lounge, nova);
  await alice.say(HIGH, AT_ONCE);
  assert.deepEqual(await call.heard(), [alice.user.id, 500]);
  assert.deepEqual(call.totals(), { heard: 25, lost: 0, undecrypted: 50 });
});

Deno.test("pieces are played in turn and encrypted, and a stop sends no further frame", async () => {
  await using call = await startCall();
  const { alice, nova, child } = call;
  child.send({ type: "play", id: 1, pcm: bytesOf(tone(400, 100, 22_050)), sampleRate: 22_050 });
  child.send({ type: "play", id: 2, pcm: bytesOf(tone(400, 20_000)), sampleRate: 16_000 });
  assert.equal(pitchOf(await alice.hear(nova, 160)), 400);
  child.send({ type: "stop" });
  const [first, second] = child.all("played");
  assert.deepEqual([first.outcome, first.playedMs, second.outcome], ["finished", 100, "stopped"]);
  const session = call.voice.sessionOf(nova);
  await call.discord.until(() => session.speaking.speaking === 0);
  assert.deepEqual([session.sent.frames * 20, session.sent.unencrypted], [100 + second.playedMs, 0]);
});

Deno.test("people are heard while the connection resumes, and speech waits for it", async () => {
  await using call = await startCall();
  const { discord, voice, alice, nova, child } = call;
  await alice.say(LOW, AT_ONCE);
  await call.heard();
  const gate = voice.hold();
  voice.drop(nova);
  await discord.until(() => child.all("state").at(-1).state === "connecting");
  child.send({ type: "play", id: 1, pcm: bytesOf(tone(400, 100)), sampleRate: 16_000 });
  await alice.say(HIGH, AT_ONCE);
  assert.deepEqual([await call.heard(), child.all("playing")], [[alice.user.id, 500], []]);
  gate.release();
  assert.equal(pitchOf(await alice.hear(nova, 100)), 400);
});

Deno.test("the call goes on at a server that it is moved to", async () => {
  await using call = await startCall();
  const { discord, voice, alice, child } = call;
  for (const meanwhile of [undefined, () => discord.until(() => child.all("state").at(-1).state === "connecting")]) {
    await voice.move(call.server, meanwhile);
    await voice.settled(call.lounge, call.nova, alice.user);
    await alice.say(LOW, AT_ONCE);
    assert.deepEqual(await call.heard(), [alice.user.id, 300]);
  }
  assert.deepEqual(child.all("state").map(({ state }) => state), Array(3).fill(["connecting", "ready"]).flat());
});

Deno.test("a call that the server has ended is reported with its code, and not joined again unasked", async () => {
  await using call = await startCall();
  const { discord, child } = call;
  child.send({ type: "play", id: 1, pcm: bytesOf(tone(400, 20_000)), sampleRate: 16_000 });
  call.voice.close(call.nova, 4022);
  assert.equal(await discord.until(() => child.all("state").at(-1).closeCode), 4022);
  child.send({ type: "play", id: 2, pcm: bytesOf(tone(400, 20)), sampleRate: 16_000 });
  assert.deepEqual(child.all("played").map(({ outcome }) => outcome), ["stopped", "refused"]);
  assert.equal(child.all("gateway").length, 1);
});
