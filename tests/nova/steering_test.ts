import assert from "node:assert/strict";
import { pacingOf, scopeSchema } from "../../host/listener/scope.ts";
import { saysStop } from "../../nova/core/commands/stop_words.ts";
import { openCommunity } from "../support/community.ts";
import { addFeature } from "../support/features.ts";
import { abortOf, echo, never, openNova, texts, turnOf } from "../support/nova.ts";

/** Names each numbered word of the request. */
const naming = (asked) => `Did ${turnOf(asked).request.match(/\bq\d\b/g).join(" ")}`;

/** Posts a request that the model does not finish, and returns once the model has it. Later ones are answered. */
async function begin({ model, owner }, channel, text, { author = owner, script = never } = {}) {
  const count = model.requests.length;
  model.script = script;
  const message = channel.post(author, text);
  const asked = await model.until(() => model.requests[count]);
  model.script = naming;
  return { asked, message };
}

Deno.test("only words that say nothing but stop are read as that", () => {
  const stops = [
    "stop",
    "Stop!",
    "wait, stop",
    "stop it please",
    "STOP STOP",
    "no stop",
    "🛑",
    "cancel that",
    "never mind",
  ];
  const others = ["stop using tables", "don't stop", "stop?", "bus stop", "no", "wait", "cancel my reminder", ""];
  assert.deepEqual([stops.filter((text) => !saysStop(text)), others.filter((text) => saysStop(text))], [[], []]);
});

Deno.test("each limit applies in a server by default, and in the DM only if it is set", () => {
  const pacing = (scope) => Object.values(pacingOf(scopeSchema.parse(scope)));
  assert.deepEqual([{ place: "dms" }, { place: "servers" }, { place: "dms", cooldownMs: 9 }].map(pacing), [
    [0, Infinity],
    [5000, 6],
    [9, Infinity],
  ]);
});

Deno.test("by default eight messages in the DM are answered with no wait", async () => {
  await using nova = await openNova({ flags: ["--servers"] });
  await nova.listenIn("dms", { cooldownMs: undefined });
  for (let count = 0; count < 8; count++) await nova.ask(nova.dm, `q${count}`);
  assert.deepEqual(nova.discord.requests.filter(({ path }) => path.includes("/reactions/")), []);
});

Deno.test("a message during an answer", async (test) => {
  await using nova = await openNova();
  const { dm, general, owner, model, mention, discord } = nova;

  await test.step("steers it, with its files, and both get one answer", async () => {
    const { asked } = await begin(nova, dm, "q1 marmot");
    const files = [{ name: "a.txt", bytes: new TextEncoder().encode("figures") }];
    assert.equal(await nova.reply("q2 quokka", dm, { files }), "Did q1 q2");
    await abortOf(asked);
    assert.equal(turnOf(nova.last()).files[0].text, "figures");
    assert.match(turnOf(nova.last()).note, /^More came while you were answering/);
  });
  await test.step("is logged with the request", async () => {
    assert.match(await nova.reply("nova memory search quokka"), /marmot[^]*quokka[^]*Did q1 q2/);
  });
  await test.step("is answered once after a crash", async () => {
    await begin(nova, dm, "q3");
    await begin(nova, dm, "q4");
    await nova.restart();
    await nova.told(/Did q3/);
    await nova.idle();
    assert.deepEqual(texts(dm).filter((text) => /q[34]/.test(text)), ["Did q3 q4"]);
  });
  await test.step("gets a turn of its own once the model has finished", async () => {
    const sending = discord.hold({ method: "POST", path: `/channels/${dm.id}/messages` });
    dm.post(owner, "q5");
    await sending.reached;
    const late = dm.post(owner, "q6");
    await discord.until(() => late.reactions.has("⏳"));
    sending.release();
    await nova.told(/Did q6/);
    assert.deepEqual(texts(dm).slice(-2), ["Did q5", "Did q6"]);
  });
  await test.step("leaves what was posted, which the model is told of and the log keeps", async () => {
    const script = (asked) =>
      asked.toolResults.length ? never(asked) : ["First, wombats.", { call: "discord_list_servers", input: {} }];
    model.script = script;
    dm.post(owner, "q7");
    await nova.told(/First, wombats/);
    await model.until(() => model.held > 0);
    model.script = naming;
    await nova.reply("q8 numbat");
    assert.match(turnOf(nova.last()).note, /after posting 1 message/);
    assert.match(await nova.reply("nova memory search numbat"), /wombats[^]*Did q7 q8/);
  });
  await test.step("stops it if it says stop, which is chat at any other time", async () => {
    const { asked } = await begin(nova, dm, "q9");
    assert.equal(await nova.reply("Stop!"), "Stopped.");
    await abortOf(asked);
    model.script = echo;
    assert.equal(await nova.reply("stop"), "Re: stop");
  });
  await test.step("steers in a server only if it is for Nova", async () => {
    await begin(nova, general, `${mention} q1`);
    general.post(owner, "q2, alice");
    assert.equal(await nova.reply(`${mention} q3`, general), "Did q1 q3");
  });
});

Deno.test("a stop that was missed in an outage leaves alone what was asked after it", async () => {
  await using nova = await openNova({ script: naming });
  const { dm, owner, discord } = nova;
  await nova.reply("q1");
  let reading;
  await nova.restart(() => {
    dm.post(owner, "nova stop");
    reading = discord.hold({ method: "GET", path: `/channels/${dm.id}/messages` });
  });
  await reading.reached;
  const later = dm.post(owner, "q2");
  await discord.until(() => later.reactions.has("⏳"));
  reading.release();
  await nova.told(/Did q2/);
});

