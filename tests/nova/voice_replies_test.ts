import assert from "node:assert/strict";
import { readAloud } from "../../nova/features/voice_replies/read_aloud.ts";
import { tone } from "../support/model/speech.ts";
import { openNova } from "../support/nova.ts";
import { makeHome } from "../support/product.ts";
import { apiSpeech, apiVoice, wavNote, writeFfmpeg } from "../support/speech.ts";
import { lacks } from "../support/systems.ts";

const VOICE_MESSAGE = 1 << 13;

Deno.test("voice replies", {
  ignore: lacks("a POSIX shell"),
}, async (test) => {
  using programs = makeHome();
  const ffmpeg = writeFfmpeg(programs.path);
  await using nova = await openNova({
    script: () => "It is **sunny**.",
    settings: ({ model }) => ({ voice: { ...apiVoice(model), ffmpeg }, speech: apiSpeech(model) }),
  });
  const { dm, model, discord, owner } = nova;
  const voiceMessages = () => dm.messages.filter(({ author, flags }) => author !== owner && flags & VOICE_MESSAGE);
  const untilSpoken = (count) => discord.until(() => voiceMessages()[count - 1], `voice message ${count}`);

  await test.step("are off at first", async () => {
    assert.equal(await nova.reply("", dm, wavNote()), "It is **sunny**.");
    assert.match(await nova.reply("nova settings"), /Voice replies:\*\* `off`/);
    assert.equal(model.speeches.length, 0);
  });
  await test.step("once on, follow the text of a voice note's answer, and no other", async () => {
    assert.match(await nova.reply("nova set voice replies on"), /^Saved.*`on`/);
    await nova.ask(dm, "And typed?");
    await nova.ask(dm, "", wavNote(0));
    model.speak = () => ({ audio: [tone(200), new Uint8Array(9600), tone(100, 24_000, 4000)] });
    await nova.ask(dm, "", wavNote());
    const { files: [file] } = await untilSpoken(1);
    assert.deepEqual(dm.messages.slice(-2).map(({ content }) => content), ["It is **sunny**.", ""]);
    assert.deepEqual([file.duration_secs, [...Uint8Array.fromBase64(file.waveform)]], [0.5, [255, 255, 0, 0, 127]]);
    assert.deepEqual(model.speeches.map(({ text }) => text), ["It is sunny."]);
  });
  await test.step("are not shown to the model", async () => {
    await nova.ask(dm, "Thanks");
    assert.ok(!JSON.stringify(nova.last().body).includes(voiceMessages()[0].id));
  });
  await test.step("leave the text when speech fails, and say why once", async () => {
    model.speak = () => model.speeches.length < 4 ? { status: 402, message: "No credit" } : tone(100);
    for (let count = 0; count < 3; count++) assert.match(await nova.reply("", dm, wavNote()), /It is \*\*sunny/);
    await untilSpoken(2);
    await discord.until(() => dm.messages.some(({ content }) => content.includes("No credit")), "the cause");
    assert.deepEqual(dm.messages.map(({ content }) => content).filter((text) => text.includes("No credit")), [
      "-# I could not send that as a voice message: the speech service answered HTTP 402: No credit.",
    ]);
  });
  await test.step("do not come between a proposal and its yes", async () => {
    const input = { channelId: nova.general.id, messages: ["Hello all"] };
    const replies = [{ call: "nova_post", input }, "I have asked you."];
    model.script = () => replies.shift() ?? "Done.";
    await nova.ask(dm, "", wavNote());
    await untilSpoken(3);
    assert.deepEqual(nova.general.messages, []);
    dm.post(owner, "yes");
    assert.equal((await discord.until(() => nova.general.messages[0], "the post")).content, "Hello all");
  });
});

Deno.test("voice replies cannot be turned on without speech", async () => {
  await using nova = await openNova();
  assert.match(await nova.reply("nova set voice messages to on"), /need this[^]*- speech\.backend in nova.json/);
});

Deno.test("an answer is read aloud without its markup", () => {
  for (
    const [markdown, expected] of [
      ["## Plan\n- **Eggs** and _milk_ 🎉\n> `snake_case`", "Plan\nEggs and milk \nsnake_case"],
      ["Run:\n```sh\nrm x\n```\nDone.", "Run:\nThe code is in the text.\nDone."],
      ["| a | b |\n|---|---|\n| 1 | 2 |\nSo.", "The table is in the text.\nSo."],
      ["See [the docs](<https://a.example/x>) or https://www.b.example/y?z=1.", "See the docs or a link to b.example."],
      ["It was ||the butler||.", "It was a spoiler."],
      ["At <t:0:t>, ask <@1> in <#2> <:wave:3>", "At 9:00 AM, ask someone in a channel"],
      ["2 * 3 is 6, and -5 is less.", "2 * 3 is 6, and -5 is less."],
      ["One more. ".repeat(400), `${"One more. ".repeat(300).trim()}\nThe rest is in the text.`],
    ]
  ) assert.equal(readAloud(markdown, "Asia/Tokyo"), expected);
});
