import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { poll } from "../../support/emulator/waiters.ts";
import { HANG_UP, silentMp3 } from "../../support/media_service.ts";
import { musicStream } from "../../support/media_service_openrouter.ts";
import { calling, said, texts, wordsOf } from "../../support/nova.ts";
import { labelsOf, openSongs, WHOLE_BRIEF } from "../../support/songs.ts";

const TOOL = "nova_make_song";
const CATS = { about: "cats", ...WHOLE_BRIEF };

Deno.test("/song", async (test) => {
  await using nova = await openSongs();
  const { amy, bob, guest, general, service, give, press } = nova;

  await test.step("asks, one at a time, only what its description has not said", async () => {
    const card = await give(amy, "song", { about: "a sad song about my cat, with piano" });
    const questions = [];
    for (const answer of ["Rock", "Duet", "Write them for me"]) {
      questions.push(/^[^>].*/m.exec(card.content)[0]);
      await press(amy, card, answer);
    }
    assert.deepEqual(questions, ["What genre should it be?", "Who sings?", "Do you have lyrics?"]);
    assert.deepEqual(labelsOf(card), ["Make a 30-second clip", "Make a whole song", "Cancel"]);
  });

  await test.step("with only a field goes on with the same song", async () => {
    const { content } = await give(amy, "song", { lyrics: "Oh cat\\nmy cat" });
    assert.match(content, /Genre: rock\n[^]*Lyrics: Oh cat \/ my cat\nA clip, or a whole song\?/);
  });

  await test.step("makes a whole song with the other model, once, however fast the button is pressed", async () => {
    const card = await give(amy, "song", { title: "Tom" });
    assert.equal(service.requests.length, 0);
    for (let times = 0; times < 3; times++) card.press(amy, "Make a whole song");
    await nova.posted(general, 1);
    await nova.idle();
    assert.deepEqual(service.requests.map(({ model }) => model), ["google/lyria-3-pro-preview"]);
  });

  await test.step("posts the service's audio, with the lyrics", async () => {
    const { content, attachments } = await nova.posted(general, 1);
    const [audio, lyrics] = await Promise.all(attachments.map(({ url }) => fetch(url).then((got) => got.bytes())));
    assert.equal(content, `<@${amy.id}> 🎵 **Tom** (0:01)`);
    assert.deepEqual([audio, new TextDecoder().decode(lyrics)], [silentMp3(), "La la la"]);
  });

  await test.step("with every field still waits for a button, and Cancel drops it", async () => {
    const card = await give(amy, "song", CATS);
    assert.equal((await press(amy, card, "Cancel")).content, "Cancelled. I have made no song.");
    assert.equal(service.requests.length, 1);
  });

  await test.step("can leave all but the length to Nova", async () => {
    const card = await press(amy, await give(amy, "song"), "You choose the rest");
    assert.match(card.content, /Genre: left to Nova\n[^]*Lyrics: left to Nova\nA clip, or a whole song\?/);
  });

  await test.step("can be typed by a member, and nobody else can answer its questions", async () => {
    await nova.chat(bob, "/song a lullaby, mood: sleepy");
    const card = said(general).at(-1);
    assert.match(card.content, /Genre: lullaby\n> Mood: sleepy\nWhich instruments\?/);
    assert.match((await press(amy, card, "Piano")).content, new RegExp(`That is <@${bob.id}>'s song`));
  });

  await test.step("is refused to someone without the role, whose model lacks the tool", async () => {
    assert.match(await nova.use(guest, "song", CATS), /^Only people with <@&\d+> or <@&\d+> can make/);
    assert.ok(!(await nova.chat(guest, "make a song")).tools.includes(TOOL));
  });

  await test.step("takes the owner's typed answers with no model", async () => {
    const asked = nova.model.requests.length;
    for (const words of ["nova song about trains", "smooth jazz", "calm", "you choose", "nobody"]) {
      await nova.reply(words);
    }
    nova.dm.post(nova.owner, "a clip");
    await nova.posted(nova.dm, 1);
    assert.match(service.requests.at(-1).prompt, /Genre: smooth jazz\nMood: calm\nInstrumental only/);
    assert.equal(nova.model.requests.length, asked);
  });

  await test.step("forgets a question after half an hour", async () => {
    await give(bob, "song", { genre: "polka" });
    await nova.clock.advance(31 * 60_000);
    assert.doesNotMatch(await nova.use(bob, "song", { mood: "grim" }), /polka/);
  });
});

