import assert from "node:assert/strict";
import { Bubbles } from "../../nova/core/turns/paragraph_splitter.ts";
import { Decoration } from "../../nova/core/output/progress.ts";
import { png } from "../support/emulator/mod.ts";
import { calling, echo, openNova, said, texts } from "../support/nova.ts";
import { TestTime } from "../support/test_clock.ts";

const NO_PREVIEW = 4;

Deno.test("bubbles are paragraphs, however the text is cut into deltas, and lists and code stay whole", () => {
  const bubbles = ["First.", "Steps:\n\n1. one\n\n2. two\n\n   more", "```js\na();\n\nb();\n```", "Four.\n\nFive."];
  for (const size of [1, 3, 1000]) {
    const cutter = new Bubbles();
    const deltas = bubbles.join("\n\n").match(new RegExp(`[^]{1,${size}}`, "g"));
    assert.deepEqual([...deltas.flatMap((delta) => cutter.add(delta)), ...cutter.end()], bubbles);
  }
});

Deno.test("a finished bubble goes out while the model writes; half a one when the stream breaks, and reasoning never", async () => {
  await using nova = await openNova();
  const { discord, model, dm, alice } = nova;
  model.script = async function* () {
    yield* [{ reasoning: "secret" }, "<thi", "nk>secret\n\n</think>", `Hello <@${alice.id}> @everyone.\n\nHalf a sen`];
    await discord.until(() => said(dm)[0]);
    yield { drop: true };
  };
  await nova.ask(dm, "hi");
  assert.deepEqual(texts(dm), [
    `Hello <@${alice.id}> @everyone.`,
    "Half a sen",
    `That answer is not complete. The model's answer broke off. Say "continue" for the rest.`,
  ]);
  assert.deepEqual(said(dm)[0].pinged, { users: [], roles: [], everyone: false });
});

