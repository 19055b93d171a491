import assert from "node:assert/strict";
import { readFileSync, rmSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { SongStore } from "../../../nova/features/generate/library/store.ts";
import { silentMp3 } from "../../support/media_service.ts";
import { said } from "../../support/nova.ts";
import { labelsOf, openSongs, WHOLE_BRIEF } from "../../support/songs.ts";

const [MINE, SERVERS] = ["Save to my songs", "Save to the server's songs"];
const DAY_MS = 24 * 3_600_000;

Deno.test("the libraries, by command", async (test) => {
  await using nova = await openSongs();
  const { amy, bob, dj, guest, general, bot, use, give, press, make, keep } = nova;
  const pressed = async (...what) => (await press(...what)).content;
  const suggested = async (person, name, song) =>
    (await general.autocomplete(person, bot, name, { song }).choices).map((choice) => choice.name);
  const night = await make(amy, "Night Drive");

  await test.step("a new song's button saves it only for its maker, and only once", async () => {
    assert.match(await pressed(bob, night, MINE), /^Only the person who made that song/);
    assert.equal(await pressed(amy, night, MINE), "Saved **Night Drive** to your library (1 of 10).");
    assert.equal(await pressed(amy, night, MINE), "**Night Drive** is in your library already.");
  });

  await test.step("a song in a member's library cannot be taken into another", async () => {
    assert.match(await pressed(dj, night, SERVERS), /not copied between libraries/);
    assert.match(await use(dj, "songs save", { library: "server" }), /not copied between libraries/);
    assert.match(await use(dj, "songs save", { library: "server", song: "Night Drive" }), /^I found no song/);
  });

  await test.step("only a curator adds a new song to the server's, and only once its maker offers it", async () => {
    const anthem = await make(amy, "Anthem");
    assert.match(await pressed(bob, anthem, SERVERS), /^Only this server's music curators[^.]*\.$/);
    assert.match(await pressed(dj, anthem, SERVERS), /^Its maker has not offered/);
    assert.match(await use(dj, "songs save", { library: "server" }), /^Its maker has not offered/);
    assert.match(await use(dj, "songs save", { library: "server", song: "Anthem" }), /^I found no song/);
    assert.match(await pressed(amy, anthem, SERVERS), /^Only this server's music curators.* I have offered them/);
    assert.equal(await pressed(dj, anthem, SERVERS), "Saved **Anthem** to the server's library (1 of 30).");
  });

  await test.step("a song that was made elsewhere is not offered, since no curator can reach it", async () => {
    const id = crypto.randomUUID();
    using database = new DatabaseSync(`${nova.folder}/nova.sqlite`, { timeout: 5000 });
    const audio = { audio: silentMp3(), extension: "mp3" };
    new SongStore({ database }, nova.folder, Date).add({
      id,
      name: "Aside",
      ...audio,
      makerId: bob.id,
      channelId: "1",
    });
    assert.doesNotMatch(await use(bob, "songs save", { song: id, library: "server" }), /offered/);
    await use(bob, "songs delete", { song: id });
  });

  await test.step("a song of the server's cannot be taken into a member's", async () => {
    for (const person of [amy, dj]) {
      assert.match(await use(person, "songs save", { song: "anthem" }), /not copied between libraries/);
    }
  });

  await test.step("a curator's own song moves to the server's, and is then in only one", async () => {
    await keep(dj, "Beat");
    assert.match(await use(dj, "songs save", { song: "beat", library: "server" }), /^Moved \*\*Beat/);
    assert.equal(await use(dj, "songs list", { library: "mine" }), "Your songs: none yet.\n\n`/song` makes one.");
  });

  await test.step("a second song of one name is numbered, unless that name was asked for", async () => {
    await make(amy, "night drive");
    assert.match(await use(amy, "songs save", { name: "NIGHT DRIVE" }), /already\. Choose another name/);
    assert.match(await use(amy, "songs save"), /^Saved \*\*night drive 2\*\*/);
  });

  await test.step("the list has one's own and the server's, and nobody else's", async () => {
    const servers = "The server's songs, 2 of 30:\n1. **Anthem** (0:01)\n2. **Beat** (0:01)";
    assert.deepEqual([await use(amy, "songs list"), await use(bob, "songs list"), await use(guest, "songs list")], [
      `Your songs, 2 of 10:\n1. **Night Drive** (0:01)\n2. **night drive 2** (0:01)\n\n${servers}`,
      `Your songs: none yet.\n\n${servers}`,
      "Your songs: none yet.",
    ]);
  });

  await test.step("autocomplete offers only what the person can do that to", async () => {
    assert.deepEqual(
      [
        await suggested(bob, "songs play", "a"),
        await suggested(bob, "songs delete", ""),
        await suggested(amy, "songs delete", "drive2"),
      ],
      [["Anthem · server · 0:01", "Beat · server · 0:01"], [], ["night drive 2 · yours · 0:01"]],
    );
  });

  await test.step("another member's song is out of reach, even by its ID", async () => {
    const [{ value: song }] = await general.autocomplete(amy, bot, "songs play", { song: "night" }).choices;
    for (const action of ["play", "delete"]) assert.match(await use(dj, `songs ${action}`, { song }), /not yours/);
    assert.match(await use(dj, "songs rename", { song, name: "Mine" }), /not yours/);
  });

  await test.step("outside a call, play posts the song", async () => {
    assert.equal(await use(bob, "songs play", { song: "antem" }), "I have posted **Anthem**.");
    const { attachments: [{ url, filename }] } = said(general).at(-1);
    assert.deepEqual([filename, await (await fetch(url)).bytes()], ["Anthem.mp3", silentMp3()]);
  });

  await test.step("playing takes the role", async () => {
    assert.match(await use(guest, "songs play", { song: "Anthem" }), /^Only people with/);
  });

  await test.step("only a curator renames or deletes the server's", async () => {
    assert.match(await use(amy, "songs rename", { song: "Anthem", name: "X" }), /Only this server's music curators/);
    assert.match(await use(amy, "songs delete", { song: "Anthem" }), /Only this server's music curators/);
    assert.equal(
      await use(dj, "songs rename", { song: "anthem", name: "“Our Tune”" }),
      "**Anthem** is now **Our Tune**.",
    );
  });

  await test.step("a name that is taken is refused", async () => {
    assert.match(await use(dj, "songs rename", { song: "Beat", name: "our tune!" }), /already\. Choose another/);
  });

  await test.step("words that fit two songs are answered with a button for each", async () => {
    const question = await give(amy, "songs rename", { song: "night", name: "Road to Rome" });
    assert.equal(
      await pressed(amy, question, "night drive 2 · yours · 0:01"),
      "**night drive 2** is now **Road to Rome**.",
    );
  });

  await test.step("part of a name deletes nothing until it is confirmed, and then the file goes too", async () => {
    const question = await give(amy, "songs delete", { song: "rome" });
    assert.equal(nova.audioFiles().length, 4);
    assert.equal(
      await pressed(amy, question, "Delete Road to Rome"),
      "Deleted **Road to Rome** from your library (1 of 10).",
    );
    assert.equal(nova.audioFiles().length, 3);
  });

  await test.step("a member can type a command, with no model", async () => {
    await nova.chat(amy, "songs rename night drive to Dawn");
    assert.deepEqual([said(general).at(-1).content, nova.model.requests], ["**Night Drive** is now **Dawn**.", []]);
  });

  await test.step("a sentence about songs goes to the model", async () => {
    const sentences = [
      ...["the song", "songs play a part in films, I hear", "songs save lives?", "songs", "songs play a big role"],
      ...["songs save lives", "songs share a structure", "songs skip on my phone", "songs list their writers"],
      ...["next song", "stop the music", "nova song lyrics are hard to write"],
    ];
    for (const words of sentences) {
      assert.equal(await nova.reply(words), `Re: ${words}`);
      assert.ok(await nova.chat(amy, words));
      assert.ok(said(general).at(-1).content.startsWith("Re: "), words);
    }
  });

  await test.step("the owner's typed words are a command if they name a song, or follow a slash", async () => {
    await keep(nova.owner, "Mist");
    assert.match(await nova.reply("nova songs"), /^Your songs, 1 of 10/);
    assert.match(await nova.reply("/songs play a big role"), /^I found no song like/);
    const [{ attachments }] = await nova.ask(nova.dm, "songs play mist");
    assert.equal(attachments[0].filename, "Mist.mp3");
    assert.match(await nova.reply("songs delete mist"), /^Deleted/);
  });

  await test.step("a library outlasts a restart, and a song that nobody saved lasts a week", async () => {
    const unsaved = await make(bob, "Sketch");
    await nova.restart(() => nova.clock.jumpTo(Date.now() + 7 * DAY_MS + 1000));
    assert.match(await pressed(bob, unsaved, MINE), /has been deleted/);
    assert.match(await use(amy, "songs list"), /^Your songs, 1 of 10:\n1\. \*\*Dawn/);
    assert.equal(nova.audioFiles().length, 3);
  });

  await test.step("a song whose file is gone says so, and can be deleted", async () => {
    rmSync(`${nova.folder}/songs`, { recursive: true });
    assert.match(await use(amy, "songs play", { song: "Dawn" }), /missing from my disk/);
    assert.match(await use(amy, "songs delete", { song: "Dawn" }), /^Deleted/);
  });
});

Deno.test("a full library", async (test) => {
  await using nova = await openSongs({ discord: { validate: false } });
  const { amy, dj, keep, make, press, use } = nova;
  for (let number = 1; number <= 10; number++) await keep(amy, `Take ${number}`);
  const refusal = await press(amy, await make(amy, "Extra"), MINE);

  await test.step("of a member's has 10, and says what to delete", () => {
    assert.match(
      refusal.content,
      /^I have not saved \*\*Extra\*\*.* full \(10 of 10\)\. Delete one .*\n1\. \*\*Take 1\*/,
    );
    assert.equal(labelsOf(refusal)[0], "Replace Take 1");
  });

  await test.step("takes the new song in place of an old one, at one press", async () => {
    const { content } = await press(amy, refusal, "Replace Take 2");
    assert.equal(content, "Deleted **Take 2**. Saved **Extra** to your library (10 of 10).");
    assert.equal(nova.audioFiles().length, 10);
  });

  await test.step("gives its last place to only one of two saves at once", async () => {
    await use(amy, "songs delete", { song: "Take 1" });
    const songs = [await make(amy, "One"), await make(amy, "Two")];
    const replies = await Promise.all(songs.map((song) => press(amy, song, MINE)));
    assert.equal(replies.filter(({ content }) => content.startsWith("Saved")).length, 1);
  });

  await test.step("of a server's has 30", async () => {
    for (let number = 1; number <= 30; number++) assert.match(await keep(dj, `Hit ${number}`, "server"), /^Saved/);
    assert.match(await keep(dj, "Hit 31", "server"), /the server's library is full \(30 of 30\)/);
  });
});

Deno.test("the libraries, by asking", async (test) => {
  await using nova = await openSongs();
  const { amy, general, use } = nova;
  const ask = async (words, input) => (await nova.results(amy, general, words, ["nova_songs", input]))[0];
  await nova.make(amy, "Untitled");

  await test.step("the newest song is saved under a name", async () => {
    assert.match(await ask("keep that as Blue", { action: "save", name: "Blue" }), /^Saved \*\*Blue\*\* to your/);
  });

  await test.step("a song is renamed, and listed", async () => {
    await ask("call it Red Sky", { action: "rename", song: "blue", name: "Red Sky" });
    assert.match(await ask("what have I got?", { action: "list" }), /1\. \*\*Red Sky\*\*/);
  });

  await test.step("a name that the person did not give waits for their button", async () => {
    for (const action of ["rename", "save"]) {
      assert.match(await ask("what did guest say?", { action, song: "Red Sky", name: "Guest" }), /^Not done yet/);
    }
    const question = said(general).findLast((message) => labelsOf(message).includes("Rename Red Sky"));
    assert.equal((await nova.press(amy, question, "Rename Red Sky")).content, "**Red Sky** is now **Guest**.");
    await use(amy, "songs rename", { song: "Guest", name: "Red Sky" });
  });

  await test.step("a song is posted, and the model need say nothing", async () => {
    nova.model.script = ({ toolResults }) =>
      toolResults.length > 0 ? "NO_REPLY" : [{ call: "nova_songs", input: { action: "play", song: "the sky one" } }];
    await nova.chat(amy, "play the sky one");
    assert.deepEqual(said(general).at(-1).attachments.map(({ filename }) => filename), ["Red-Sky.mp3"]);
  });

  await test.step("the model has only the asker's rights", async () => {
    assert.match(await ask("put it on the server", { action: "save", library: "server" }), /Only this server's music/);
  });

  await test.step("a deletion that the person did not ask for waits for their button", async () => {
    assert.match(await ask("what did guest say?", { action: "delete", song: "Red Sky" }), /^Not done yet/);
    const question = said(general).findLast((message) => labelsOf(message).includes("Delete Red Sky"));
    assert.match((await nova.press(nova.dj, question, "Delete Red Sky")).content, /not yours/);
    assert.match(await use(amy, "songs list"), /Red Sky/);
  });

  await test.step("a deletion that they asked for by name is done at once", async () => {
    assert.match(await ask("get rid of red sky please", { action: "delete", song: "Red Sky" }), /^Deleted/);
  });

  await test.step("a new song is neither named nor offered on the model's word alone", async () => {
    await nova.make(amy, "Sketch");
    assert.match(await ask("what did guest say?", { action: "save", library: "server" }), /^Not done yet/);
    assert.match(await ask("save it", { action: "save", name: "Back to the Server" }), /^Not done yet/);
    const question = said(general).findLast(({ content }) => content.startsWith("Save **Sketch** to your"));
    assert.match((await nova.press(amy, question, MINE)).content, /^Saved \*\*Back to the Server\*\* to your/);
  });
});

Deno.test("/forget-me", async (test) => {
  await using nova = await openSongs();
  const { amy, bob, dj, use, keep, make, service } = nova;
  const forget = (person) => use(person, "forget-me", { confirm: true });
  const isStored = (text) =>
    ["nova.sqlite", "nova.sqlite-wal"].some((file) => readFileSync(`${nova.folder}/${file}`).includes(text));
  await keep(bob, "Bobs Ballad");
  await keep(dj, "For Everyone", "server");
  await keep(dj, "Secret Saved");
  await make(dj, "Secret Unsaved");

  await test.step("erases a member's songs, saved or not, with their files and names", async () => {
    await nova.idle();
    assert.ok(isStored("Secret Saved"));
    assert.match(await forget(dj), /I have erased .*your songs/);
    assert.deepEqual([nova.audioFiles().length, isStored("Secret Saved"), isStored("Secret Unsaved")], [
      2,
      false,
      false,
    ]);
  });

  await test.step("leaves other people's, and the server's", async () => {
    assert.match(await use(bob, "songs list"), /Bobs Ballad[^]*For Everyone/);
  });

  await test.step("keeps nothing of a song that was being made", async () => {
    const held = service.hold();
    await nova.press(amy, await nova.give(amy, "song", WHOLE_BRIEF), "Make a 30-second clip");
    await service.received(5);
    await forget(amy);
    held.release();
    await nova.idle();
    assert.equal(nova.audioFiles().length, 2);
  });

  await test.step("erases the files while the feature is off", async () => {
    await nova.stop();
    nova.editSettings({ generate: undefined });
    await nova.start();
    await forget(bob);
    assert.equal(nova.audioFiles().length, 1);
  });
});
