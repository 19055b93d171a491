import assert from "node:assert/strict";
import { asksToPing, asksToPost } from "../../nova/api/owner_words.ts";
import { addSchedule } from "../support/clock.ts";
import { calling, echo, openNova, texts } from "../support/nova.ts";
import { decide, idOf, payloadOf, proposalFor, quotesIn } from "../support/proposals.ts";

const posting = (input) => ["nova_post", { channelId: "#general", messages: ["Thanks!"], ...input }];
const isPost = (channel) => ({ method: "POST", path: `/channels/${channel.id}/messages` });

const TEA = { content: "``` \u202etea", runAt: "2099-01-05T09:00" };

async function openWithProposal() {
  const nova = await openNova({ settings: { timeZone: "Europe/Berlin" } });
  const input = { content: TEA.content, when: TEA.runAt, channelId: "#general" };
  return Object.assign(nova, { proposal: await proposalFor(nova, "remind them", ["nova_remind", input]) });
}

Deno.test("a reminder for a channel that is asked for in words", async (test) => {
  await using nova = await openWithProposal();
  const { dm, model, proposal } = nova;

  await test.step("is shown exactly, with buttons", async () => {
    assert.deepEqual([proposal.buttons, await payloadOf(proposal, nova.owner)], [
      ["Approve once", "Decline", "Details"],
      {
        kind: "reminder",
        ...TEA,
        destination: { channelId: nova.general.id, guildId: nova.server.id },
        runAt: "2099-01-05T09:00:00+01:00",
        timeZone: "Europe/Berlin",
      },
    ]);
  });

  await test.step("cannot break out of its code block or reverse the text", async () => {
    const { content } = await proposal.press(nova.owner, "Details").reply;
    assert.deepEqual([content.split("```").length, `${proposal.content}${content}`.includes("\u202e")], [3, false]);
  });

  await test.step("cannot be approved by an MCP client", async () => {
    assert.match((await nova.order("approval", { id: idOf(proposal), decision: "approve" })).error, /Only the owner/);
    assert.match((await nova.order("approve", { id: idOf(proposal) })).error, /no such command/);
  });

  await test.step("is not added until it is approved", async () => {
    assert.deepEqual((await nova.order("reminder")).schedules, []);
  });

  await test.step("is pointed to when the owner writes again without answering", async () => {
    model.script = echo;
    await nova.ask(dm, "is it set?");
    assert.ok((await nova.told(/^Still waiting/)).content.includes(proposal.id));
  });
});

Deno.test("a proposal that is approved three times at once is carried out once", async () => {
  await using nova = await openWithProposal();
  const { dm, owner, proposal } = nova;
  const id = idOf(proposal);
  const presses = [1, 2].map(() => proposal.press(owner, "Approve once").acknowledged);
  dm.post(owner, `nova approve ${idOf(proposal)}`);
  await Promise.all([...presses, nova.told(/^Added/)]);
  assert.match(await nova.reply(`nova decline ${id}`), /no longer waiting: it is done/);
  assert.deepEqual((await nova.order("reminder")).schedules.map(({ content, nextRunAt }) => [content, nextRunAt]), [
    [TEA.content, Date.parse("2099-01-05T08:00Z")],
  ]);
});

Deno.test("a removal that an MCP client has declined cannot be approved afterwards", async () => {
  await using nova = await openNova();
  const id = (await addSchedule(nova, "reminder", TEA)).id.slice(0, 8);
  const removal = await proposalFor(nova, "cancel it", ["nova_list_schedules", {}], ["nova_prepare_removal", { id }]);
  assert.ok(nova.last().toolResults[0].includes(id));
  const approve = `nova approve ${idOf(removal)}`;
  assert.equal((await nova.order("approval", { id: idOf(removal), decision: "decline" })).state, "declined");
  assert.match(await nova.reply(approve), /it is declined/);
  assert.equal((await nova.order("reminder")).schedules.length, 1);
});

Deno.test("a post goes straight out when the owner named the channel and nothing else was read", async () => {
  await using nova = await openNova();
  const read = ["discord_read", { channelId: "#general" }];
  assert.equal(await proposalFor(nova, "thank alice in #general", read, posting()), undefined);
  assert.ok((await nova.told(/^Posted in/)).content.includes(nova.general.messages[0].url));
});

