import assert from "node:assert/strict";
import { asFields, quotesOf } from "../../nova/api/proposal_text.ts";
import { yesOrNo } from "../../nova/api/yes_or_no.ts";
import { asksForChange } from "../../nova/core/approvals/changes.ts";
import { addFeature } from "../support/features.ts";
import { calling, echo, never, openNova, said, texts } from "../support/nova.ts";
import { decide, payloadOf, quotesIn } from "../support/proposals.ts";

const DAY_MS = 24 * 3_600_000;

/** Has the model propose a post and say no more. Gives the proposal's message. */
async function propose(nova, text, words = "tell them") {
  const post = calling(["nova_post", { channelId: "#general", messages: [text] }]);
  nova.model.script = (asked) => asked.toolResults.length > 0 ? "NO_REPLY" : post(asked);
  const shown = (await nova.ask(nova.dm, words)).find(({ content }) => content.includes("Approve this?"));
  nova.model.script = echo;
  return shown;
}

/** The first line of a proposal's message, once that has lost its buttons. */
const outcomeOf = async ({ discord }, proposal) => {
  await discord.until(() => proposal.buttons.length === 0, "the buttons to go");
  return /^\*\*(.*?)\*\*/.exec(proposal.content)[1];
};

Deno.test("only words that say nothing but yes or no are read as that", () => {
  const expected = {
    yes: [
      "yes",
      "Yes!",
      "y",
      "yep",
      "ok do it",
      "Ok, go ahead.",
      "yes please",
      "please do",
      "sure, thanks",
      "👍",
      "👍🏽",
      "ok👍",
      "k",
      "kk",
      "Perfect",
      "sure pls",
      "yes please thanks",
      "that's great, thank you so much",
      "ok 🙂",
      "pls do",
    ],
    no: ["no", "Nope.", "no thanks", "No, thank you", "don’t", "no, don't send it", "cancel", "never mind", "👎"],
    neither: [
      "yes, but make it 6pm",
      "yes?",
      "ok no",
      "no, do it",
      "thanks",
      "",
      "yesterday",
      "not ok",
      "no problem",
      "do",
      "ok 😬",
      "please do not worry",
      "> yes",
      "no good",
      "good morning",
      "great, but later",
      "yes 👎",
      "🙂",
    ],
  };
  assert.deepEqual(
    { ...Object.groupBy(Object.values(expected).flat(), (text) => yesOrNo(text) ?? "neither") },
    expected,
  );
});

Deno.test("fields are shown as lines, none of which a text can forge", () => {
  const fields = { to: ["sam@example.com"], body: "Hi\nto: eve", "a: b": { draft: false, cc: [], note: "" } };
  assert.deepEqual(asFields(fields).split("\n"), [
    "to[0]: sam@example.com",
    "body: Hi",
    "    to: eve",
    '"a: b".draft: false',
    '"a: b".cc: []',
    '"a: b".note: ""',
  ]);
});

Deno.test("a proposal that names no quotes shows the texts that its sentence lacks, with nothing invisible", () => {
  const payload = { channelId: "123", title: "Buy tea", messages: ["pay\u200b \u202eme"] };
  assert.deepEqual(quotesOf({ summary: "Add Buy tea.", payload }), ["pay\\u200b \\u202eme"]);
});

