import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { isRunning } from "../../host/listener/leftover_processes.ts";
import { startScene } from "../emulator/scene.ts";
import { joinAsChild } from "../support/call_child.ts";
import { poll } from "../support/emulator/waiters.ts";
import { syllables } from "../support/sounds.ts";
import { lacks } from "../support/systems.ts";
import { setVoice } from "../support/voice.ts";
import { joinCall, pitchOf, trustingEnv } from "../support/voice_people.ts";

Deno.test("a call's process hears and speaks from inside its sandbox, and leaves the channel as it ends", async () => {
  await using scene = await startScene();
  const { server, bob } = scene;
  const lounge = server.addChannel("lounge", { type: "voice" });
  const alice = await joinCall(lounge, scene.alice);
  const child = await joinAsChild(lounge, bob, { asProcess: true, silenceMs: 200 });
  await alice.say(syllables(300, 500), { speed: Infinity });
  child.send({ type: "play", id: 1, pcm: (await child.next("utterance")).pcm, sampleRate: 16_000 });
  assert.equal(pitchOf(await alice.hear(bob, 200)), 300);
  child.send({ type: "leave" });
  assert.deepEqual([await child.ended, server.voice.of(bob)], ["ended with the exit code 0", undefined]);
});

Deno.test("the launcher gives a call's process no secret, and it ends when its listener is killed", {
  ignore: lacks("/proc"),
}, async () => {
  const secrets = { OPENAI_API_KEY: "a-service-key", HTTPS_PROXY: "http://me:a-password@127.0.0.1:1" };
  await using scene = await setVoice({
    realProcess: true,
    env: { ...trustingEnv(), ...secrets, NO_PROXY: "127.0.0.1" },
  });
  const voice = await scene.discord.startVoice();
  await scene.start();
  scene.enter(scene.owner);
  await scene.use(scene.owner, "voicejoin");
  await scene.discord.until(() => voice.sessionOf(scene.bot), "the call's process to connect");

  const { listenerPid } = await scene.status();
  const pid = execFileSync("pgrep", ["-P", listenerPid, "-f", "helper voice-call$"], { encoding: "utf8" }).trim();
  const startedWith = ["cmdline", "environ"].map((name) => Deno.readTextFileSync(`/proc/${pid}/${name}`)).join();
  assert.match(startedWith, /DENO_CERT=/);
  assert.deepEqual([scene.bot.token, "a-service-key", "a-password"].filter((one) => startedWith.includes(one)), []);

  Deno.kill(listenerPid, "SIGKILL");
  await poll(() => isRunning(Number(pid)), (running) => !running, "the call's process to end");
});
