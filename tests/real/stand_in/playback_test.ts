import assert from "node:assert/strict";
import { calling, texts } from "../../support/nova.ts";
import { openPlayback } from "../../support/playback.ts";

/** Alice, who may play music, and a guest, who may not, in a call with Nova. */
async function openCall(options) {
  const nova = await openPlayback(options);
  for (const name of ["Rain", "Sun"]) nova.addSong(nova.alice, name);
  nova.addSong(nova.server, "Anthem");
  await nova.invite(nova.alice, nova.guest);
  return Object.assign(nova, {
    songs: (person, action, values) => nova.use(person, `songs ${action}`, values),
    /** Says this, and has the model make that call. Gives the call's result. */
    async sayFor(person, words, input) {
      nova.model.script = calling(["nova_songs", input]);
      await nova.say(person, `Hey Nova, ${words}`);
      await nova.discord.until(() => nova.last()?.toolResults.length > 0, "the tool's result");
      await nova.idle();
      return JSON.stringify(nova.last().toolResults);
    },
    shown: (pattern) =>
      nova.discord.until(() => nova.lounge.messages.findLast(({ content }) => pattern.test(content)), `${pattern}`),
  });
}

Deno.test("songs are played by command", async (test) => {
  await using nova = await openCall();
  const { alice, guest, moderator, songs, lounge, clock } = nova;

  await test.step("a playlist plays in order, and one message follows it", async () => {
    assert.equal(await songs(alice, "playlist"), `Playing **Rain** and 1 more in <#${lounge.id}>.`);
    const message = await nova.shown(/Now playing \*\*Rain\*\*\n-# Next: \*\*Sun/);
    await nova.playOn();
    await nova.hears("Sun");
    await nova.playOn();
    await clock.quiet();
    clock.advance(2000);
    const { id, buttons } = await nova.shown(/The music has ended/);
    assert.deepEqual([id, buttons], [message.id, []]);
  });
  await test.step("a song waits its turn, and is queued once", async () => {
    await songs(alice, "play", { song: "anthem" });
    assert.equal(await songs(alice, "play", { song: "sun" }), "Queued **Sun**, after 1 song.");
    assert.equal(await songs(alice, "play", { song: "sun" }), "That is in the queue already.");
    assert.match(await songs(alice, "playlist"), /^Queued \*\*Rain\*\*, after 2 songs. 1 of them had been queued/);
    assert.equal(await songs(guest, "queue"), "Playing **Anthem**.\nThen:\n1. **Sun**\n2. **Rain**");
  });
  await test.step("a member outside the call has no say", async () => {
    const outsider = nova.join("outsider", nova.djs);
    for (const action of ["skip", "stop", "queue"]) assert.match(await songs(outsider, action), /^Only someone in/);
  });
  await test.step("two presses of Skip skip one song", async () => {
    const message = await nova.shown(/Now playing \*\*Anthem/);
    const [skip] = message.buttons;
    message.press(guest, skip);
    message.press(alice, skip);
    await nova.hears("Sun");
    await nova.idle();
    assert.match(await songs(guest, "queue"), /^Playing \*\*Sun/);
  });
  await test.step("a moderator can stop it from outside", async () => {
    assert.equal(await songs(moderator, "stop"), "Stopped the music, and took 1 song out of the queue.");
    await nova.hears(undefined);
    assert.equal(await songs(alice, "skip"), "No music is playing.");
  });
  await test.step("someone without the role cannot play the server's songs", async () => {
    assert.match(await songs(guest, "playlist", { library: "server" }), /^Only people with/);
  });
  await test.step("a song that is deleted stops", async () => {
    nova.addSong(alice, "Brief");
    await songs(alice, "play", { song: "brief" });
    await songs(alice, "delete", { song: "brief" });
    await nova.hears(undefined);
  });
  await test.step("a song that cannot be played is told of, and the next one plays", async () => {
    nova.addSong(alice, "Empty", { pieces: 0 });
    Deno.removeSync(nova.addSong(alice, "Gone").path);
    assert.equal(await songs(alice, "play", { song: "empty" }), "I could not play **Empty**: it has no sound.");
    for (const song of ["rain", "gone", "sun"]) await songs(alice, "play", { song });
    await songs(alice, "skip");
    await nova.shown(/could not play \*\*Gone\*\*: its audio is missing/);
    await nova.hears("Sun");
  });
  await test.step("the music ends with the call", async () => {
    await nova.use(alice, "voiceleave");
    assert.equal(await songs(alice, "queue"), "No music is playing.");
  });
  await test.step("a song brings Nova into the asker's channel", async () => {
    assert.equal(await songs(alice, "play", { song: "rain" }), `Playing **Rain** in <#${lounge.id}>.`);
  });
  await test.step("while Nova is busy in another channel, a song is posted, with the reason", async () => {
    const other = nova.join("other", nova.djs);
    nova.enter(other, nova.server.addChannel("studio", { type: "voice" }));
    await songs(other, "play", { song: "anthem" });
    assert.match(texts(nova.general).at(-1), /Anthem[^]*I am in another call/);
  });
});

Deno.test("sharing", async (test) => {
  await using nova = await openCall();
  const { alice, guest, owner, songs } = nova;
  const files = () => [...Deno.readDirSync(`${nova.folder}/songs`)].length;
  nova.enter(owner);

  await test.step("is off at first", async () => {
    assert.match(await songs(owner, "play", { song: "rain" }), /^I found no song like/);
    assert.match(await songs(owner, "playlist", { library: alice.id }), /^Nobody of that name shares/);
  });
  await test.step("lets others in the call play a member's saved songs, and copies nothing", async () => {
    nova.addSong(undefined, "Draft");
    const before = files();
    assert.match(await songs(alice, "share", { on: true }), /^Your sharing is on/);
    assert.match(await songs(guest, "playlist", { library: "Alice’s" }), /^Playing \*\*Rain\*\* and 1 more/);
    assert.match(await songs(owner, "play", { song: "draft" }), /^I found no song like/);
    assert.doesNotMatch(await songs(owner, "save", { song: "rain" }), /^(Saved|Moved)/);
    assert.equal(files(), before);
  });
  await test.step("reaches nobody outside the call", async () => {
    assert.match(await songs(nova.join("outsider", nova.djs), "play", { song: "rain" }), /^I found no song like/);
  });
  await test.step("when turned off, ends and unqueues what others asked for", async () => {
    await songs(owner, "play", { song: "anthem" });
    await songs(alice, "play", { song: "rain" });
    assert.match(await songs(alice, "share", { on: false }), /taken 2 songs of yours out/);
    await nova.hears("Anthem");
    assert.equal(await songs(guest, "queue"), "Playing **Anthem**.\nThen:\n1. **Rain**");
    await songs(guest, "stop");
  });
  await test.step("ends and unqueues a member's songs when they leave", async () => {
    await songs(alice, "share", { on: true });
    await songs(guest, "playlist", { library: alice.id });
    await songs(owner, "play", { song: "anthem" });
    nova.hangUp(alice);
    await nova.hears("Anthem");
    await nova.shown(/has left, so I have taken 2 songs of theirs/);
    assert.match(await songs(guest, "queue"), /Nothing is queued/);
    assert.match(await songs(owner, "play", { song: "rain" }), /^I found no song like/);
    await songs(guest, "stop");
  });
  await test.step("does not get round the server's roles", async () => {
    nova.addSong(guest, "Smuggled");
    assert.match(await songs(guest, "share", { on: true }), /^Only people with/);
    const direct = nova.discord.addDirectChannel(nova.bot, guest);
    assert.match(await nova.use(guest, "songs share", { on: true }, direct), /^Your sharing is on/);
    assert.match(await songs(owner, "play", { song: "smuggled" }), /^I found no song like/);
  });
  await test.step("is forgotten with the member, whose song stops", async () => {
    nova.enter(alice);
    assert.match(await songs(guest, "play", { song: "rain" }), /^Playing/);
    await nova.use(alice, "forget-me", { confirm: true });
    await nova.hears(undefined);
    await nova.idle();
    assert.match(await songs(alice, "share"), /^Your sharing is off/);
  });
});

Deno.test("songs by voice and by asking", async (test) => {
  await using nova = await openCall({ community: { requestsPerMinute: 60 } });
  const { alice, guest, songs, sayFor, model } = nova;

  await test.step("a spoken request plays a playlist", async () => {
    assert.match(await sayFor(alice, "play my songs", { action: "playlist" }), /Playing \*\*Rain\*\* and 1 more/);
  });
  await test.step('"Nova, stop" over an answer stops only the speech', async () => {
    [nova.holdsPlayback, model.script] = [true, () => "It is a long story."];
    await nova.say(alice, "Hey Nova, why is it raining?");
    const piece = await nova.discord.until(() => nova.child.pieces.find(({ outcome }) => !outcome), "the answer");
    await nova.say(guest, "Nova, stop.");
    nova.holdsPlayback = false;
    assert.deepEqual([piece.outcome, nova.playing], ["stopped", "Rain"]);
  });
  await test.step("the phrases for skip and stop ask no model", async () => {
    const { length } = model.requests;
    await nova.say(guest, "Nova, skip.");
    await nova.hears("Sun");
    await nova.say(guest, "Stop the music.");
    await nova.hears(undefined);
    assert.equal(model.requests.length, length);
  });
  await test.step("a new song is saved, renamed and listed", async () => {
    nova.addSong(undefined, "Draft");
    assert.match(await sayFor(alice, "save that song", { action: "save" }), /Saved \*\*Draft/);
    await sayFor(alice, "rename draft to snow", { action: "rename", song: "draft", name: "Snow" });
    assert.match(await sayFor(alice, "list my songs", { action: "list" }), /3\. \*\*Snow/);
  });
  await test.step("a spoken delete waits for its button, which a spoken yes does not press", async () => {
    assert.match(await sayFor(alice, "delete Snow", { action: "delete", song: "Snow" }), /Not done yet/);
    await sayFor(alice, "yes, delete Snow", { action: "delete", song: "Snow" });
    assert.match(await songs(alice, "list"), /Snow/);
    const question = await nova.shown(/^Delete \*\*Snow/);
    question.press(alice, question.buttons[0]);
    await nova.shown(/^Deleted \*\*Snow/);
  });
  await test.step("sharing is turned on by typed words, but not by spoken ones or by the model's own idea", async () => {
    const input = { action: "share", on: true };
    assert.match(await sayFor(alice, "share my songs", input), /Not done yet/);
    await nova.results(alice, nova.general, "is sharing on?", ["nova_songs", input]);
    assert.match(await songs(alice, "share"), /^Your sharing is off/);
    await nova.results(alice, nova.general, "turn on sharing for me", ["nova_songs", input]);
    assert.match(await songs(alice, "share"), /^Your sharing is on/);
  });
  await test.step("a shared song is played by its sharer's name", async () => {
    const result = await sayFor(guest, "play Alice's sun", { action: "play", song: "sun", library: "Alice" });
    assert.match(result, /Playing \*\*Sun/);
  });
  await test.step('a typed "stop the music" asks no model', async () => {
    const { length } = model.requests;
    await nova.chat(alice, "stop the music please");
    assert.deepEqual([nova.playing, model.requests.length], [undefined, length]);
  });
  await test.step("the model cannot bring Nova into a call unless the asker's words ask for music", async () => {
    await nova.use(alice, "voiceleave");
    await nova.results(alice, nova.general, "what does that page say?", ["nova_songs", { action: "playlist" }]);
    assert.equal(nova.novaIsIn, undefined);
    await nova.results(alice, nova.general, "play my songs", ["nova_songs", { action: "playlist" }]);
    assert.equal(nova.playing, "Rain");
  });
});

Deno.test("a long song", async (test) => {
  await using nova = await openCall();
  const { alice, bot, server, discord } = nova;
  const queued = () => nova.child.queuedMusic.map(({ pcm }) => pcm[1]).join();
  const queues = (pieces) => discord.until(() => queued() === pieces, `the pieces ${pieces}`);
  nova.addSong(alice, "Epic", { pieces: 40 });
  await nova.songs(alice, "play", { song: "epic" });

  await test.step("is sent only four seconds ahead", async () => {
    await queues("0,1,2,3,4,5,6,7");
    await nova.playOn(2);
    await nova.idle();
    assert.equal(queued(), "2,3,4,5,6,7,8,9");
  });
  await test.step("waits while Nova is muted, and then goes on from there", async () => {
    server.voice.update(bot, { mute: true });
    await queues("");
    assert.match(await nova.songs(alice, "play", { song: "rain" }), /A moderator has muted me/);
    server.voice.update(bot, { mute: false });
    await queues("2,3,4,5,6,7,8,9");
  });
  await test.step("goes on after the call's process has died, and Nova still hears", async () => {
    const dead = nova.child;
    dead.kill();
    await discord.until(() => nova.child !== dead && /3,4,5,6,7,8,9/.test(queued()), "the song to go on");
    await nova.say(alice, "Stop the music.");
    await queues("");
  });
  await test.step("ends at a reload, and its message says so", async () => {
    await nova.songs(alice, "play", { song: "rain" });
    const message = await nova.shown(/Now playing \*\*Rain/);
    await nova.idle();
    await nova.reload();
    const { id, buttons } = await nova.shown(/The music ended when I restarted/);
    assert.deepEqual([id, buttons], [message.id, []]);
  });
});

Deno.test("after a crash, the music's message says that it has ended, even if music is now off", async () => {
  await using nova = await openCall();
  await nova.songs(nova.alice, "play", { song: "rain" });
  const message = await nova.shown(/Now playing \*\*Rain/);
  await nova.idle();
  nova.editSettings({ generate: undefined });
  await nova.crash();
  await nova.restart();
  const { id, buttons } = await nova.shown(/The music ended when I restarted/);
  assert.deepEqual([id, buttons], [message.id, []]);
});