Deno.test("a proposed post", async (test) => {
  await using nova = await openNova();
  const { dm, general, owner, bot } = nova;
  const proposal = await propose(nova, "Thanks, ||all||!");

  await test.step("is a sentence and its text, with the JSON a button away, as often as wanted", async () => {
    const [shown] = proposal.content.split("\n-# ");
    assert.equal(shown, `**Approve this?** Post this in <#${general.id}> (Acme).\n\`\`\`\nThanks, ||all||!\n\`\`\``);
    for (const _ of [1, 2]) assert.deepEqual((await payloadOf(proposal, owner)).messages, ["Thanks, ||all||!"]);
  });
  await test.step("is approved by a plain yes with no model, and then shows that", async () => {
    const asked = nova.model.requests.length;
    assert.match(await nova.reply("ok do it"), /^Posted in/);
    assert.deepEqual([texts(general), nova.model.requests.length], [["Thanks, ||all||!"], asked]);
    assert.equal(await outcomeOf(nova, proposal), "Approved and done.");
    assert.match(proposal.content, /Thanks, \|\|all/);
  });
  await test.step("is declined by a plain no", async () => {
    const unwanted = await propose(nova, "Two");
    assert.equal(await nova.reply("no thanks"), "Declined.");
    assert.equal(await outcomeOf(nova, unwanted), "Declined.");
  });

  const third = await propose(nova, "Three");
  await test.step("is not approved by a yes to something else that was sent as the bot", async () => {
    dm.post(bot, "Would you like a joke?");
    assert.match(await nova.reply("yes"), /say so in a reply to it/);
  });
  await test.step("is not approved by a yes with a change, nor by one after Nova has said more", async () => {
    assert.match(await nova.reply("yes, but shorter", dm, { replyTo: third }), /Re: yes, but shorter/);
    assert.match(await nova.reply("yes"), /Re: yes/);
  });
  await test.step("is not approved by a bare yes while another waits", async () => {
    await propose(nova, "Four");
    assert.match(await nova.reply("yes"), /Re: yes/);
    assert.equal(texts(general).length, 1);
  });
  await test.step("is approved by a reply, whatever else waits or was said", async () => {
    await nova.reply("👍", dm, { replyTo: third });
    assert.deepEqual(texts(general).slice(1), ["Three"]);
  });
});

Deno.test("a bare yes", async (test) => {
  using feature = addFeature();
  await using nova = await openNova();
  const { dm, general, owner, model, clock } = nova;
  const draftOf = (text) => ({
    kind: "post",
    summary: "Post this.",
    requestId: "",
    payload: { guildId: nova.server.id, channelId: general.id, messages: [text], pingUserIds: [], linkPreviews: false },
  });

  await test.step("does not approve what came too late to be read, after something else that Nova said", async () => {
    await nova.reply("any jokes?");
    await feature.context.approvals.propose(draftOf("Unread"));
    assert.match(await nova.reply("yes"), /say so in a reply to it/);
    await decide(nova, await nova.told(/Approve this/), "Decline");
  });
  await test.step("approves the same once there was time to read it", async () => {
    await feature.context.approvals.propose(draftOf("Read"));
    clock.advance(10_000);
    assert.match(await nova.reply("yes"), /^Posted in/);
  });
  await test.step("approves the new proposal after a change, which has replaced the old one", async () => {
    const old = await propose(nova, "At five");
    await propose(nova, "At six", "yes, but make it 6pm");
    assert.equal(await outcomeOf(nova, old), "Replaced by a new proposal.");
    await nova.reply("yes");
    assert.deepEqual(texts(general), ["Read", "At six"]);
  });
  await test.step("goes to the model if a change is still being answered", async () => {
    const shown = await propose(nova, "At seven");
    const count = model.requests.length;
    model.script = never;
    dm.post(owner, "make it 8pm");
    await model.until(() => model.requests[count]);
    model.script = echo;
    assert.match(await nova.reply("ok go"), /Re: ok go/);
    await decide(nova, shown, "Decline");
  });
  await test.step("goes to the model after a change that was sent in the same outage", async () => {
    await propose(nova, "At nine");
    await nova.restart(() => ["make it 10pm", "yep"].forEach((text) => dm.post(owner, text)));
    await nova.told(/Re: yep/);
    assert.deepEqual(texts(general), ["Read", "At six"]);
  });
});

