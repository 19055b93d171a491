import assert from "node:assert/strict";
import { speechFor } from "../../nova/core/runtime/speech.ts";
import { openMeter } from "../support/core_meter.ts";
import { tone } from "../support/model/speech.ts";
import { NEVER, planIn } from "../support/speech.ts";
import { lacks } from "../support/systems.ts";

Deno.test("a local transcriber runs twice at once at most, and takes the shortest utterance next", {
  ignore: lacks("a POSIX shell"),
}, async () => {
  // It stalls on a long utterance, and otherwise says how many have a folder.
  const args = ["-c", '[ $(wc -c < "$0") -gt 90000 ] && exec sleep 60; ls "${0%/*/*}" | wc -l'];
  using home = planIn({ voice: { backend: "command", executable: "sh", args } }, { env: { PATH: "/usr/bin:/bin" } });
  const stop = new AbortController();
  using bench = openMeter();
  const host = speechFor({ folder: home.path, voice: home.voice, speech: home.speech }, NEVER)(bench.meter);
  const stalled = host.transcribeSpeech(tone(3000, 16_000), stop.signal).catch(() => {});
  const finished = [];
  await Promise.all([500, 2000, 1000, 200].map(async (ms) => {
    finished.push([ms, await host.transcribeSpeech(tone(ms, 16_000), NEVER)]);
  }));
  stop.abort();
  await stalled;
  assert.deepEqual(finished, [[500, "2"], [200, "2"], [1000, "2"], [2000, "2"]]);
});
