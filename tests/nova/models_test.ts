// What the owner sees of a model's mishaps.
import assert from "node:assert/strict";
import { dirname } from "node:path";
import { png } from "../support/emulator/mod.ts";
import * as services from "../support/model/services.ts";
import { eventOf } from "../support/model/wires.ts";
import { calling, echo, openNova, turnOf } from "../support/nova.ts";

const contents = (messages) => messages.map(({ content }) => content);
const fileOf = ({ files: [file] }) => new TextDecoder().decode(file.bytes);

Deno.test("a model's mishaps", async (test) => {
  await using nova = await openNova();
  const { model, dm, discord, general } = nova;
  const answer = (script, text = "go", extras) => (model.script = script, nova.ask(dm, text, extras));
  const last = () => model.requests.at(-1);

  await test.step("a long script that is cut off is posted, and continue goes on from its end", async () => {
    const script = `\`\`\`sh\n${"echo one\n".repeat(3000)}echo la`;
    const [intro, file, notice] = await answer(() => ["Here it is.\n\n", script, { cutOff: true }]);
    assert.deepEqual([intro.content, fileOf(file)], ["Here it is.", script]);
    assert.match(notice.content, /^That answer is not complete. .*length of one answer. Say "continue" for the rest.$/);
    assert.deepEqual(contents(await answer(() => "st", "continue")), ["st"]);
    assert.ok(turnOf(last()).cutOffAnswer.endsWith("echo la") && last().body.messages.at(-2).content.endsWith(script));
    await answer(echo, "thanks");
    assert.equal(turnOf(last()).cutOffAnswer, undefined);
  });

  await test.step("a short block that is cut off is closed", async () => {
    assert.equal(
      (await answer(() => ["```py\n# set up\nprint(2", { cutOff: true }]))[0].content,
      "```py\n# set up\nprint(2\n```",
    );
  });

  await test.step("a model that loops sends a handful of messages, and the rest as a file", async () => {
    const paragraphs = Array.from({ length: 130 }, (_, index) => `${index} ${"again ".repeat(250)}end`);
    const sent = await answer(() => paragraphs.map((text) => `${text}\n\n`));
    assert.deepEqual([sent.length, sent.at(-1).content], [7, "The rest is in this file."]);
    assert.equal([...contents(sent.slice(0, -1)), fileOf(sent.at(-1))].join("\n\n"), paragraphs.join("\n\n"));
  });

  await test.step("a tool call that failed can be made again", async () => {
    discord.fault({ path: /pins$/ }, { status: 400 });
    const pins = ["discord_list_pins", { channelId: general.id }];
    await answer(calling(pins, pins, pins));
    assert.deepEqual(last().toolResults.map((text) => /^The call failed|already/.test(text)), [true, false, true]);
  });

  await test.step("an action takes its arguments as a small model gives them", async () => {
    await answer(calling(["nova_attach_file", { name: "n.txt", text: 7 }]));
    assert.deepEqual(last().toolResults, ["Done."]);
  });

  await test.step("me is whoever asked", async () => {
    await answer(calling(["discord_user_info", { userId: "me" }]));
    assert.ok(last().toolResults[0].includes(`"id":"${nova.owner.id}"`), last().toolResults[0]);
  });

  await test.step("the owner is told that the model saw no image", async () => {
    model.service = services.openRouter();
    const sent = await answer(() => "A guess.", "see", { files: [{ name: "a.png", bytes: png(8, 8) }] });
    assert.deepEqual(contents(sent), ["A guess.", "This model cannot see images, so I went on without them."]);
  });

  await test.step("a closing tag that a sentence speaks of is part of the answer", async () => {
    for (const text of ["Reasoning stands between <think> and </think> tags.", 'It ends in "</think>", as a rule.']) {
      for (const pieces of [[text], [...text]]) assert.deepEqual(contents(await answer(() => pieces)), [text]);
    }
  });

  await test.step("reasoning that has not been posted when its closing tag comes never is", async () => {
    const script = () => "One thought.\n\nAnother `one`.\n\nA third.\n</think>\n\nThe answer.";
    const [first, notice] = await answer(script);
    assert.deepEqual([first.content, /thinksFirst/.test(notice.content)], ["The answer.", true]);
    assert.deepEqual(contents(await answer(() => script().split(/(?=\n)/))), ["The answer."]);
  });

  await test.step("the owner is told, once, that memory.md is too long to be read whole", async () => {
    const { memoryFile } = (await nova.status()).details.places.dms;
    Deno.mkdirSync(dirname(memoryFile), { recursive: true });
    Deno.writeTextFileSync(memoryFile, "- A note.\n".repeat(3300));
    assert.match((await answer(echo))[0].content, /longer than the 32000 characters that I always read/);
    assert.deepEqual(contents(await answer(echo, "again")), ["Re: again"]);
  });

  await test.step("doctor warns of Ollama's small context", async () => {
    model.service = services.ollama({ loaded: 4096 });
    assert.match(
      (await nova.cliInProcess("doctor")).stdout,
      /warn +agent \(openai\): Ollama gives.*\n +Fix: Start Ollama with/,
    );
  });
});

Deno.test("what a service refuses for its content is not shown to it again", async (test) => {
  const flagged = { status: 403, message: "Flagged" };
  const script = ({ body }) => /poison/.test(JSON.stringify(body)) ? flagged : "Yes.";
  await using nova = await openNova({ script });
  const answer = async (text) => contents(await nova.ask(nova.dm, text)).join("|");

  await test.step("the first request of a thread", async () => {
    assert.match(await answer("poison"), /refused this request/);
    assert.equal(await answer("hello"), "Yes.");
  });

  await test.step("an answer that the filter stopped, whose rest is not offered", async () => {
    const end = { raw: eventOf({ choices: [{ delta: {}, finish_reason: "content_filter" }] }) };
    nova.model.script = () => ["Some poison", end, { hangUp: true }];
    assert.match(await answer("go"), /^Some poison\|That answer is not complete.*stopped the answer\.$/);
    nova.model.script = script;
    assert.equal(await answer("hello"), "Yes.");
  });

  await test.step("one of the channel's recent messages, with which a new thread starts", async () => {
    await nova.ask(nova.dm, "nova effort low");
    assert.match(await answer("one") + await answer("two"), /refused this request.*refused this request/);
    assert.equal(await answer("three"), "Yes.");
  });
});