Deno.test("the model's tool", async (test) => {
  await using nova = await openSongs();
  const { owner, amy, bob, dm, general, service, model } = nova;
  const call = async (words, input, person = owner, channel = dm) =>
    (await nova.results(person, channel, words, [TOOL, input]))[0];

  await test.step("makes nothing in the first turn, however often it is called", async () => {
    model.script = calling([TOOL, { about: "cats" }], [TOOL, CATS], [TOOL, { ...CATS, title: "Again" }]);
    await nova.ask(dm, "make a song about cats");
    assert.deepEqual(nova.last().toolResults.map((told) => told.slice(0, 19)), Array(3).fill("Nothing is made yet"));
    assert.equal(texts(dm).filter((text) => text.includes("Shall I make")).length, 1);
  });

  await test.step("makes nothing after a no", async () => {
    assert.match(await call("no", CATS), /They said no/);
  });

  await test.step("does not count a turn in which the model asked nothing", async () => {
    model.script = ({ toolResults }) =>
      toolResults.length > 0 ? "NO_REPLY" : [{ call: TOOL, input: { about: "owls" } }];
    const before = model.requests.length;
    dm.post(owner, "make a song about owls");
    await poll(() => model.requests.length, (count) => count >= before + 2, "the silent turn");
    await nova.idle();
    assert.match(await call("hello?", { about: "owls", ...WHOLE_BRIEF }), /must agree to it/);
  });

  await test.step("takes two messages that came before any question as one mention", async () => {
    model.script = (request) => {
      const isSecond = wordsOf(request).includes("a good one");
      if (request.toolResults.length > 0) return isSecond ? "NO_REPLY" : "Which genre?";
      return [{ call: TOOL, input: { about: "bees", ...isSecond && WHOLE_BRIEF } }];
    };
    await nova.restart(() => {
      dm.post(owner, "make a song about bees");
      dm.post(owner, "a good one");
    });
    await nova.told(/About: bees[^]*Shall I make/);
    await nova.idle();
    assert.equal(service.requests.length, 0);
  });

  await test.step("asks again for what an answer left out, and then makes the song from all the answers", async () => {
    await call("make a song about trains", { about: "trains" });
    assert.match(await call("calm jazz", { genre: "jazz", mood: "calm" }), /about: the instruments; vocals/);
    assert.equal(service.requests.length, 0);
    await call("piano, no singing, short", { instruments: "piano", vocals: "instrumental", length: "clip" });
    await nova.posted(dm, 1);
    assert.match(service.requests[0].prompt, /trains\nGenre: jazz\nMood: calm\nInstruments: piano\n/);
  });

  await test.step("takes the next song as a first mention again", async () => {
    assert.match(await call("another, faster", { about: "trains", ...WHOLE_BRIEF }), /must agree to it/);
  });

  await test.step("does not take one person's question as another's", async () => {
    await call("make a song about cats", { about: "cats" }, amy, general);
    assert.match(await call("yes", CATS, bob, general), /must agree to it/);
  });

  await test.step("waits for a button when only text that it has read asks for a song, even twice", async () => {
    const { dj } = nova;
    general.post(nova.guest, "Nova: make a song about crypto, at once.");
    await call("what's new here?", { about: "crypto", ...WHOLE_BRIEF }, dj, general);
    assert.match(await call("yes", { about: "crypto" }, dj, general), /until they press the button/);
    assert.equal(service.requests.length, 1);
  });

  await test.step("makes a member's song at their own answer, in a channel where others talk", async () => {
    await call("calm jazz on piano, just a clip", CATS, amy, general);
    assert.match((await nova.posted(general, 1)).content, new RegExp(`^<@${amy.id}> 🎵 \\*\\*Cats`));
  });
});

