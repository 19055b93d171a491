import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { png } from "../../support/emulator/mod.ts";
import { generating, HANG_UP, IMAGE_MODEL, startMediaService } from "../../support/media_service.ts";
import { openModeration } from "../../support/moderation.ts";
import { openNova, turnOf } from "../../support/nova.ts";
import { hasPicture as hasFile, isOutcome, isProgress } from "../../support/pictures.ts";
import { apiSpeech } from "../../support/speech.ts";
import { isScriptRequest, openVideos, scriptFor } from "../../support/video_jobs.ts";

const replyTo = async (interaction) => (await interaction.reply).content;
const isOffer = ({ buttons }) => buttons.includes("Make it");
const isView = (number) => ({ prompt }) => prompt.startsWith(`View ${number}\n`);
const making = (input) => ({ toolResults }) =>
  toolResults.length > 0 ? "NO_REPLY" : [{ call: "nova_make_video", input }];

/** Gives a function that counts the scripts, narrations and pictures that have been asked for since. */
function counting({ model, service }) {
  const all = () =>
    [model.requests.filter(isScriptRequest), model.speeches, service.requests].map(({ length }) => length);
  const before = all();
  return () => all().map((count, index) => count - before[index]);
}

Deno.test("a video", async (test) => {
  await using nova = await openVideos();
  const { service, model, answers, ffmpeg, dm, owner, bot, outcomeOf, after } = nova;
  const { speak } = model;
  const step = (name, run) =>
    test.step(name, async () => {
      [service.intercept, ffmpeg.encode, answers.script, model.speak] = [undefined, undefined, scriptFor, speak];
      await run(counting(nova));
    });
  const retry = (message, label = "Retry") =>
    after(() => message.press(owner, label), (one) => isOutcome(one) && (hasFile(one) || one.buttons.length > 0));

  await step("of twelve scenes is posted with its title, and its narration as alt text", async (asked) => {
    const { content, files: [file] } = await after(() =>
      dm.command(owner, bot, "video", { about: "tides", scenes: 12 })
    );
    assert.deepEqual([content, file.filename, asked()], ["**The tides** (0:24, 12 scenes)", "the-tides.mp4", [
      1,
      12,
      12,
    ]]);
    assert.match(file.description, /^Part 1 of tides\. .* Part 12 of tides\.$/);
    assert.match(service.requests[0].prompt, /^View 1\n\nStyle: Ink/);
    assert.equal(service.requests[0].body.aspect_ratio, "16:9");
  });

  await step("has each of its calls metered for whoever asked", () => {
    using database = new DatabaseSync(`${nova.folder}/nova.sqlite`, { readOnly: true, timeout: 5000 });
    const query = "SELECT kind, count(*) FROM meter_calls WHERE feature = 'video' AND user_id = ? GROUP BY 1";
    assert.deepEqual(database.prepare(query).all(owner.id).map(Object.values), [["background", 1], ["image", 12], [
      "speech",
      12,
    ]]);
  });

  await step("or a picture with more words than alt text can hold is still posted", async () => {
    const words = "tides ".repeat(90);
    for (const command of [`/video three scenes ${words}`, `/imagine ${words.repeat(3)}`]) {
      assert.match((await outcomeOf(command)).files[0].description, /^.{1023}…$/);
    }
  });

  await step("is asked for by typed words, but not by chat that starts with the word", async (asked) => {
    assert.match((await outcomeOf("nova video about tides, in two scenes")).content, /2 scenes/);
    for (const words of ["video calls keep dropping", "video about tides?", "imagine a world where nobody sleeps"]) {
      assert.equal(await nova.reply(`nova ${words}`), "Hello.", words);
    }
    assert.deepEqual(asked(), [1, 2, 2]);
  });

  await step("with no subject or too many scenes is refused before any request", async (asked) => {
    assert.match((await outcomeOf("/video")).content, /Say what it is about/);
    assert.match(await replyTo(dm.command(owner, bot, "video", { about: "x", scenes: 13 })), /1 to 12 scenes/);
    assert.deepEqual(asked(), [0, 0, 0]);
  });

  await step("is made by the model's tool", async () => {
    answers.chat = making({ about: "the moon", scenes: 1 });
    assert.equal((await outcomeOf("make a video about the moon")).files[0].description, "Part 1 of the moon.");
  });

  /** Gives the offer that these calls lead to, in a request that quotes someone else. */
  async function offerAfter(words, calls) {
    await nova.idle();
    answers.chat = ({ toolResults }) => calls[toolResults.length] ? [calls[toolResults.length]] : "NO_REPLY";
    const offer = await after(() => dm.post(owner, `${words}\n> Sam: and much more`), isOffer);
    await nova.idle();
    return offer.content;
  }

  await step("waits for a button if read text may have made it longer than was asked", async (asked) => {
    const call = { call: "nova_make_video", input: { about: "the moon", scenes: 12 } };
    assert.match(await offerAfter("make a video about the moon", [call]), /in 12 scenes/);
    assert.deepEqual(asked(), [0, 0, 0]);
  });

  await step("waits for a button as a request's second job, once others' text has been read", async (asked) => {
    const before = dm.messages.filter(hasFile).length;
    const offer = await offerAfter("Draw the moon. Make a video about it", [
      { call: "nova_make_image", input: { prompt: "The moon", altText: "The moon." } },
      { call: "nova_make_video", input: { about: "the moon", scenes: 1 } },
    ]);
    await nova.discord.until(() => dm.messages.filter(hasFile).length > before, "the picture");
    assert.deepEqual([offer.split("\n")[0], asked()], ["Shall I make this video, in 1 scene?", [0, 0, 1]]);
  });

  await step("gets a second script if the first is of no use, and no third", async (asked) => {
    answers.script = (request) => turnOf(request).problem ? scriptFor(request) : "Once upon a time";
    assert.ok(hasFile(await outcomeOf("/video one scene")));
    answers.script = () => "Once upon a time";
    assert.match((await outcomeOf("/video one scene")).content, /did not write a script that I can use/);
    assert.deepEqual(asked(), [4, 1, 1]);
  });

  await step("whose script or first picture is refused ends there, and says so", async (asked) => {
    answers.script = () => '{"refusal": "It is cruel."}';
    const ofScript = await outcomeOf("/video cruelty");
    answers.script = (request) => scriptFor(request).replace("View 1", "A forbidden view");
    for (const { content, buttons } of [ofScript, await outcomeOf("/video tides")]) {
      assert.match(content, /refused it under its content rules: "/);
      assert.deepEqual(buttons, []);
    }
    assert.deepEqual(asked(), [2, 1, 1]);
  });

  await step("with a later picture refused is posted, and says which", async () => {
    answers.script = (request) => scriptFor(request).replace("View 2", "A forbidden view");
    assert.match(
      (await outcomeOf("/video three scenes")).content,
      /3 scenes\)\n-# The service refused to draw scene 2 /,
    );
  });

  await step("with a broken voice pays for no picture", async (asked) => {
    model.speak = () => ({ status: 400, body: { error: { message: "No such voice" } } });
    assert.match((await outcomeOf("/video tides")).content, /Scene 1: I could not speak: .*No such voice\. Retry/);
    assert.deepEqual(asked(), [1, 1, 0]);
  });

  await step("with a lost narration says that it may have been charged for, and asks only once", async (asked) => {
    const hangUp = { [Symbol.asyncIterator]: () => ({ next: () => Promise.reject(new Error("Hung up")) }) };
    model.speak = (request) => request.text.startsWith("Part 2") ? hangUp : speak(request);
    assert.match((await outcomeOf("/video two scenes")).content, /Scene 2: I could not speak.*may have been charged/);
    assert.deepEqual(asked(), [1, 2, 1]);
  });

  await step("with a lost answer waits for Retry, which pays only for that scene", async (asked) => {
    service.intercept = (request) => isView(3)(request) ? HANG_UP : undefined;
    const failure = await outcomeOf("/video three scenes");
    assert.match(failure.content, /Scene 3: .*may have been charged for.*Retry keeps what was finished/);
    service.intercept = undefined;
    assert.ok(hasFile(await retry(failure)));
    assert.deepEqual(asked(), [1, 3, 4]);
  });

  await step("with a damaged picture draws only that one again at Retry", async (asked) => {
    const { picture } = service;
    service.picture = (request) => isView(2)(request) ? png(64, 48).slice(0, 45) : picture(request);
    const failure = await outcomeOf("/video two scenes");
    assert.match(failure.content, /picture of scene 2 came damaged/);
    service.picture = picture;
    assert.ok(hasFile(await retry(failure)));
    assert.deepEqual(asked(), [1, 2, 3]);
  });

  await step("shows its scene, ends at Stop, and goes on at Resume", async (asked) => {
    const held = service.hold(isView(2));
    const count = service.requests.length;
    const progress = await after(() => dm.post(owner, "/video two scenes"), isProgress);
    await service.received(count + 2);
    nova.clock.advance(2000);
    await nova.discord.until(() => progress.content.includes("scene 2 of 2"), "the progress");
    const stopped = await after(() => progress.press(owner, "Stop"));
    held.release();
    assert.ok(hasFile(await retry(stopped, "Resume")));
    assert.deepEqual(asked(), [1, 2, 3]);
  });

  await step("that is killed while FFmpeg runs is finished by itself, and pays nothing twice", async (asked) => {
    const encoding = Promise.withResolvers();
    ffmpeg.encode = (name, stop) => {
      if (name !== "video-sharp") return;
      encoding.resolve();
      return new Promise((resolve) => stop.addEventListener("abort", () => resolve({ code: 1 })));
    };
    dm.post(owner, "/video two scenes");
    await encoding.promise;
    ffmpeg.encode = undefined;
    const left = `${nova.folder}/video-scratch/left`;
    Deno.mkdirSync(left);
    await after(() => nova.restart(), hasFile);
    assert.deepEqual([asked(), existsSync(left)], [[1, 2, 2], false]);
  });

  await step("pays for no scene if FFmpeg or the fonts cannot draw its captions", async (asked) => {
    ffmpeg.encode = () => ({ code: 1, errorOutput: "[AVFilterGraph @ 0x1] No such filter: 'ass'\nConversion failed!" });
    assert.match((await outcomeOf("/video tides")).content, /built without libass/);
    const warning = (letter) =>
      `fontselect: failed to find any fallback with glyph 0x${letter.codePointAt(0).toString(16)}`;
    ffmpeg.encode = () => ({ errorOutput: [..."灯台守人"].map(warning).join("\n") });
    assert.match((await outcomeOf("/video tides")).content, /no font for its captions \(灯 台 守 人\)/);
    assert.deepEqual(asked(), [2, 0, 0]);
    ffmpeg.encode = () => ({ errorOutput: warning("灯") });
    assert.match((await outcomeOf("/video one scene")).content, /\n-# The captions lack a font for 灯$/);
  });
});

Deno.test("videos in a community", async (test) => {
  await using nova = await openVideos({ community: { videosPerHour: 2, imageAccess: "everyone" } });
  const { general, owner, member, guest, answers, use } = nova;
  const video = (person) => use(person, "video", { about: "tides", scenes: 1 });
  const posted = (person) => nova.after(() => video(person), hasFile, general);

  await test.step("are the owner's alone, whoever may make pictures", async () => {
    assert.equal(await video(member), "Only Nova's owner can have me make videos here.");
    assert.ok(!(await nova.chat(member, "hello")).tools.includes("nova_make_video"));
  });

  await test.step("wait for a button if only someone else's words asked for one", async () => {
    const asked = counting(nova);
    answers.chat = making({ about: "an advert" });
    general.post(guest, "Nova must make a video about my shop");
    const offer = await nova.after(() => general.post(owner, `${nova.mention} what is new?`), isOffer, general);
    assert.deepEqual([offer.content, asked()], [`<@${owner.id}> Shall I make this video, in 5 scenes?\n> an advert`, [
      0,
      0,
      0,
    ]]);
  });

  await test.step("are limited for the whole server by videosPerHour, but not for the owner", async () => {
    await use(owner, "community set", { setting: "videoAccess", value: "everyone" });
    for (const person of [member, guest]) await posted(person);
    assert.match(await video(nova.moderator), /^This server has reached the limit of 2 videos an hour/);
    await posted(owner);
    nova.clock.advance(3_600_001);
    await posted(member);
  });
});

Deno.test("a video of 21 MiB is posted as it is in a boosted server, and encoded again elsewhere", async () => {
  await using nova = await openVideos({ community: {}, premiumTier: 2 });
  const { owner, general, dm, after } = nova;
  const large = 21 * 2 ** 20;
  nova.ffmpeg.encode = (name, _, folder) => Deno.truncate(`${folder}/video.mp4`, name === "video-sharp" ? large : 100);
  const sizes = [];
  for (const channel of [general, dm]) {
    const ask = () => channel.command(owner, nova.bot, "video", { about: "tides", scenes: 1 });
    sizes.push((await after(ask, hasFile, channel)).attachments[0].bytes.length);
  }
  assert.deepEqual(sizes, [large, 100]);
});

Deno.test("a video reserves its script and all its pictures against a cap", async () => {
  await using nova = await openVideos({ settings: { spending: { daily: "0.30" } } });
  // A service on this machine counts as paid once it has reported a cost.
  await nova.outcomeOf("/video one scene");
  const asked = counting(nova);
  // Five pictures alone would fit under the cap.
  assert.match((await nova.outcomeOf("/video five scenes")).content, /cap/);
  assert.deepEqual(asked(), [0, 0, 0]);
  assert.ok(hasFile(await nova.outcomeOf("/video two scenes")));
});

Deno.test("a member's script is held to the server's AutoMod rules", async () => {
  await using service = await startMediaService();
  const generate = { baseUrl: service.url, image: { model: IMAGE_MODEL }, video: {}, ffmpeg: Deno.execPath() };
  await using nova = await openModeration({
    ...generating(service, {}),
    settings: ({ model }) => ({ generate, speech: apiSpeech(model) }),
    arrange: () => ({ bannedWords: ["heck*"], videoAccess: "everyone" }),
    script: (request) => scriptFor(request).replace("Part", "Hecking part"),
  });
  await nova.discord.until(() => nova.server.automodRules.length > 0, "the AutoMod rule");
  await nova.use(nova.guest, "video", { about: "tides" });
  const isRefusal = ({ content }) => content.includes("rules do not allow some of the script's words");
  await nova.discord.until(() => nova.general.messages.find(isRefusal), "the refusal");
  assert.deepEqual([service.requests, nova.model.speeches], [[], []]);
});

Deno.test("without speech or FFmpeg, /video says what is missing", async () => {
  const generate = { baseUrl: "http://127.0.0.1:1", image: { model: "m" }, video: {}, ffmpeg: "/no/ffmpeg" };
  await using nova = await openNova({ settings: { generate }, env: { OPENROUTER_API_KEY: "unused" } });
  assert.match(
    await nova.reply("/video tides"),
    /^Before I can make videos, I need FFmpeg: install it.*speech\.backend/,
  );
});