Deno.test("work shows as one progress message and status reactions, and the answer cites what was found", async () => {
  await using nova = await openNova();
  const { discord, server, model, dm, owner, alice } = nova;
  const decision = server.addChannel("planning").post(alice, "The release is on Tuesday");
  model.script = async ({ toolResults: [result] }) => {
    if (!result) return [{ call: "discord_search_messages", input: { query: "release", channelIds: ["#planning"] } }];
    await discord.until(() => dm.messages[1]?.content === "-# Looked for 'release' in #planning: 1 match");
    const [, channelId, id] = /in (\d+).*\n(\d+)/.exec(JSON.parse(result).transcript);
    return `Tuesday: ${JSON.parse(result).link.replace("{channelId}", channelId).replace("{id}", id)}`;
  };
  const request = dm.post(owner, "when is the release?");
  await discord.until(() => `${[...request.reactions.keys()]}` === "✅");
  assert.deepEqual([texts(dm), dm.messages.length], [[`Tuesday: ${decision.url}`], 3]);
  const { timings } = (await nova.status()).details.common;
  assert.deepEqual(Object.keys(timings).sort(), ["context", "firstSend", "model", "total", "waiting"]);
  assert.match((await nova.cli("status")).stdout, /firstSend: median \d+ ms, 95th percentile \d+ ms/);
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

Deno.test("a turn has a call limit, a repeat is cut short, a large result is a preview with a handle, and images arrive", async () => {
  await using nova = await openNova({
    settings: ({ dm }) => ({ conversations: { [`default:${dm.id}`]: { maxToolCalls: 5, toolTimeoutMs: 1000 } } }),
  });
  const { discord, general, server, alice, model, dm } = nova;
  for (let count = 0; count < 25; count++) general.post(alice, "x".repeat(1900));
  const art = server.addChannel("art").post(alice, "", { files: [{ name: "a.png", bytes: png(8, 8) }] });
  const held = discord.hold({ path: /pins$/ });
  const read = ["discord_read", { channelId: general.id }];
  model.script = (request) => {
    const handle = request.toolResults[0] && JSON.parse(request.toolResults[0]).resultHandle;
    const pins = ["discord_list_pins", { channelId: general.id }];
    return calling(
      read,
      read,
      ["read_tool_result", { handle, offset: 30_000 }],
      ["discord_read", { url: art.url }],
      pins,
      ["discord_list_roles", {}],
    )(request);
  };
  await nova.ask(dm, "go");
  const { toolResults: [large, repeat, rest, , slow, over], images } = model.requests.at(-1);
  assert.ok(large.length <= 32 * 1024 && JSON.parse(large).preview && JSON.parse(rest).text.endsWith("}"));
  assert.match(repeat, /exact call already/);
  assert.match(slow, /longer than 1 s/);
  assert.match(over, /No tool calls are left/);
  assert.equal(images, 1);
  await held.aborted;
});

Deno.test("a model that fails gives the owner one short message with the cause, and the next request works", async () => {
  await using nova = await openNova({
    settings: ({ dm }) => ({ conversations: { [`default:${dm.id}`]: { timeoutMs: 1500 } } }),
  });
  const { model, dm, general, mention } = nova;
  const failing = (status, message) => () => [{ status, body: { error: { message } } }];
  await nova.ask(general, `${mention} remember me`);
  const cases = [
    [failing(429, "quota"), /usage limit/],
    [failing(401, "bad key"), /refused the key/],
    [failing(400, "maximum context length is 8192"), /does not fit in the model's context/],
    [failing(500, "cannot open /srv/models/a.gguf\n    at load()"), /HTTP 500: "cannot open …"/],
    [({ aborted }) => aborted.then(() => ""), /did not finish within 1.5 s/],
    [() => "", /gave no answer/],
    [({ toolResults }) => toolResults[0] ? "" : [{ call: "discord_list_servers", input: {} }], /gave no answer/],
  ];
  for (const [script, expected] of cases) {
    model.script = script;
    const [notice, more] = await nova.ask(dm, "hi");
    assert.match(notice.content, expected);
    assert.equal(more, undefined);
  }
  model.script = echo;
  assert.equal((await nova.ask(dm, "again"))[0].content, "Re: again");
  await nova.ask(general, `${mention} still?`);
  assert.equal(model.requests.at(-1).body.messages.length, 4, "the other conversation kept its thread");
});

Deno.test("where Nova may not write, the owner hears why in the DM", async () => {
  await using nova = await openNova();
  const { discord, general, dm, owner, bot, mention } = nova;
  const request = general.overwrite(bot, { deny: ["SendMessages"] }).post(owner, `${mention} hi`);
  const { content } = await discord.until(() => said(dm)[0]);
  assert.ok(content.includes(request.url));
  assert.match(content, /lacks the permission Send Messages/);
});

Deno.test("what is not for people is left out, and a huge block goes as a file", async () => {
  const block = `\`\`\`\n${"line\n".repeat(12_000)}\`\`\``;
  await using nova = await openNova({
    script: () => `Sunny.\ue200cite\ue202turn0\ue201\n\n---\n\n${block}\n\nBye! NO_REPLY`,
  });
  const answer = await nova.ask(nova.dm, "hi");
  assert.deepEqual(answer.map(({ content, files }) => files[0]?.bytes.length ?? content), [
    "Sunny.",
    block.length,
    "Bye!",
  ]);
});

Deno.test("typing stops when a request ends, and no late step starts it again", async () => {
  using time = new TestTime();
  using clock = time.newClock();
  let typed = 0;
  const bot = { write: ({ route }) => Promise.resolve(typed += route.endsWith("typing")) };
  for (const outcome of ["done", "failed", "cancelled"]) {
    const decoration = new Decoration({ bot, clock, buttons() {}, count() {}, onShown() {} });
    typed = 0;
    decoration.startTyping();
    time.advance(8000);
    decoration.finish(outcome);
    decoration.step("late");
    time.advance(60_000);
    assert.equal(await typed, 2);
  }
});
