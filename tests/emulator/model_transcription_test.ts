import assert from "node:assert/strict";
import { startModel } from "../support/model/mod.ts";

const AUDIO = new Uint8Array([0, 200, 255]);

async function transcribe(model, fields) {
  const body = new FormData();
  body.set("file", new File([AUDIO], "note.wav"));
  for (const [name, value] of Object.entries(fields)) body.set(name, value);
  const headers = { authorization: "Bearer dummy" };
  const response = await fetch(`${model.url}/audio/transcriptions`, { method: "POST", body, headers });
  return [response.status, await response.json()];
}

Deno.test("a transcription is recorded, and answered as the test says", async () => {
  await using model = await startModel();
  model.transcribe = ({ file }) => `Heard ${file.name}`;
  assert.deepEqual(await transcribe(model, { model: "whisper-1" }), [200, { text: "Heard note.wav" }]);
  const [{ fields, file, headers }] = model.transcriptions;
  assert.deepEqual([fields, file.bytes, headers.get("authorization")], [{ model: "whisper-1" }, AUDIO, "Bearer dummy"]);

  model.transcribe = () => ({ status: 503, body: { error: "busy" } });
  assert.deepEqual(await transcribe(model, { model: "whisper-1" }), [503, { error: "busy" }]);
  assert.equal((await transcribe(model, {}))[0], 400);
});

Deno.test("disposal cuts off a transcription that hangs", async () => {
  const model = await startModel();
  model.transcribe = () => new Promise(() => {});
  const cut = assert.rejects(transcribe(model, { model: "whisper-1" }), TypeError);
  await model.until(() => model.transcriptions[0]);
  await model[Symbol.asyncDispose]();
  await cut;
});