Deno.test("a turn that Nova runs by itself", async (test) => {
  using feature = addFeature();
  await using nova = await openCommunity({ script: never });
  const { general, owner, alice, mention, model } = nova;
  const { turns, owner: onBehalfOf } = feature.context;
  const turn = turns.submit({
    id: "run",
    conversation: "run",
    actor: { kind: "system", onBehalfOf },
    audience: { channelId: general.id, guildId: nova.server.id },
    input: [{ text: "q0" }],
    afterCrash: "rerun",
    output: { end() {} },
  });
  await model.until(() => model.requests[0]);
  model.script = naming;
  const answerTo = async (author, text) => {
    const count = texts(general).length;
    general.post(author, text);
    return await nova.discord.until(() => texts(general)[count], `an answer to ${text}`);
  };

  await test.step("holds up no member in its channel", async () => {
    assert.equal(await answerTo(alice, `${mention} q1`), "Did q1");
  });
  await test.step("is not steered by the owner's correction", async () => {
    assert.match(await answerTo(owner, "nova steer shorter"), /^No answer is under way/);
  });
  await test.step("does not keep the owner from compacting", async () => {
    assert.match(await answerTo(owner, "nova compact"), /nothing to compact/);
  });
  await test.step("outlasts a reset of the owner's conversation", async () => {
    await answerTo(owner, "nova reset");
    assert.deepEqual([turn.isRunning, turns.outcomeOf("run")], [true, "open"]);
  });
});

Deno.test("a member", async (test) => {
  await using nova = await openCommunity({ community: { requestsPerMinute: 2 }, script: () => ({ status: 400 }) });
  const { general, alice, guest, owner, mention, model, clock, discord } = nova;
  const noticeFor = async (person, text) => (await nova.chat(person, text), general.messages.at(-1));
  const retry = async (notice, person) => (await notice.press(person, "Retry request").reply).content;
  const [owners, notice] = [await noticeFor(owner, "q0"), await noticeFor(alice, "q1")];

  await test.step("and nobody else can retry their failed request", async () => {
    for (const [one, person] of [[notice, guest], [notice, owner], [owners, alice]]) {
      assert.match(await retry(one, person), /^Only the person who asked/);
    }
  });
  await test.step("gets a retry with a member's tools, once", async () => {
    const { tools } = nova.last();
    model.script = naming;
    assert.equal(await retry(notice, alice), "Trying again.");
    await discord.until(() => texts(general).includes("Did q1"));
    assert.deepEqual(nova.last().tools, tools);
    assert.match(await retry(notice, alice), /has been used/);
  });
  await test.step("cannot retry past their limit", async () => {
    model.script = () => ({ status: 400 });
    await noticeFor(guest, "q2");
    assert.match(await retry(await noticeFor(guest, "q3"), guest), /too many requests/);
  });
  await test.step("can stop an answer though they are at their limit", async () => {
    clock.advance(61_000);
    await begin(nova, general, `${mention} q4`, { author: alice });
    const { asked } = await begin(nova, general, `${mention} q5`, { author: alice });
    general.post(alice, `${mention} stop`);
    await abortOf(asked);
  });
});

Deno.test("in a shared channel each person steers and stops only their own answer", async () => {
  await using nova = await openCommunity({ community: { chat: "everyone" } });
  const { general, alice, owner, mention, discord } = nova;
  await begin(nova, general, `${mention} q1`, { author: alice });
  await begin(nova, general, `${mention} q2`);
  general.post(owner, `${mention} wait, stop`);
  await discord.until(() => texts(general).includes("Stopped."));
  general.post(alice, `${mention} q3`);
  await discord.until(() => texts(general).includes("Did q1 q3"));
  await nova.idle();

  const { asked } = await begin(nova, general, `${mention} q4`, { author: alice });
  general.post(alice, `${mention} stop`);
  await abortOf(asked);
  await nova.idle();
  assert.deepEqual(texts(general), ["Stopped.", "Did q1 q3"]);
});

Deno.test("Retry", async (test) => {
  await using nova = await openNova({ script: () => ({ status: 400 }) });
  const { dm, general, owner, model, mention, discord } = nova;

  await test.step("works a day and a restart after the failure", async () => {
    const [notice] = await nova.ask(dm, "q1");
    model.script = naming;
    await nova.restart(() => nova.clock.jumpTo(Date.now() + 24 * 3_600_000));
    await notice.press(owner, "Retry request").reply;
    await nova.told(/Did q1/);
  });
  for (const words of ["retry", "Try again pls"]) {
    await test.step(`can be typed after the failure, as "${words}"`, async () => {
      model.script = () => ({ status: 400 });
      await nova.ask(dm, "q3");
      assert.match(await nova.reply(words), /could not answer/);
      model.script = echo;
      assert.match(await nova.reply(words), /Re: q3/);
    });
  }
  await test.step("typed after a good answer goes to the model", async () => {
    assert.equal(await nova.reply("try again"), "Re: try again");
    model.script = naming;
  });
  await test.step("in the DM answers in the channel that had refused the answer", async () => {
    const refusal = discord.fault({ method: "POST", path: `/channels/${general.id}/messages`, times: Infinity }, {
      status: 403,
    });
    general.post(owner, `${mention} q2`);
    const notice = await nova.told(/^About .*could not answer/);
    refusal.clear();
    await notice.press(owner, "Retry request").reply;
    await discord.until(() => texts(general).includes("Did q2"));
  });
});
