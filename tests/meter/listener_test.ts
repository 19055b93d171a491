// One listener with every kind of paid service: the meter has as many calls as the services have had requests.
import assert from "node:assert/strict";
import { setCommunity } from "../support/community.ts";
import { callsOf } from "../support/core_meter.ts";
import { startEmbeddings } from "../support/embeddings.ts";
import { addFeature } from "../support/features.ts";
import { tone } from "../support/model/speech.ts";
import { calling, started, texts } from "../support/nova.ts";
import { startTavily, TAVILY_KEY } from "../support/search_services.ts";
import { apiSpeech, apiVoice, NEVER } from "../support/speech.ts";
import { embedded } from "../support/vectors.ts";

const RATE = { input: 1, item: 1, minute: 1, characters: 1 };

Deno.test("with every paid service", async (test) => {
  await using embeddings = startEmbeddings();
  await using tavily = startTavily();
  let refusal;
  using probe = addFeature(({ meter }) => meter.addGate((request) => refusal?.(request)));
  await using nova = await started(
    await setCommunity({
      script: calling(["search_web", { query: "tea" }]),
      env: { TAVILY_API_KEY: TAVILY_KEY },
      community: { searchesPerDay: 9 },
      settings: ({ model }) => ({
        search: { backend: "tavily", baseUrl: tavily.url },
        memory: { embeddings: embeddings.settings },
        speech: apiSpeech(model),
        voice: apiVoice(model),
        prices: { scripted: RATE, tavily: RATE, m: RATE, "sample-embed": RATE },
      }),
    }),
  );
  const { model, server, general, alice, owner, dm } = nova;
  const { models, host } = probe.context;
  const requests = () => ({
    model: model.requests.length,
    embedding: embeddings.inputs.length,
    search: tavily.searches.length,
    transcription: model.transcriptions.length,
    speech: model.speeches.length,
  });
  const useAll = () =>
    Promise.allSettled([
      models.ask({ instructions: "Sum up.", data: {}, forMembersOf: server.id }),
      host.transcribeSpeech(tone(1000, 16_000), NEVER),
      Array.fromAsync(host.speak("Hello.", NEVER)),
    ]);
  const lastId = () => callsOf(nova, "id").at(-1);

  await test.step("each request that a service gets is one call", async () => {
    await nova.reply("where is the hatchback?");
    await embedded(nova, 1);
    await useAll();
    const kinds = callsOf(nova, "kind", "outcome NOT NULL").map((kind) => kind.replace(/answer|background/, "model"));
    const counts = Object.entries(Object.groupBy(kinds, String)).map(([kind, { length }]) => [kind, length]);
    assert.deepEqual(Object.fromEntries(counts), requests());
  });

  await test.step("a call names its person, its place and its feature", async () => {
    const before = lastId();
    await nova.chat(alice, "look it up");
    const where = `${alice.id} ${server.id} ${general.id}`;
    assert.deepEqual(
      callsOf(nova, "user_id, guild_id, channel_id, feature, kind", `id > ${before} AND user_id NOT NULL`),
      [
        `${where} chat answer`,
        `${where} search search`,
        `${where} chat answer`,
      ],
    );
    assert.equal(callsOf(nova, "user_id, guild_id, channel_id", "kind = 'answer'")[0], `${owner.id} - ${dm.id}`);
    assert.deepEqual(callsOf(nova, "guild_id, feature", "kind = 'background'").slice(0, 1), [
      `${server.id} ${probe.manifest.name}`,
    ]);
  });

  await test.step("a search that is refused is not sent, and the answer goes on", async () => {
    refusal = ({ kind }) => kind === "search" ? "No searches." : undefined;
    const before = tavily.searches.length;
    assert.equal(await nova.reply("search again"), "Done.");
    assert.match(JSON.stringify(nova.last().toolResults), /No searches\./);
    assert.equal(tavily.searches.length, before);
    await embedded(nova, 2);
  });

  refusal = () => "The cap is reached.";
  const [requestsBefore, idBefore] = [requests(), lastId()];

  await test.step("a refusal is told in its own words, to the owner and to a member", async () => {
    await nova.chat(alice, "and now?");
    assert.equal(await nova.reply("and my vehicle?"), "The cap is reached.");
    assert.match(texts(general).at(-1), /^(<@\d+> )?The cap is reached\.$/);
  });

  await test.step("while the gates refuse, no service gets a request and nothing is recorded", async () => {
    const outcomes = await useAll();
    assert.deepEqual(outcomes.map(({ reason }) => reason?.name), Array(3).fill("SpendingRefusedError"));
    assert.deepEqual([requests(), lastId()], [requestsBefore, idBefore]);
  });

  await test.step("a refusal counts as no failure", async () => {
    const { details } = await nova.status();
    assert.deepEqual(Object.values(details.places).map(({ statistics }) => statistics.errors).filter(Boolean), []);
    assert.doesNotMatch(nova.log, / (warn|error) /);
  });

  await test.step("the conversation goes on when the gates open again", async () => {
    refusal = undefined;
    assert.equal(await nova.reply("again"), "Done.");
  });
});