Deno.test("a post pings only a person whom the owner asked to ping", async () => {
  await using nova = await openNova();
  const { general, alice } = nova;
  const thanks = posting({ messages: [`Thanks <@${alice.id}> @everyone`, "Bye"], ping: ["alice"] });
  await proposalFor(nova, "thank alice in #general", thanks);
  await proposalFor(nova, `thank alice in <#${general.id}> and ping her`, thanks);
  assert.deepEqual(general.messages.map(({ pinged }) => [pinged.users.length, pinged.everyone]), [
    [0, false],
    [0, false],
    [1, false],
    [0, false],
  ]);
});

Deno.test("a link that the model made up gets no preview in a post", async () => {
  await using nova = await openNova();
  await proposalFor(nova, "post it in #general", posting({ messages: ["https://example.com/made-up"] }));
  assert.equal(nova.general.messages[0].flags, 4);
});

Deno.test("a post needs approval", async (test) => {
  const settings = { projectRoots: [{ id: "app", root: "~/app" }] };
  await using nova = await openNova({ settings, files: { "~/app/plan.txt": "secret" } });
  const { discord, general, dm, alice, bot } = nova;
  const secret = discord.addServer("Other", { members: [bot, alice] }).addChannel("private-plans").post(
    alice,
    "secret",
  );
  const needsApproval = async (words, ...calls) => {
    const proposal = await proposalFor(nova, words, ...calls, posting({ messages: [words] }));
    assert.deepEqual([quotesIn(proposal), general.messages], [[words], []]);
  };

  await test.step("when the owner did not name the channel", () => needsApproval("thank alice"));

  await test.step("after reading another server", () =>
    needsApproval("1 #general", ["discord_read", { url: secret.url }]));

  await test.step("in a later turn too, even after a restart", async () => {
    await nova.restart();
    await needsApproval("2 #general");
  });

  await test.step("after reading a project's file", async () => {
    await nova.ask(dm, "nova reset");
    await needsApproval("3 #general", ["project_read_file", { projectId: "app", file: "plan.txt" }]);
  });

  await test.step("after reading the DM's history", async () => {
    await nova.ask(dm, "nova reset");
    await needsApproval("4 #general", ["discord_read", { channelId: dm.id }]);
  });

  await test.step("after reading a file that Nova attached before a reset", async () => {
    await proposalFor(nova, "as a file", ["nova_attach_file", { name: "a.txt", text: "secret" }]);
    const { id: messageId } = dm.messages.findLast(({ files }) => files.length > 0);
    await nova.ask(dm, "nova reset");
    await needsApproval("5 #general", ["discord_read_attachment", { channelId: dm.id, messageId }]);
  });

  await test.step("until a reset", async () => {
    await nova.ask(dm, "nova reset");
    assert.equal(await proposalFor(nova, "6 #general", posting()), undefined);
  });
});

Deno.test("a proposal that a later request has carried out is not carried out again", async () => {
  await using nova = await openNova();
  const overtaken = idOf(await proposalFor(nova, "thank them all", posting()));
  assert.equal(await proposalFor(nova, "yes, in #general", posting()), undefined);
  assert.match(await nova.reply(`nova approve ${overtaken}`), /it is done/);
  assert.deepEqual(texts(nova.general), ["Thanks!"]);
});

Deno.test("a post has at most three messages", async () => {
  await using nova = await openNova();
  await proposalFor(nova, "in #general", posting({ messages: ["1", "2", "3", "4"] }));
  assert.deepEqual([/at most 3/.test(nova.last().toolResults[0]), nova.general.messages], [true, []]);
});

Deno.test("in a server the model has no tool to post or to schedule", async () => {
  await using nova = await openNova();
  await nova.ask(nova.general, `${nova.mention} hi`);
  assert.deepEqual(nova.last().tools.filter((name) => /nova_post|prepare|schedules/.test(name)), []);
});

Deno.test("only words that ask for something to be said count as asking for a post", () => {
  const yes = [
    "thank Sam in #art",
    "Can you post it in #art?",
    "read #art and reply there",
    "in #art say hello",
    "yes, in #art",
  ];
  const no = [
    "Catch me up on #art.",
    "what did Sam say in #art?",
    "tell me about #art",
    "sum up the last post in #art",
  ];
  assert.deepEqual([...yes, ...no].filter(asksToPost), yes);
});

