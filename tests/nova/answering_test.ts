import assert from "node:assert/strict";
import { ParagraphSplitter } from "../../nova/core/turns/paragraph_splitter.ts";
import { Progress } from "../../nova/core/output/progress.ts";
import { png } from "../support/emulator/mod.ts";
import { calling, echo, isCompaction, never, openNova, said, texts } from "../support/nova.ts";
import { TestTime } from "../support/test_clock.ts";

const NO_PREVIEW = 4;

Deno.test("bubbles are paragraphs, however the text is cut into deltas, and lists and code stay whole", () => {
  const bubbles = ["First.", "Steps:\n\n1. one\n\n2. two\n\n   more", "```js\na();\n\nb();\n```", "Four.\n\nFive."];
  for (const size of [1, 3, 1000]) {
    const cutter = new ParagraphSplitter();
    const deltas = bubbles.join("\n\n").match(new RegExp(`[^]{1,${size}}`, "g"));
    assert.deepEqual([...deltas.flatMap((delta) => cutter.add(delta)), ...cutter.end()], bubbles);
  }
});

Deno.test("a finished bubble goes out while the model is still writing", async () => {
  await using nova = await openNova();
  nova.model.script = async function* () {
    yield "First.\n\nSec";
    await nova.told(/First/);
    yield "ond.";
  };
  assert.equal(await nova.reply("hi"), "First.\nSecond.");
});

Deno.test("half a bubble is posted when the stream breaks, with a notice", async () => {
  await using nova = await openNova({ script: () => ["First.\n\nHalf a sen", { drop: true }] });
  await nova.ask(nova.dm, "hi");
  assert.deepEqual(texts(nova.dm), [
    "First.",
    "Half a sen",
    `That answer is not complete. The model's answer broke off. Say "continue" for the rest.`,
  ]);
});

Deno.test("reasoning is never posted", async () => {
  await using nova = await openNova({
    script: () => [{ reasoning: "secret" }, "<thi", "nk>secret\n\n</think>", "Hello."],
  });
  assert.equal(await nova.reply("hi"), "Hello.");
});

Deno.test("a mention in an answer pings nobody", async () => {
  await using nova = await openNova();
  const text = `Hello <@${nova.alice.id}> @everyone.`;
  nova.model.script = () => text;
  const [{ content, pinged }] = await nova.ask(nova.dm, "hi");
  assert.deepEqual([content, pinged], [text, { users: [], roles: [], everyone: false }]);
});

Deno.test("work shows as one progress message and a status reaction", async () => {
  await using nova = await openNova();
  const { discord, server, model, dm, owner, alice } = nova;
  server.addChannel("planning").post(alice, "The release is on Tuesday");
  model.script = async ({ toolResults: [result] }) => {
    if (!result) return [{ call: "discord_search_messages", input: { query: "release", channelIds: ["#planning"] } }];
    await discord.until(() => dm.messages[1]?.content === "-# Looked for 'release' in #planning: 1 match");
    return "Tuesday.";
  };
  const request = dm.post(owner, "when is the release?");
  await discord.until(() => `${[...request.reactions.keys()]}` === "✅");
  assert.deepEqual([texts(dm), dm.messages.length], [["Tuesday."], 3]);
});

Deno.test("a search result has all that the model needs to cite a message", async () => {
  await using nova = await openNova();
  const decision = nova.server.addChannel("planning").post(nova.alice, "The release is on Tuesday");
  nova.model.script = ({ toolResults: [result] }) => {
    if (!result) return [{ call: "discord_search_messages", input: { query: "release", channelIds: ["#planning"] } }];
    const [, channelId, id] = /in (\d+).*\n(\d+)/.exec(JSON.parse(result).transcript);
    return `Tuesday: ${JSON.parse(result).link.replace("{channelId}", channelId).replace("{id}", id)}`;
  };
  assert.equal(await nova.reply("when is the release?"), `Tuesday: ${decision.url}`);
});

Deno.test("status gives the time of each stage of an answer", async () => {
  await using nova = await openNova();
  await nova.ask(nova.dm, "hi");
  const { timings } = (await nova.status()).details.common;
  assert.deepEqual(Object.keys(timings).sort(), ["context", "firstSend", "model", "total", "waiting"]);
  assert.match((await nova.cliInProcess("status")).stdout, /firstSend: median \d+ ms, 95th percentile \d+ ms/);
});

Deno.test("decoration that hangs does not hold up the answer", async () => {
  await using nova = await openNova({ script: calling(["discord_list_servers", {}]) });
  const isDecoration = ({ path, body }) => /typing|reactions/.test(path) || body?.content?.startsWith("-# ");
  const held = nova.discord.hold({ when: isDecoration, times: Infinity });
  assert.equal((await nova.ask(nova.dm, "hi"))[0].content, "Done.");
  await nova.discord.until(() => nova.discord.requests.filter(isDecoration).length >= 3);
  assert.ok(nova.discord.requests.filter(isDecoration).every(({ status }) => !status));
  held.release();
});