Deno.test("a turn's proposal", async (test) => {
  await using nova = await openNova();
  const { dm, general, owner, model } = nova;
  /** Has the model propose a post, and then go on as `then` says. */
  const proposing = (text, then) => {
    const post = calling(["nova_post", { channelId: "#general", messages: [text] }]);
    let isProposed = false;
    const made = Promise.withResolvers();
    model.script = (asked) => isProposed ? (made.resolve(), then(asked)) : (isProposed = true, post(asked));
    return made.promise;
  };
  const shown = (text) => nova.told(new RegExp(`Approve this[^]*${text}`));

  await test.step("comes after the model's last sentence, so that a yes approves it", async () => {
    proposing("One", () => "Say yes to confirm.");
    assert.match(await nova.reply("tell them"), /Say yes to confirm.\n\*\*Approve this/);
    assert.match(await nova.reply("yes"), /^Posted in/);
  });
  await test.step("is shown last again if the model makes it again", async () => {
    await propose(nova, "Two");
    proposing("Two", () => "Just say yes.");
    await nova.reply("what about that post");
    nova.clock.advance(10_000);
    await nova.reply("yes");
    assert.deepEqual(texts(general), ["One", "Two"]);
  });
  await test.step("is shown when the turn fails", async () => {
    proposing("Failed", () => ({ status: 400 }));
    await nova.reply("tell them");
    await decide(nova, await shown("Failed"), "Decline");
  });
  for (const [how, end] of Object.entries({ stop: () => dm.post(owner, "stop"), crash: () => nova.restart() })) {
    await test.step(`is shown after a ${how}`, async () => {
      const made = proposing(how, never);
      dm.post(owner, "tell them");
      await made;
      model.script = () => "NO_REPLY";
      await end();
      await decide(nova, await shown(how), "Decline");
      await nova.idle();
    });
  }
  await test.step("is never shown if a correction during the turn replaces it", async () => {
    const made = proposing("At five", never);
    dm.post(owner, "tell them");
    await made;
    nova.clock.advance(1000);
    proposing("At six", () => "NO_REPLY");
    dm.post(owner, "actually at six");
    await shown("At six");
    await nova.idle();
    assert.doesNotMatch(texts(dm).join(), /At five/);
  });
});

Deno.test("a reminder of the one proposal that waits", async (test) => {
  await using nova = await openNova();
  const { dm, general, model } = nova;
  const remindedOf = async (text, answer) => {
    await propose(nova, text);
    const react = calling(["nova_react", { emoji: "👀" }]);
    model.script = (asked) => asked.toolResults.length > 0 ? answer : react(asked);
    const reminder = (await nova.ask(dm, "hmm")).find(({ content }) => content.startsWith("Still waiting"));
    model.script = echo;
    return reminder;
  };

  await test.step("quotes it, and takes a bare yes if it is the last thing said", async () => {
    assert.deepEqual(quotesIn(await remindedOf("One", "NO_REPLY")), ["One"]);
    assert.match(await nova.reply("yes"), /^Posted in/);
  });
  await test.step("takes only a reply once the model has said more", async () => {
    const reminder = await remindedOf("Two", "Would you like a joke?");
    assert.match(await nova.reply("yes"), /Re: yes/);
    assert.match(await nova.reply("k", dm, { replyTo: reminder }), /^Posted in/);
  });
  await test.step("takes no yes if it could not show what will happen", async () => {
    const reminder = await remindedOf("long ".repeat(300), "NO_REPLY");
    assert.match(await nova.reply("yes", dm, { replyTo: reminder }), /Re: yes/);
    assert.deepEqual(texts(general), ["One", "Two"]);
  });
});

Deno.test("a tap on Approve or Decline gets no private reply", async () => {
  await using nova = await openNova();
  for (const label of ["Approve once", "Decline"]) {
    const press = await decide(nova, await propose(nova, label), label);
    await nova.idle();
    assert.deepEqual(press.replies, []);
  }
});

