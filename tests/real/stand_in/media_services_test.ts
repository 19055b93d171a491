import assert from "node:assert/strict";
import { checkServices } from "../../../nova/features/generate/services/check.ts";
import { makeMusic } from "../../../nova/features/generate/services/media.ts";
import { IMAGE_MODEL, MEDIA_KEY, MUSIC_MODELS, silentMp3, startMediaService } from "../../support/media_service.ts";
import { musicStream } from "../../support/media_service_openrouter.ts";

const [CLIP, SONG] = Object.keys(MUSIC_MODELS);
const planOf = ({ url }, more) => ({ api: "openrouter", baseUrl: url, apiKey: MEDIA_KEY, ...more });

Deno.test("a song's stream", async (test) => {
  await using service = await startMediaService({ keys: [MEDIA_KEY, "theirs"] });
  const call = { usage: {}, report: (more) => Object.assign(call.usage, more) };
  const meter = { estimate: () => undefined, run: (_, work) => work(call) };
  const requester = { spender: {}, signal: new AbortController().signal };
  const make = (chunks, options) => {
    service.intercept = () => chunks && musicStream(CLIP, chunks, options);
    return makeMusic({ meter }, { service: planOf(service) }, { model: CLIP, prompt: "A jig" }, requester);
  };
  const audio = (data) => ({ delta: { audio: { data } } });

  await test.step("gives the audio, the lyrics and the cost", async () => {
    assert.deepEqual(await make(), { audio: silentMp3(), text: "La la la" });
    assert.deepEqual(call.usage, { inputTokens: 20, outputTokens: 4, dollars: 0.04, items: 1 });
  });

  await test.step("may have pieces that are each padded", async () => {
    const { audio: bytes } = await make([audio("AQ=="), audio("AgM="), { finish_reason: "stop" }]);
    assert.deepEqual(bytes, Uint8Array.of(1, 2, 3));
  });

  await test.step("is never passed off as whole if it broke off or failed", async () => {
    await assert.rejects(make([audio("AQID")], { isDone: false }), { name: "UncertainOutcome" });
    await assert.rejects(make([audio("AQID"), { finish_reason: "length" }]), /did not finish/);
    await assert.rejects(make([audio("AQID"), { error: { code: 502, message: "Provider died" } }]), /Provider died/);
  });

  await test.step("is a refusal if it is filtered, or has only words", async () => {
    for (const chunk of [{ finish_reason: "content_filter" }, { delta: { content: "No." }, finish_reason: "stop" }]) {
      await assert.rejects(make([chunk]), { name: "ServiceRefusal" });
    }
  });

  await test.step("is asked for with a server's own key, if it has one", async () => {
    call.ownKey = "theirs";
    await make();
    assert.equal(service.requests.at(-1).key, "theirs");
  });
});

Deno.test("doctor names what is wrong with a key or a model, and pays for nothing", async () => {
  await using router = await startMediaService();
  await using openAi = await startMediaService({ api: "openai" });
  const closed = await startMediaService();
  await closed[Symbol.asyncDispose]();
  const image = (model, service = planOf(router)) => ({ image: { service, model } });
  const music = (clipModel) => ({ music: { service: planOf(router), model: SONG, clipModel } });
  for (
    const [plan, expected] of [
      [image(IMAGE_MODEL), /^ok .*\$10\.00 left on the key/],
      [music(CLIP), /^ok /],
      [image("google/gemini-2.5-flash-imag"), /^fail .*perhaps to google\/gemini-2\.5-flash-image/],
      [image("openai/gpt-5"), /^fail .*no model openai\/gpt-5 that makes pictures/],
      [music(IMAGE_MODEL), /^fail .*generate\.music\.clipModel/],
      [image("acme/words-only"), /^warn .*cannot edit/],
      [image(IMAGE_MODEL, planOf(router, { apiKey: "wrong" })), /^fail .*generate\.apiKeyEnv/],
      [image(IMAGE_MODEL, planOf(closed)), /^fail Cannot reach/],
      [image("gpt-image-1", planOf(openAi, { api: "openai" })), /^ok /],
      [image("gpt-image-1", planOf(openAi, { api: "openai", apiKey: "no" })), /^fail .*generate\.image\.apiKeyEnv/],
    ]
  ) {
    const [{ status, detail, fix }] = await checkServices(plan);
    assert.match(`${status} ${detail} ${fix}`, expected);
  }
  assert.deepEqual([router.requests, openAi.requests], [[], []]);
});
