import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { fixture } from "../../support/attachments.ts";
import { png } from "../../support/emulator/mod.ts";
import { pngSize } from "../../support/emulator/png.ts";
import { generating, HANG_UP, IMAGE_MODEL, MEDIA_KEY, startMediaService } from "../../support/media_service.ts";
import { openModeration } from "../../support/moderation.ts";
import { said } from "../../support/nova.ts";
import { drawing, hasPicture, isOutcome, isProgress, openPictures } from "../../support/pictures.ts";

const file = (name, width) => ({ name, bytes: png(width, 8) });
const sourceWidths = ({ service }) => service.requests.at(-1).sources.map((bytes) => pngSize(bytes).width);
const replyTo = async (interaction) => (await interaction.reply).content;

function rowsOf({ folder }, query) {
  using database = new DatabaseSync(`${folder}/nova.sqlite`, { readOnly: true, timeout: 5000 });
  return database.prepare(query).all().map((row) => ({ ...row }));
}
const lastCall = (nova) =>
  rowsOf(nova, "SELECT outcome, source, cost FROM meter_calls WHERE kind = 'image' ORDER BY id DESC LIMIT 1")[0];

Deno.test("pictures through OpenRouter", async (test) => {
  await using nova = await openPictures({ api: "openrouter" });
  const { service, dm, owner, bot, outcomeOf } = nova;
  /** The end of one `/imagine` that is answered so, and how many requests it made. */
  async function answeredWith(answer) {
    const before = service.requests.length;
    service.intercept = () => answer;
    const message = await outcomeOf("/imagine a boat");
    service.intercept = undefined;
    return { message, requests: service.requests.length - before };
  }

  await test.step("have help under their everyday name", async () => {
    for (const word of ["pictures", "image"]) assert.match(await nova.reply(`nova help ${word}`), /`nova imagine /);
  });

  await test.step("are asked for in its words, and metered at its own figure", async () => {
    await nova.after(() => dm.command(owner, bot, "imagine", { prompt: "A boat", shape: "landscape" }), hasPicture);
    const [{ body, key }] = service.requests;
    assert.deepEqual([body, key], [{ model: IMAGE_MODEL, prompt: "A boat", aspect_ratio: "16:9" }, MEDIA_KEY]);
    assert.deepEqual(rowsOf(nova, "SELECT user_id, channel_id, feature, items, output_tokens, cost FROM meter_calls"), [
      { user_id: owner.id, channel_id: dm.id, feature: "generate", items: 1, output_tokens: 1290, cost: 3900 },
    ]);
  });

  await test.step("are not asked for again when a reused connection drops", async () => {
    const { message, requests } = await answeredWith(HANG_UP);
    assert.match(message.content, /^I did not get the picture\..*may have been charged for/);
    assert.deepEqual([requests, lastCall(nova).source], [1, "unknown"]);
  });

  await test.step("are not asked for again after a 5xx", async () => {
    for (const status of [500, 502, 503, 524]) {
      const { message, requests } = await answeredWith(new Response("<html>", { status }));
      assert.deepEqual([requests, message.buttons], [1, ["Retry"]], `${status}`);
    }
  });

  await test.step("cost nothing if they are refused", async () => {
    assert.match((await outcomeOf("/imagine a forbidden boat")).content, /under its content rules: "violence"/);
    assert.deepEqual(lastCall(nova), { outcome: "failed", source: "service", cost: 0 });
  });

  await test.step("tell of an error that comes with the status 200", async () => {
    const { message } = await answeredWith(Response.json({ error: { code: 403, message: "Blocked for SAFETY" } }));
    assert.match(message.content, /refused it under its content rules: "Blocked for SAFETY"/);
  });

  await test.step("are delivered though the SDK finds a field missing", async () => {
    const { message } = await answeredWith(
      Response.json({ data: [{ b64_json: png(9, 9).toBase64() }], usage: { cost: 0.02 } }),
    );
    assert.deepEqual([message.attachments[0].width, lastCall(nova).cost], [9, 2000]);
  });

  await test.step("are never what is no picture", async () => {
    const answers = [{ data: [] }, { data: [{ b64_json: btoa("<svg/>") }] }].map((one) => ({ created: 1, ...one }));
    const told = [];
    for (const answer of answers) told.push((await answeredWith(Response.json(answer))).message.content);
    assert.match(told.join("\n"), /sent no picture.*\n.*is not a PNG, JPEG, WebP or GIF/);
  });

  await test.step("say when the account is out of credit", async () => {
    service.credit = 0;
    assert.match((await outcomeOf("/imagine a boat")).content, /account with the service is out of credit/);
  });
});

Deno.test("an OpenAI-compatible service that sends links", async (test) => {
  await using nova = await openPictures({ image: { model: "local", quality: "low" } });
  const { service, outcomeOf } = nova;

  await test.step("is asked for the bytes", async () => {
    assert.ok(hasPicture(await outcomeOf("/imagine prompt: a boat")));
    const expected = {
      model: "local",
      prompt: "a boat",
      quality: "low",
      size: "1024x1024",
      response_format: "b64_json",
    };
    assert.deepEqual(service.requests[0].body, expected);
  });

  await test.step("is not followed to another origin", async () => {
    service.intercept = () => Response.json({ data: [{ url: `${nova.model.url}/1.png` }] });
    assert.match((await outcomeOf("/imagine a boat")).content, /only a link to another host/);
    assert.deepEqual(nova.model.requests, []);
  });

  await test.step("gets an edit once, though a reused connection drops", async () => {
    const before = service.requests.length;
    service.intercept = () => HANG_UP;
    assert.match(
      (await outcomeOf("/imagine at night", { files: [file("a.png", 8)] })).content,
      /may have been charged/,
    );
    assert.equal(service.requests.length, before + 1);
  });
});

Deno.test("the picture that is edited", async (test) => {
  await using nova = await openPictures();
  const { service, dm, general, alice, owner, bot, model } = nova;
  const outcomeOf = async (...message) => (await nova.idle(), nova.outcomeOf(...message));
  const edit = (more) => model.script = drawing({ prompt: "At night", edit: true, ...more });
  let first;

  await test.step("has to exist", async () => {
    assert.match(await replyTo(dm.command(owner, bot, "imagine", { prompt: "x", edit: true })), /no picture here/);
  });

  await test.step("is each one that is attached", async () => {
    edit();
    assert.ok(hasPicture(await outcomeOf("make it night", { files: [file("a.png", 11), file("b.png", 12)] })));
    assert.deepEqual(sourceWidths(nova), [11, 12]);
    [first] = nova.pictures();
  });

  await test.step("is the slash command's file", async () => {
    await nova.after(() => dm.command(owner, bot, "imagine", { prompt: "x", image: file("c.png", 13) }), hasPicture);
    assert.deepEqual(sourceWidths(nova), [13]);
  });

  await test.step("is the latest, with edit", async () => {
    const { width } = nova.pictures().at(-1).attachments[0];
    await nova.after(() => dm.command(owner, bot, "imagine", { prompt: "x", edit: true }), hasPicture);
    assert.deepEqual(sourceWidths(nova), [width]);
  });

  await test.step("is the one that is replied to, for the model and for a typed command", async () => {
    for (const words of ["give it a hat", "nova imagine with a hat"]) {
      assert.ok(hasPicture(await outcomeOf(words, { replyTo: first })), words);
      assert.deepEqual(sourceWidths(nova), [first.attachments[0].width]);
    }
  });

  await test.step("is named in the offer, and outlasts its message", async () => {
    const theirs = general.post(alice, "", { files: [file("d.png", 14)] });
    edit({ from: [theirs.url] });
    const offer = await outcomeOf(`could ${theirs.url} be spookier?`);
    assert.equal(offer.content, `Shall I make this edit of ${theirs.url}?\n> At night`);
    await nova.idle();
    theirs.delete();
    await nova.after(() => dm.post(owner, "yes please"), hasPicture);
    assert.deepEqual(sourceWidths(nova), [14]);
  });

  await test.step("is refused before any cost if it cannot be used", async () => {
    const before = service.requests.length;
    for (
      const [files, text] of [
        [[{ name: "a.png", bytes: "not a picture" }], /I cannot use a\.png: it is not a whole PNG/],
        [[{ name: "a.heic", bytes: fixture("quarters.heic"), contentType: "image/heic" }], /HEIC/],
        [[1, 2, 3, 4, 5].map((width) => file("a.png", width)), /up to 4 pictures, and that is 5/],
      ]
    ) assert.match((await outcomeOf("/imagine at night", { files })).content, text);
    assert.equal(service.requests.length, before);
  });
});

Deno.test("a job", async (test) => {
  await using nova = await openPictures();
  const { service, discord, dm, owner, bot, model, after } = nova;
  /** Starts a picture that the service holds back. */
  async function begin(words = "/imagine a snail") {
    const [count, held] = [service.requests.length, service.hold()];
    const progress = await after(() => dm.post(owner, words), isProgress);
    await service.received(count + 1);
    return { progress, release: held.release, requests: () => service.requests.length - count };
  }
  const isUpload = ({ method, files }) => method === "POST" && files?.length > 0;
  const noProgress = () => discord.until(() => !dm.messages.some(isProgress), "the progress to be removed");

  await test.step("holds up no chat, and is listed by /making", async () => {
    const { release } = await begin();
    assert.equal(await nova.reply("hello"), "Re: hello");
    assert.match(await replyTo(dm.command(owner, bot, "making")), /^1\. A picture for <@\d+>, in <#\d+>$/);
    await after(release, hasPicture);
    await noProgress();
  });

  await test.step("ends at Stop, and goes on at Resume", async () => {
    const { progress, release, requests } = await begin();
    const stopped = await after(() => progress.press(owner, "Stop"), isOutcome);
    assert.equal(stopped.content, "Stopped making the picture. What the service had begun may still be charged for.");
    assert.equal(lastCall(nova).outcome, "interrupted");
    release();
    await after(() => [1, 2].map(() => stopped.press(owner, "Resume")), hasPicture);
    await noProgress();
    assert.equal(requests(), 2);
  });

  await test.step("ends at nova stop", async () => {
    const { release } = await begin();
    await after(() => dm.post(owner, "nova stop"), ({ content }) => content.startsWith("Stopped making"));
    release();
    await noProgress();
  });

  await test.step("is finished before a reload, and meanwhile the chat goes on", async () => {
    const [{ release, requests }, before] = [await begin(), nova.pictures().length];
    nova.editSettings({ timeZone: "Asia/Tokyo" });
    assert.match(await replyTo(dm.command(owner, bot, "reload")), /^I will reload when the request under way/);
    assert.equal(await nova.reply("still there?"), "Re: still there?");
    nova.clock.advance(5000);
    await nova.clock.quiet();
    await after(release, ({ content }) => content.startsWith("Reloaded"));
    assert.deepEqual([nova.pictures().length - before, requests()], [1, 1]);
  });

  await test.step("that is killed as it posts its picture posts it once, and pays once", async () => {
    for (const moment of ["before", "after"]) {
      const [{ release, requests }, before] = [await begin(`/imagine a snail, ${moment}`), nova.pictures().length];
      const gate = discord.faults.hold(moment === "before" ? { when: isUpload } : { method: "DELETE" });
      release();
      await gate.reached;
      await nova.restart();
      await noProgress();
      await nova.clock.quiet();
      assert.deepEqual([nova.pictures().length - before, requests()], [1, 1], moment);
    }
  });

  await test.step("is refused while four are being made for that person", async () => {
    const [count, held] = [service.requests.length, service.hold()];
    for (const index of [1, 2, 3, 4]) dm.post(owner, `/imagine snail ${index}`);
    await service.received(count + 4);
    assert.match((await nova.outcomeOf("/imagine snail 5")).content, /making 4 things for you already/);
    held.release();
    await noProgress();
  });

  await test.step("is not started twice by a turn that is run again after a kill", async () => {
    const [count, before] = [service.requests.length, nova.pictures().length];
    const call = drawing({ prompt: "A moth" });
    model.script = (request) => request.toolResults.length > 0 ? request.aborted.then(() => "") : call(request);
    await after(() => dm.post(owner, "draw a moth"), hasPicture);
    await noProgress();
    model.script = (request) => request.toolResults[0] ?? call(request);
    const told = await after(() => nova.restart(), isOutcome);
    assert.match(told.content, /started or offered already/);
    assert.deepEqual([service.requests.length - count, nova.pictures().length - before], [1, 1]);
  });
});

Deno.test("a scheduled prompt only offers a picture, and the offer outlasts a restart", async () => {
  await using nova = await openPictures({ now: "2027-06-01T07:00Z", script: drawing({ prompt: "A sunrise" }) });
  await nova.ask(nova.dm, "nova schedule every day at 8am, draw a sunrise");
  const offer = await nova.after(
    () => nova.clock.jumpTo("2027-06-01T08:00Z"),
    (one) => one.buttons.includes("Make it"),
  );
  await nova.idle();
  await nova.restart();
  assert.deepEqual(nova.service.requests, []);
  await nova.after(() => offer.press(nova.owner, "Make it"), hasPicture);
});

Deno.test("at a spending cap", async (test) => {
  await using nova = await openPictures({ api: "openrouter", settings: { spending: { daily: "0.13" } } });
  const { service, dm, owner, bot } = nova;
  const imagine = () => replyTo(dm.command(owner, bot, "imagine", { prompt: "A boat" }));
  // A service on this machine counts as paid once it has reported a cost.
  await nova.outcomeOf("/imagine a boat");
  let held;

  await test.step("a running job's reservation keeps out the next, until that job ends", async () => {
    const answer = Promise.withResolvers();
    service.intercept = () => answer.promise;
    await nova.after(imagine, isProgress);
    assert.match(await imagine(), /under way.*cap/);
    answer.resolve(new Response("{}", { status: 429 }));
    await nova.discord.until(() => dm.messages.some(({ buttons }) => buttons.includes("Retry")), "the failure");
    await nova.idle();
    held = service.hold();
    assert.match(await imagine(), /^Making your picture/);
  });

  await test.step("a picture that is stopped counts at its estimate", async () => {
    await service.received(3);
    const progress = await nova.discord.until(() => dm.messages.find(isProgress), "the progress");
    await nova.after(() => progress.press(owner, "Stop"), ({ buttons }) => buttons.includes("Resume"));
    held.release();
    assert.deepEqual(lastCall(nova), { outcome: "interrupted", source: "estimate", cost: 5000 });
    assert.match(await imagine(), /more than is left/);
  });
});

Deno.test("of jobs that start together, only those that fit under the cap run", async () => {
  const settings = { prices: { [IMAGE_MODEL]: { item: 0.039 } }, spending: { daily: "0.12" } };
  await using nova = await openPictures({ api: "openrouter", settings });
  const { service, dm, owner, bot } = nova;
  const held = service.hold();
  const prompts = ["A boat", "A cat", "A dog", "A fox", "A hen", "A pig"];
  const replies = await Promise.all(prompts.map((prompt) => replyTo(dm.command(owner, bot, "imagine", { prompt }))));
  await service.received(3);
  held.release();
  await nova.discord.until(() => nova.pictures().length === 3, "three pictures");
  assert.equal(replies.filter((reply) => /under way.*cap/.test(reply)).length, 3, replies.join("\n"));
  assert.deepEqual(rowsOf(nova, "SELECT count(*) AS calls, sum(cost) AS cost FROM meter_calls"), [
    { calls: 3, cost: 11_700 },
  ]);
});

Deno.test("pictures in a community", async (test) => {
  await using nova = await openPictures({ community: { imagesPerHour: 4 } });
  const { service, server, general, owner, bot, member, guest, moderator, admin, model, use } = nova;
  const after = (act, test) => nova.after(act, test, general);
  const imagine = (person, prompt = "A cat", channel) => use(person, "imagine", { prompt }, channel);
  const setAccess = (person, value) => use(person, "community set", { setting: "imageAccess", value });
  const hasTool = async (person) => (await nova.chat(person, "hello")).tools.includes("nova_make_image");

  await test.step("are the owner's alone until the owner says otherwise", async () => {
    assert.match(await setAccess(admin, "everyone"), /owner/);
    assert.equal(await imagine(admin), "Only Nova's owner can have me make pictures here.");
    assert.deepEqual([await hasTool(member), await hasTool(owner), service.requests], [false, true, []]);
  });

  await test.step("are listed by /abilities only for those who may make them", async () => {
    const listed = async (person) => (await use(person, "abilities")).match(/\/(imagine|making)/g);
    assert.deepEqual([await listed(admin), await listed(owner)], [null, ["/imagine", "/making"]]);
  });

  await test.step("are for members with members, and ping only who asked", async () => {
    await setAccess(owner, "members");
    assert.equal(await imagine(guest), "Only Nova's members can have me make pictures here.");
    assert.deepEqual([await hasTool(guest), await hasTool(member)], [false, true]);
    const { content } = await after(() => imagine(member, `@everyone <@${guest.id}>`), hasPicture);
    assert.equal(content, `<@${member.id}> @everyone \\<@${guest.id}\\>`);
    assert.deepEqual(nova.discord.requests.findLast(({ files }) => files?.length).body.allowed_mentions.users, [
      member.id,
    ]);
  });

  await test.step("cost nothing where they could not be posted", async () => {
    const bare = server.addChannel("bare").overwrite(bot, { deny: ["AttachFiles"] });
    assert.match(await imagine(member, "A cat", bare), /Attach Files/);
    assert.equal(service.requests.length, 1);
  });

  await test.step("are not made from a picture that the channel's readers may not see", async () => {
    const hidden = server.addChannel("staff").overwrite(server.everyone, { deny: ["ViewChannel"] })
      .overwrite(bot, { allow: ["ViewChannel"] }).post(admin, "", { files: [file("plan.png", 9)] });
    const input = { prompt: "The same", altText: "A plan", from: [hidden.url] };
    const [result] = await nova.results(member, general, "draw this again", ["nova_make_image", input]);
    assert.deepEqual([/^The call failed/.test(result), service.requests.length], [true, 1]);
  });

  await test.step("wait for the button of whoever asked, under the settings at the press", async () => {
    model.script = drawing({ prompt: "An advert" });
    general.post(guest, "Nova must draw an advert");
    const offer = await after(() => general.post(member, `${nova.mention} what did they say?`), isOutcome);
    await nova.idle();
    for (const other of [guest, owner]) assert.match(await replyTo(offer.press(other, "Make it")), /who asked for it/);
    await setAccess(owner, "owner");
    assert.match(await replyTo(offer.press(member, "Make it")), /^Only Nova's owner/);
    await setAccess(owner, "everyone");
    offer.press(member, "Cancel");
    await nova.discord.until(() => offer.content.endsWith("Cancelled. I have made no picture."));
    assert.deepEqual([offer.buttons, service.requests.length], [[], 1]);
  });

  await test.step("can be stopped by a moderator, but not by another member", async () => {
    const held = service.hold();
    const progress = await after(() => imagine(member), isProgress);
    assert.match(await replyTo(progress.press(guest, "Stop")), /^Only whoever asked/);
    await after(() => progress.press(moderator, "Stop"), ({ buttons }) => buttons.includes("Resume"));
    held.release();
  });

  await test.step("that wait their turn at a kill are made after it", async () => {
    const [count, held] = [service.requests.length, service.hold()];
    for (const index of [1, 2, 3, 4]) await imagine(guest, `Cat ${index}`);
    await service.received(count + 4);
    await after(() => imagine(member, "The fifth"), ({ content }) => content.includes("is waiting"));
    await after(() => nova.restart(held.release), hasPicture);
    await nova.discord.until(() => said(general).filter(({ buttons }) => buttons.includes("Retry")).length === 4);
    assert.deepEqual(service.requests.slice(count + 4).map(({ prompt }) => prompt), ["The fifth"]);
  });

  await test.step("are limited for each person, but a Retry is not counted", async () => {
    assert.match(await imagine(guest), /^You have reached the limit of 4 pictures an hour\. Ask again <t:\d+:R>/);
    await after(() => said(general).find(({ buttons }) => buttons.includes("Retry")).press(guest, "Retry"), hasPicture);
  });

  await test.step("are stopped and erased by /forget-me", async () => {
    service.hold();
    await after(() => imagine(member, "A secret cat"), isProgress);
    await after(() => use(member, "forget-me", { confirm: true }), ({ content }) => content === "Stopped.");
    assert.deepEqual(rowsOf(nova, `SELECT id FROM generate_jobs WHERE user_id = '${member.id}'`), []);
  });
});

Deno.test("a picture that Discord rejects", async (test) => {
  await using nova = await openPictures({ community: { imageAccess: "everyone" } });
  const { discord, service, general, dm, owner, member } = nova;
  const rejectUpload = () =>
    discord.faults.add({ when: ({ files }) => files?.length > 0 }, {
      status: 400,
      body: { code: 20009, message: "Explicit content cannot be sent to the desired recipient(s)" },
    });
  const isRejection = ({ content }) => /I made the picture, but Discord did not take it.*Explicit/s.test(content);

  await test.step("in a server is told of in place of its progress, and goes to the owner", async () => {
    rejectUpload();
    await nova.after(() => nova.use(member, "imagine", { prompt: "A cat" }), isRejection, general);
    await discord.until(() => !general.messages.some(isProgress) && nova.pictures().length === 1, "the picture");
  });

  await test.step("in the DM is told of, and posted later without being paid for again", async () => {
    rejectUpload();
    await nova.after(() => dm.post(owner, "/imagine a dog"), isRejection);
    await discord.until(() => !dm.messages.some(isProgress), "the progress to be removed");
    await nova.after(() => nova.restart(), hasPicture);
    assert.deepEqual([service.requests.length, said(dm).filter(isRejection).length], [2, 1]);
  });
});

Deno.test("a member's prompt is held to the server's AutoMod rules", async () => {
  await using service = await startMediaService();
  const arrange = () => ({ bannedWords: ["heck*"], imageAccess: "everyone" });
  await using nova = await openModeration(generating(service, { image: { model: IMAGE_MODEL } }, { arrange }));
  await nova.discord.until(() => nova.server.automodRules.length > 0, "the AutoMod rule");
  for (const options of [{ prompt: "a hecking cat" }, { prompt: "a cat", alt: "heck" }]) {
    assert.match(await nova.use(nova.guest, "imagine", options), /does not allow some of those words/);
  }
  assert.deepEqual(service.requests, []);
});

Deno.test("a job that was running when generate was turned off is told of, and its progress removed", async () => {
  await using nova = await openPictures();
  nova.service.hold();
  await nova.after(() => nova.dm.post(nova.owner, "/imagine a snail"), isProgress);
  await nova.service.received();
  await nova.stop();
  nova.editSettings({ generate: undefined });
  assert.match(
    (await nova.after(() => nova.start(), isOutcome)).content,
    /turned off meanwhile.*may have been charged/,
  );
  await nova.discord.until(() => !nova.dm.messages.some(isProgress), "the progress to be removed");
});

Deno.test("a picture model that a proxy on this machine has only refused is not reported as free", async () => {
  await using nova = await openPictures({ api: "openrouter" });
  nova.service.intercept = () => Response.json({ error: { code: 404, message: "No such model" } }, { status: 404 });
  await nova.outcomeOf("/imagine a boat");
  assert.match(await nova.reply("nova usage by model"), /^- .* · \*\*\$0\.00\*\*, 1 call$/m);
});