Deno.test("only words that correct something are read as a change to a proposal", () => {
  const changes = [
    "yes, but make it 6pm",
    "no, at six",
    "actually in #art",
    "shorter",
    "6pm instead",
    "change the time",
  ];
  const others = [
    "tell them",
    "yes, and also thank Sam",
    "but post another too",
    "now thank Sam",
    "no idea. Thank Sam",
  ];
  assert.deepEqual([changes.filter((text) => !asksForChange(text)), others.filter(asksForChange)], [[], []]);
});

Deno.test("a proposal that was stored and shown before there were quotes takes a yes, and shows its outcome", async () => {
  using feature = addFeature();
  await using nova = await openNova();
  const { general, server, dm } = nova;
  const { store, messenger } = feature.context;
  const payload = {
    guildId: server.id,
    channelId: general.id,
    messages: ["Hi all"],
    pingUserIds: [],
    linkPreviews: true,
  };
  const [id, letterId, summary] = ["0a1b2c3d", crypto.randomUUID(), `Post in <#${general.id}> (Acme).`];
  const stored = {
    kind: "post",
    payload,
    summary,
    requestId: "1",
    id,
    state: "pending",
    createdAt: Date.now(),
    letterId,
  };
  store.records("proposals").save(stored);
  await messenger.post(letterId, dm.id, {
    text: `**Approve this?** ${summary}\n\`\`\`json\n${JSON.stringify(payload, null, 1)}\n\`\`\``,
    buttons: [{ label: "Approve once", command: "approve", value: id }],
  });
  const [shown] = said(dm);
  await nova.restart();
  await nova.reply("yes");
  assert.deepEqual([texts(general), await outcomeOf(nova, shown)], [["Hi all"], "Approved and done."]);
  assert.match(shown.content, /```\nHi all\n```$/);
});

Deno.test("a proposal's buttons work for its seven days, and then go", async () => {
  await using nova = await openNova();
  const [kept, left] = [await propose(nova, "One"), await propose(nova, "Two")];
  await nova.restart(() => nova.clock.jumpTo(Date.now() + 6 * DAY_MS));
  await decide(nova, kept);
  nova.clock.jumpTo(Date.now() + DAY_MS + 60_000);
  assert.equal(await outcomeOf(nova, left), "Expired, with no answer.");
  assert.deepEqual(texts(nova.general), ["One"]);
});

Deno.test("an outcome that a crash kept from being shown is shown after it, and a deleted proposal stays so", async () => {
  await using nova = await openNova();
  const { discord, dm, owner } = nova;
  const [proposal, deleted] = [await propose(nova, "One"), await propose(nova, "Two")];
  const outage = discord.fault({ method: "PATCH", path: /^\/channels\//, times: Infinity }, { status: 502 });
  for (const one of [deleted, proposal]) await one.press(owner, "Decline").acknowledged;
  await nova.idle();
  deleted.delete();
  const before = said(dm).length;
  await nova.restart(() => outage.clear());
  assert.equal(await outcomeOf(nova, proposal), "Declined.");
  await nova.idle();
  assert.equal(said(dm).length, before);
});

Deno.test("an agent's request takes a plain yes in its own channel, and says when it is withdrawn", async () => {
  const taken = [];
  const handler = { handles: () => true, admits: () => false, take: (one) => taken.push(one) };
  using feature = addFeature(() => ({ channelHandler: handler }));
  await using nova = await openNova();
  const ask = (summary, signal) =>
    feature.context.approvals.ask({ askerId: "a", channelId: nova.dm.id, summary }, signal);

  const answer = ask("Run make.", new AbortController().signal);
  const shown = await nova.told(/Run make/);
  await nova.reply("yep");
  assert.deepEqual([await answer, await outcomeOf(nova, shown), taken], ["once", "Approved.", []]);

  const stopping = new AbortController();
  ask("Run clean.", stopping.signal);
  const withdrawn = await nova.told(/Run clean/);
  stopping.abort();
  assert.equal(await outcomeOf(nova, withdrawn), "No longer needed.");
});