Deno.test("actions are checked and counted by the host", async () => {
  const gif = "https://example.com/wave.gif";
  await using nova = await openNova({ flags: ["--gif", gif] });
  const { server, general, alice, owner, model, mention, discord } = nova;
  const moth = server.addEmoji("moth");
  server.addSticker("wave");
  const source = server.addChannel("news").post(alice, "big news");
  general.post(alice, "https://tenor.com/view/cat-1");
  const file = (name, size) => ["nova_attach_file", { name, text: "x".repeat(size) }];
  const steps = [
    ...["👍", ":moth:", "❤"].map((emoji) => [true, "nova_react", { emoji }]),
    [false, "nova_react", { emoji: "🎉" }],
    [true, "nova_forward", { url: source.url }],
    [false, ...file("big.txt", 128 * 1024 + 1)],
    [true, ...file("a.txt", 128 * 1024)],
    [true, ...file("b.txt", 128 * 1024)],
    [false, ...file("c.txt", 1)],
    [false, "nova_sticker", { name: "other" }],
    [true, "nova_sticker", { name: "Wave" }],
    [false, "nova_gif", { url: "https://example.com/secret.gif" }],
    [true, "nova_gif", { url: "https://tenor.com/view/cat-1" }],
    [false, "discord_send_message", { channelId: general.id, content: "hi" }],
  ];
  const script = calling(...steps.map(([, ...call]) => call));
  model.script = (request) =>
    request.toolResults.length < steps.length ? script(request) : "Nice :moth: `:moth:` <:foreign:123456789012345678>";
  const request = general.post(owner, `${mention} go`);
  await discord.until(() => texts(general).at(-1)?.startsWith("Nice"));

  assert.deepEqual(model.requests.at(-1).toolResults.map((text) => text === "Done."), steps.map(([ok]) => ok));
  assert.deepEqual([...request.reactions.keys()], ["👍", `moth:${moth.id}`, "❤️"]);
  assert.deepEqual(
    said(general).map((one) =>
      one.forwarded?.source.content ?? one.files[0]?.filename ?? one.stickers[0]?.name ?? one.content
    ),
    [
      "big news",
      "a.txt",
      "b.txt",
      "wave",
      "https://tenor.com/view/cat-1",
      `Nice <:moth:${moth.id}> \`:moth:\` :foreign:`,
    ],
  );
  assert.equal(said(general)[4].flags & NO_PREVIEW, 0);
});

const withLimits = (limits) => ({ settings: ({ dm }) => ({ conversations: { [`default:${dm.id}`]: limits } }) });

Deno.test("a turn has a limit on its tool calls", async () => {
  const script = calling(["discord_list_servers", {}], ["discord_list_channels", {}], ["discord_list_roles", {}]);
  await using nova = await openNova({ ...withLimits({ maxToolCalls: 2 }), script });
  await nova.ask(nova.dm, "go");
  assert.deepEqual(nova.last().toolResults.map((text) => /No tool calls are left/.test(text)), [false, false, true]);
});

Deno.test("a repeated tool call is cut short", async () => {
  const read = ["discord_read", { channelId: "#general" }];
  await using nova = await openNova({ script: calling(read, read) });
  await nova.ask(nova.dm, "go");
  assert.match(nova.last().toolResults[1], /exact call already/);
});

Deno.test("a large tool result is a preview, with a handle to the rest", async () => {
  await using nova = await openNova();
  for (let count = 0; count < 25; count++) nova.general.post(nova.alice, "x".repeat(1900));
  nova.model.script = (request) => {
    const handle = request.toolResults[0] && JSON.parse(request.toolResults[0]).resultHandle;
    return calling(["discord_read", { channelId: "#general" }], ["read_tool_result", { handle, offset: 30_000 }])(
      request,
    );
  };
  await nova.ask(nova.dm, "go");
  const [large, rest] = nova.last().toolResults;
  assert.ok(large.length <= 32 * 1024 && JSON.parse(large).preview && JSON.parse(rest).text.endsWith("}"));
});

Deno.test("an image in a tool result reaches the model", async () => {
  await using nova = await openNova();
  const { url } = nova.general.post(nova.alice, "", { files: [{ name: "a.png", bytes: png(8, 8) }] });
  nova.model.script = calling(["discord_read", { url }]);
  await nova.ask(nova.dm, "go");
  assert.equal(nova.last().images, 1);
});

Deno.test("a slow tool call is ended at its time limit", async () => {
  const script = calling(["discord_list_pins", { channelId: "#general" }]);
  await using nova = await openNova({ ...withLimits({ toolTimeoutMs: 1000 }), script });
  const held = nova.discord.hold({ path: /pins$/ });
  await nova.ask(nova.dm, "go");
  assert.match(nova.last().toolResults[0], /longer than 1 s/);
  await held.aborted;
});

