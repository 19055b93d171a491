import assert from "node:assert/strict";
import { billingOf } from "../../support/billing.ts";
import { openCommunity } from "../../support/community.ts";
import { startEmbeddings } from "../../support/embeddings.ts";
import { MEDIA_KEY } from "../../support/media_service.ts";
import { started } from "../../support/nova.ts";
import { openSongs } from "../../support/songs.ts";
import { embedded } from "../../support/vectors.ts";
import { openVideos } from "../../support/video_jobs.ts";
import { openVoice } from "../../support/voice.ts";

/** The media stand-in takes only `MEDIA_KEY`, so a request with the host's key fails. */
const MEDIA_KEYS = { OPENROUTER_API_KEY: "host-key", BIG_KEY: MEDIA_KEY };

/** Restarts Nova with its server registered to an enterprise account, whose key is for these services. */
async function asEnterprise(nova, ...urls) {
  const keys = Object.fromEntries(urls.map((url) => [url, "BIG_KEY"]));
  nova.editSettings({ service: { enterprise: { big: { keys } } } });
  await nova.stop();
  await started(nova);
  const billing = billingOf(nova);
  billing.accounts.addServer("big", nova.server.id);
  return billing;
}

const waiversIn = (
  { ledger },
) => [...new Set(ledger.entries("big").map(({ callKind, waiver }) => `${callKind} ${waiver}`))];

Deno.test("an enterprise's song is made with its own key", async () => {
  await using nova = await openSongs({ env: MEDIA_KEYS });
  using billing = await asEnterprise(nova, nova.service.url);
  await nova.make(nova.amy, "Rain");
  assert.deepEqual(nova.service.requests.map(({ key }) => key), [MEDIA_KEY]);
  assert.deepEqual(waiversIn(billing), ["music enterprise"]);
});

Deno.test("an enterprise's video has its script, pictures and narration made with its own key", async () => {
  await using nova = await openVideos({ community: { videoAccess: "everyone" }, env: MEDIA_KEYS });
  const { model, service, general, member } = nova;
  using _billing = await asEnterprise(nova, service.url, model.url);
  const hasFile = ({ attachments }) => attachments.length > 0;
  await nova.after(() => nova.use(member, "video", { about: "tides", scenes: 1 }), hasFile, general);
  assert.deepEqual(service.requests.map(({ key }) => key), [MEDIA_KEY]);
  assert.deepEqual(
    [...model.requests, ...model.speeches].map(({ headers }) => headers.get("authorization")),
    Array(2).fill(`Bearer ${MEDIA_KEY}`),
  );
});

Deno.test("an enterprise's question is embedded with its own key", async () => {
  await using service = startEmbeddings();
  await using nova = await openCommunity({
    script: () => "Noted.",
    community: { memory: true },
    settings: { memory: { embeddings: service.settings } },
    env: { BIG_KEY: "big-key" },
  });
  using _billing = await asEnterprise(nova, service.settings.baseUrl);
  await nova.chat(nova.alice, "my hatchback is a green one");
  await embedded(nova, 1);
  // From now on the stand-in records only requests with that key.
  service.apiKey = "big-key";
  nova.model.script = ({ toolResults }) =>
    toolResults.length > 0 ? "Green." : { call: "nova_recall", input: { query: "vehicle" } };
  await nova.chat(nova.alice, "what colour is it?");
  assert.equal(service.countOf("vehicle"), 1);
});

Deno.test("a call at zero is told so once, which is the server's one message for that hour", async () => {
  await using nova = await openVoice({
    community: {},
    settings: { service: {}, prices: { scripted: { minute: 0.6 } } },
  });
  const { owner, server, discord, model, clock } = nova;
  using billing = billingOf(nova);
  billing.customer("Acme", 0, server.id);
  const refusals = () => nova.posted.filter((text) => text.includes("out of credits"));
  const speakInNewCall = async () => {
    await nova.invite();
    for (const words of ["Nova, hello", "Nova, are you there?"]) nova.beginSpeech(owner)(words);
    await clock.quiet();
    await nova.idle();
  };
  const leave = () => nova.use(owner, "voiceleave").then(nova.left);
  await speakInNewCall();
  await discord.until(() => refusals().length > 0, "the refusal");
  await leave();
  await speakInNewCall();
  assert.equal(refusals().length, 1);
  await leave();
  clock.advance(3_600_000);
  await speakInNewCall();
  await discord.until(() => refusals().length === 2, "the next hour's refusal");
  assert.deepEqual(model.transcriptions, []);
});