Deno.test("only words that ask for a ping allow one", () => {
  const asks = (words) => asksToPing(words, "42", ["sam", "Sam Lee"]);
  const yes = [
    "thank @Sam",
    "thank <@42>",
    "Ping Alex, Sam and Bo",
    "thank Sam and tag her",
    "thank Sam, with a ping",
    "ping Sam but not Alex",
  ];
  const no = [
    "thank Sam",
    "thank Sam, ping Alex",
    "thank @Sam, no pings",
    "don't ping Sam",
    "thank Sam without pinging her",
    "ping Samantha",
    "ping Alex but not Sam",
    "thank Sam for the shipping",
    "thank Sam, avoid pinging her",
    "thank Sam, no real need to tag her",
    "thank Sam, do NOT @Sam",
    "thank Sam for the mention",
    "mention that Sam is away",
    "mention the new logo to Sam",
    "I didn't ping Sam",
  ];
  assert.deepEqual([yes.filter((words) => !asks(words)), no.filter(asks)], [[], []]);
});

Deno.test("a long proposal", async (test) => {
  await using nova = await openNova({ now: "2027-06-01T08:00Z" });
  const { dm, general, owner } = nova;
  const messages = ["a".repeat(1900), "b"];
  const proposal = await proposalFor(nova, "announce it", posting({ messages }));

  await test.step("is attached whole", () => {
    assert.deepEqual(
      new TextDecoder().decode(proposal.files[0].bytes).split(/\s*--- \d of 2 ---\n/).slice(1),
      messages,
    );
  });

  await test.step("outlives a restart", async () => {
    await nova.restart(() => nova.clock.jumpTo("2027-06-01T09:00Z"));
    assert.deepEqual((await payloadOf(proposal, owner)).messages, messages);
    assert.ok((await nova.slash("approvals")).includes(proposal.id));
  });

  await test.step("cannot be approved from another channel", async () => {
    assert.match(
      (await nova.ask(general, `nova approve ${idOf(proposal)}`))[0].content,
      /Nothing with that ID is waiting here/,
    );
  });

  const approve = `nova approve ${idOf(proposal)}`;

  await test.step("is shown again, and not run, if its message was edited", async () => {
    proposal.edit("**Approve this?** Something harmless");
    dm.post(owner, approve);
    await nova.told(/shown it again/);
    assert.equal(texts(general).length, 1);
  });

  await test.step("runs as it was shown", async () => {
    dm.post(owner, approve);
    await nova.told(/^Posted/);
    assert.deepEqual(texts(general).slice(1), messages);
  });
});

Deno.test("a post whose confirmation is lost still goes out whole, and once", async () => {
  await using nova = await openNova();
  const { discord, general } = nova;
  const proposal = await proposalFor(nova, "say one", posting({ messages: ["one", "two"] }));
  discord.fault(isPost(general), { drop: "after" });
  await decide(nova, proposal);
  await nova.told(/Posted in/);
  assert.deepEqual(texts(general), ["one", "two"]);
});

Deno.test("a post whose outcome is uncertain is reported, and cannot be approved again", async () => {
  await using nova = await openNova();
  const { discord, dm, general } = nova;
  const first = await proposalFor(nova, "say one", posting({ messages: ["one", "two"] }));
  discord.fault(isPost(general), { drop: "before" });
  discord.fault(isPost(general), { status: 400 });
  discord.fault({ method: "GET", path: `/channels/${general.id}/messages`, times: Infinity }, { status: 403 });
  const id = idOf(first);
  await decide(nova, first);
  await nova.told(/cannot tell whether this happened[^]*did not confirm it/);
  assert.match((await nova.ask(dm, `nova approve ${id}`))[0].content, /it is uncertain/);
  assert.deepEqual(texts(general), []);
  assert.doesNotMatch((await nova.ask(dm, "nova deliveries"))[0].content, /resolve-delivery/);
});

Deno.test("an approval that a crash cuts off before it is saved can be given with the same button again", async () => {
  await using nova = await openWithProposal();
  const { discord, dm, owner, proposal } = nova;
  const rereading = discord.hold({ method: "GET", path: `/channels/${dm.id}/messages/${proposal.id}`, times: 1 });
  proposal.press(owner, "Approve once");
  await rereading.reached;
  await nova.restart();
  await decide(nova, proposal);
  assert.match(proposal.content, /^\*\*Approved and done/);
});

Deno.test("a post that a crash interrupts is reported, and not repeated when its request is run again", async () => {
  await using nova = await openNova();
  const { discord, dm, general, owner, model } = nova;
  const second = discord.hold({ ...isPost(general), skip: 1 });
  model.script = calling(posting({ messages: ["three", "four"] }));
  dm.post(owner, "say more in #general");
  await second.reached;
  await nova.restart();
  await nova.told(/cannot tell whether this happened[^]*interrupted/);
  await discord.until(() => texts(dm).includes("Done."));
  assert.deepEqual(texts(general), ["three"]);
  assert.match(model.requests.at(-1).toolResults[0], /It is uncertain/);
});