Deno.test("after a model's failure", async (test) => {
  await using nova = await openNova();
  const { model, dm, general, mention } = nova;
  const failing = (status, message) => () => [{ status, body: { error: { message } } }];
  const outlasting = (request) => (nova.clock.advance(120_000), never(request));
  await nova.ask(general, `${mention} remember me`);
  const cases = [
    ["a usage limit", failing(429, "quota"), /usage limit/],
    ["a refused key", failing(401, "bad key"), /refused the key/],
    ["a full context", failing(400, "maximum context length is 8192"), /does not fit in the model's context/],
    ["a server's error", failing(500, "cannot open /srv/models/a.gguf\n    at load()"), /HTTP 500: "cannot open …"/],
    ["a turn over its budget", outlasting, /did not finish within 120 s/],
    ["an empty answer", () => "", /gave no answer/],
    [
      "an empty answer after a tool call",
      ({ toolResults }) => toolResults[0] ? "" : [{ call: "discord_list_servers", input: {} }],
      /gave no answer/,
    ],
  ];
  for (const [cause, script, expected] of cases) {
    await test.step(`one short message names ${cause}`, async () => {
      // The small context that one case teaches has the later ones summed up.
      model.script = (request) => isCompaction(request) ? echo(request) : script(request);
      const [notice, more] = await nova.ask(dm, "hi");
      assert.match(notice.content, expected);
      assert.equal(more, undefined);
      // A usage limit parks the model for this long.
      if (cause === "a usage limit") nova.clock.advance(6 * 3_600_000);
    });
  }
  model.script = echo;

  await test.step("the next request works", async () => {
    assert.equal(await nova.reply("again"), "Re: again");
  });

  await test.step("another conversation has kept its thread", async () => {
    await nova.ask(general, `${mention} still?`);
    assert.equal(nova.last().body.messages.length, 4);
  });
});

Deno.test("where Nova may not write, the owner hears why in the DM", async () => {
  await using nova = await openNova();
  const { discord, general, dm, owner, bot, mention } = nova;
  const request = general.overwrite(bot, { deny: ["SendMessages"] }).post(owner, `${mention} hi`);
  const { content } = await discord.until(() => said(dm)[0]);
  assert.ok(content.includes(request.url));
  assert.match(content, /lacks the permission Send Messages/);
});

Deno.test("citation marks, rules and NO_REPLY are left out of an answer", async () => {
  await using nova = await openNova({ script: () => "Sunny.\ue200cite\ue202turn0\ue201\n\n---\n\nBye! NO_REPLY" });
  assert.equal(await nova.reply("hi"), "Sunny.\nBye!");
});

Deno.test("a huge code block goes as a file", async () => {
  const block = `\`\`\`\n${"line\n".repeat(12_000)}\`\`\``;
  await using nova = await openNova({ script: () => `Here.\n\n${block}\n\nBye!` });
  const answer = await nova.ask(nova.dm, "hi");
  assert.deepEqual(answer.map(({ content, files }) => files[0]?.bytes.length ?? content), [
    "Here.",
    block.length,
    "Bye!",
  ]);
});

Deno.test("typing stops for good when a request ends", async () => {
  using time = new TestTime();
  using clock = time.newClock();
  let typed = 0;
  const bot = { until: () => bot, write: ({ route }) => Promise.resolve(typed += route.endsWith("typing")) };
  for (const emoji of ["✅", "⚠️", undefined]) {
    const progress = new Progress({ bot: { background: bot }, clock, messenger: { status() {} } }, { channelId: "1" });
    typed = 0;
    progress.startTyping();
    time.advance(8000);
    progress.finish(emoji);
    progress.step("late");
    time.advance(60_000);
    assert.equal(await typed, 2);
  }
});

Deno.test("typing that has waited two seconds is dropped, so that it cannot pile up", () => {
  using time = new TestTime();
  using clock = time.newClock();
  const signals = [];
  const bot = { until: (signal) => (signals.push(signal), bot), write: () => new Promise(() => {}) };
  new Progress({ bot: { background: bot }, clock, messenger: { status() {} } }, { channelId: "1" }).startTyping();
  time.advance(8000);
  assert.deepEqual(signals.map(({ aborted }) => aborted), [true, false]);
});

Deno.test("the time that the machine sleeps does not count against an answer's budget", async () => {
  const awake = Promise.withResolvers();
  await using nova = await openNova({ script: () => awake.promise });
  nova.dm.post(nova.owner, "hi");
  await nova.model.until(() => nova.model.requests.length === 1);
  nova.clock.jumpTo(Date.now() + 3_600_000);
  awake.resolve("Good morning.");
  assert.equal((await nova.told(/./)).content, "Good morning.");
});