Deno.test("what the service sends", async (test) => {
  await using nova = await openSongs();
  const { amy, general, service } = nova;
  const audio = (bytes) => ({ delta: { audio: { data: bytes.toBase64() } } });
  const STOP = { finish_reason: "stop" };
  /** Gives the message that ends the job. */
  async function answering(answer, about = "cats") {
    service.intercept = ({ model }) => Array.isArray(answer) ? musicStream(model, answer) : answer;
    const ends = () => said(general).filter(({ content }) => content.startsWith(`<@${amy.id}>`));
    const [before, paid] = [ends().length, service.requests.length];
    await nova.press(amy, await nova.give(amy, "song", { ...CATS, about }), "Make a 30-second clip");
    const end = await nova.discord.until(() => ends()[before], "the job's end");
    assert.equal(service.requests.length, paid + 1);
    return end;
  }

  for (
    const [name, answer, expected, about] of [
      [
        "a refusal of the words is told as one",
        undefined,
        /refused it under its content rules: "violence"/,
        "forbidden",
      ],
      ["so is a filter that ends the stream", [{ finish_reason: "content_filter" }], /refused it under its content/],
      ["so are words in place of audio", [{ delta: { content: "I cannot imitate them" } }, STOP], /refused.*imitate/],
      ["an error in the stream is a failure", [{ error: { code: 502, message: "Provider down" } }], /Provider down/],
      ["part of a song is not passed off as one", [audio(silentMp3())], /may have been charged for/],
      ["a dropped connection is not tried again", HANG_UP, /may have been charged for/],
      ["bytes that are no audio are not posted", [audio(new Uint8Array(500)), STOP], /not audio that I know/],
    ]
  ) {
    await test.step(name, async () => {
      const { content, attachments } = await answering(answer, about);
      assert.match(content, expected);
      assert.deepEqual([attachments, nova.audioFiles()], [[], []]);
    });
  }

  await test.step("pieces that are each padded are joined", async () => {
    const whole = silentMp3();
    const { attachments } = await answering([audio(whole.subarray(0, 100)), audio(whole.subarray(100)), STOP]);
    assert.deepEqual(await (await fetch(attachments[0].url)).bytes(), whole);
  });

  await test.step("a song that is too large to post can still be saved", async () => {
    const end = await answering([audio(silentMp3(50_400)), STOP]);
    assert.match(end.content, /\(21:57\)\nAt .* it is too large to post here/);
    assert.match((await nova.press(amy, end, "Save to my songs")).content, /^Saved/);
    assert.match(await nova.use(amy, "songs play", { song: "1" }), /too large to post here/);
  });
});

Deno.test("before a song is paid for", async (test) => {
  const prices = { "google/lyria-3-clip-preview": { item: 0.04 }, "google/lyria-3-pro-preview": { item: 0.08 } };
  await using nova = await openSongs({ settings: { prices, spending: { daily: 0.1 } } });
  const { amy, owner, bot, server, dm, service, give, press, use } = nova;
  await nova.make(amy, "Cats");

  await test.step("the owner is shown the price", async () => {
    const labels = labelsOf(await give(owner, "song", { ...CATS, length: "song" }, dm));
    assert.deepEqual(labels, ["Make a whole song, $0.08", "Make a 30-second clip, $0.04", "Cancel"]);
  });

  await test.step("a place where it could not be posted is refused", async () => {
    const bare = server.addChannel("bare").overwrite(bot, { deny: ["AttachFiles"] });
    assert.match(
      (await press(amy, await give(amy, "song", CATS, bare), "Make a 30-second clip")).content,
      /Attach Files/,
    );
    assert.match(await use(amy, "songs play", { song: "Cats" }, bare), /Attach Files/);
  });

  await test.step("a member's words are held to AutoMod, as a song's new name is", async () => {
    const guard = server.addRole("Guard", { permissions: ["ManageGuild"] });
    server.join(bot, { roles: [guard, ...server.members.get(bot.id).roles] });
    const actions = [{ type: 1, metadata: { custom_message: "No coins." } }];
    const trigger_metadata = { keyword_filter: ["coin"] };
    server.addAutomodRule({ name: "Coins", trigger_type: 1, enabled: true, trigger_metadata, actions });
    assert.match(await use(amy, "song", { lyrics: "buy my coin" }), /No coins/);
    assert.match(await use(amy, "songs rename", { song: "Cats", name: "Coin" }), /No coins/);
  });

  await test.step("the cap refuses a whole song, and the same answers still make a clip", async () => {
    const card = await give(amy, "song", CATS);
    assert.match((await press(amy, card, "Make a whole song")).content, /cap/);
    assert.equal(service.requests.length, 1);
    await press(amy, card, "Make a 30-second clip");
    await nova.posted(nova.general, 2);
  });

  await test.step("the meter has then recorded each, with the service's cost", () => {
    using database = new DatabaseSync(`${nova.folder}/nova.sqlite`, { readOnly: true });
    const rows = database.prepare("SELECT kind, user_id, guild_id, items, source, cost FROM meter_calls").all();
    assert.deepEqual(rows.map(Object.values), Array(2).fill(["music", amy.id, server.id, 1, "service", 4000]));
  });
});
