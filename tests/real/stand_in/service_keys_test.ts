import assert from "node:assert/strict";
import { asService, billingOf, costing } from "../../support/billing.ts";
import { setCommunity } from "../../support/community.ts";
import { IMAGE_MODEL, MEDIA_KEY, startMediaService } from "../../support/media_service.ts";
import { said, started, texts } from "../../support/nova.ts";
import { startTavily, TAVILY_KEY } from "../../support/search_services.ts";
import { apiSpeech, apiVoice, wavNote, writeFfmpeg } from "../../support/speech.ts";

const KEYS = {
  HOST_KEY: "host-key",
  HOST_SEARCH_KEY: "host-search-key",
  OPENROUTER_API_KEY: MEDIA_KEY,
  BIG_KEY: "big-key",
  BIG_SEARCH_KEY: TAVILY_KEY,
  BIG_MEDIA_KEY: "big-media-key",
};

async function openWithServices(media, tavily) {
  const nova = await setCommunity({
    script: () => costing(700),
    env: KEYS,
    agent: ({ url }) => ({ settings: { baseUrl: url, model: "scripted", apiKeyEnv: "HOST_KEY" } }),
    community: { searchesPerDay: 10, imageAccess: "members" },
  });
  const { model, home } = nova;
  const keys = { [model.url]: "BIG_KEY", [tavily.url]: "BIG_SEARCH_KEY", [media.url]: "BIG_MEDIA_KEY" };
  const { service, prices } = asService({ enterprise: { big: { keys } } });
  nova.editSettings({
    service,
    prices: { ...prices, m: { minute: 0.6, characters: 1000 }, tavily: { item: 0.008 }, [IMAGE_MODEL]: { item: 0.04 } },
    search: { backend: "tavily", baseUrl: tavily.url, apiKeyEnv: "HOST_SEARCH_KEY" },
    generate: { baseUrl: media.url, image: { model: IMAGE_MODEL } },
    voice: { ...apiVoice(model), apiKeyEnv: "HOST_KEY", ffmpeg: writeFfmpeg(home.path) },
    speech: { ...apiSpeech(model), apiKeyEnv: "HOST_KEY" },
  });
  return started(nova);
}

Deno.test("a server's calls to every service", async (test) => {
  await using media = await startMediaService({ keys: [MEDIA_KEY, KEYS.BIG_MEDIA_KEY] });
  await using tavily = await startTavily();
  await using nova = await openWithServices(media, tavily);
  const { server, general, alice, model, discord } = nova;
  using billing = billingOf(nova);
  const { accounts, ledger } = billing;
  const keysIn = (requests) => [...new Set(requests.splice(0).map(({ headers }) => headers.get("authorization")))];
  const kindsOf = (id) =>
    ledger.usage(id, "kind").filter(({ listPrice }) => listPrice > 0).map(({ key }) => key).sort();
  const imagine = async () => {
    const pictures = () => general.messages.filter(({ author, attachments }) => author.bot && attachments.length > 0);
    const before = pictures().length;
    await nova.use(alice, "imagine", { prompt: "A fox" });
    await discord.until(() => pictures().length > before, "the picture");
  };

  await test.step("are made with an enterprise account's own keys, and recorded at list price", async () => {
    accounts.addServer("big", server.id);
    await imagine();
    model.script = ({ toolResults }) =>
      costing(700, toolResults.length > 0 ? "Done." : { call: "search_web", input: { query: "tea" } });
    await nova.chat(alice, "search for tea");
    model.script = () => costing(700);
    await nova.reply("nova set voice replies on");
    await nova.ask(general, nova.mention, wavNote());
    await discord.until(() => general.messages.some(({ author, flags }) => author.bot && flags === 1 << 13), "speech");

    assert.deepEqual(
      [model.requests, model.transcriptions, model.speeches].map(keysIn),
      Array(3).fill(["Bearer big-key"]),
    );
    // The stand-in for Tavily takes no other key.
    assert.deepEqual([tavily.searches.length, media.requests.at(-1).key], [1, KEYS.BIG_MEDIA_KEY]);
    assert.deepEqual([kindsOf("big"), ledger.balanceOf("big")], [[
      "answer",
      "image",
      "search",
      "speech",
      "transcription",
    ], 0]);
  });

  await test.step("fail if that key is refused, without falling back on the host's or stopping anyone else", async () => {
    model.script = ({ headers }) => headers.get("authorization") === "Bearer big-key" ? { status: 402 } : costing(700);
    await nova.chat(alice, "hello");
    assert.match(texts(general).at(-1), /refused this server's own key/);
    assert.deepEqual(keysIn(model.requests), ["Bearer big-key"]);
    assert.equal(await nova.reply("hello"), "That cost 700.");
  });

  await test.step("go on with that key while the host's is at its limit", async () => {
    model.script = ({ headers }) => headers.get("authorization") === "Bearer host-key" ? { status: 402 } : costing(700);
    assert.doesNotMatch(await nova.reply("hello"), /That cost/);
    await nova.chat(alice, "hello");
    assert.equal(texts(general).at(-1), "That cost 700.");
    model.script = () => costing(700);
    await nova.reply("nova set model scripted");
    await nova.idle();
    model.requests.length = 0;
  });

  await test.step("use the host's keys again, even in an open conversation, once it moves to a customer", async () => {
    const id = billing.customer("Acme", 5000);
    billing.move(server.id, id);
    await nova.chat(alice, "hello again");
    await imagine();
    assert.deepEqual([keysIn(model.requests), media.requests.at(-1).key], [["Bearer host-key"], MEDIA_KEY]);
    assert.equal(ledger.balanceOf(id), 5000 - 700 - 3900);
  });

  await test.step("are not made for a job that costs more than is left, which says so", async () => {
    const before = media.requests.length;
    assert.match(
      await nova.use(alice, "imagine", { prompt: "A fox" }),
      /about 4 credits, more than this server has left/,
    );
    assert.equal(media.requests.length, before);
  });

  await test.step("are not made for voice notes at zero, of which only the first is answered with why", async () => {
    await nova.chat(alice, "use up the rest");
    const before = texts(general).length;
    const ended = billing.database.prepare("SELECT 1 FROM inbox WHERE message_id = ? AND outcome IS NOT NULL");
    for (const _ of [1, 2]) {
      const { id } = general.post(alice, "", { ...wavNote(), replyTo: said(general).at(-1) });
      await nova.statusWhen(() => ended.get(id), "the request to end");
      await nova.idle();
    }
    assert.deepEqual(texts(general).slice(before).map((text) => text.split(",")[0]), ["This server is out of credits"]);
    assert.deepEqual(model.transcriptions, []);
  });

  await test.step("never put a key into the log or a message", () => {
    assert.doesNotMatch(nova.log + JSON.stringify([texts(general), texts(nova.dm)]), /big-key|big-media-key|tvly-/);
  });
});
