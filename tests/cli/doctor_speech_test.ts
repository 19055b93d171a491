import assert from "node:assert/strict";
import { planForDoctor } from "../../cli/doctor/command.ts";
import { planIn } from "../support/speech.ts";

Deno.test("doctor may reach the transcriber only if calls or speech are on", () => {
  const voice = { backend: "api", endpoint: "https://stt.example.com/v1/audio/transcriptions", model: "any" };
  const speech = { backend: "command", executable: Deno.execPath() };
  const tried = [{}, { calls: true }, { calls: false, speech }].map((settings) => {
    using home = planIn({ voice, ...settings });
    const plan = planForDoctor(home.machine.configuration);
    return [Boolean(plan.voice), plan.services.net.some(({ target }) => target.startsWith("stt.example.com"))];
  });
  assert.deepEqual(tried, [[false, false], [true, true], [true, true]]);
});
