import assert from "node:assert/strict";
import { asksToPing } from "../../nova/api/owner_words.ts";
import { controlClock } from "../support/clock.ts";
import { calling, echo, openNova, texts } from "../support/nova.ts";
import { idOf, proposalFor, shownIn } from "../support/proposals.ts";

const posting = (input) => ["nova_post", { channelId: "#general", messages: ["Thanks!"], ...input }];
const isPost = (channel) => ({ method: "POST", path: `/channels/${channel.id}/messages` });

Deno.test("a reminder asked for in words is only proposed, and a double click adds it once", async () => {
  await using nova = await openNova({ settings: { timeZone: "Europe/Berlin" } });
  const { dm, owner, model } = nova;
  const input = { content: "``` \u202etea", runAt: "2099-01-05T09:00", weekdays: ["mon"] };
  const proposal = await proposalFor(nova, "remind me on Mondays", ["nova_prepare_reminder", input]);
  assert.deepEqual(proposal.buttons, ["Approve once", "Decline"]);
  assert.deepEqual(shownIn(proposal), {
    kind: "reminder",
    ...input,
    runAt: "2099-01-05T09:00:00+01:00",
    timeZone: "Europe/Berlin",
  });
  assert.deepEqual([proposal.content.split("```").length, proposal.content.includes("\u202e")], [3, false]);
  assert.deepEqual((await nova.order("reminder")).schedules, []);
  assert.match((await nova.order("approval", { id: idOf(proposal), decision: "approve" })).error, /Only the owner/);
  assert.match((await nova.order("approve", { id: idOf(proposal) })).error, /no such command/);

  model.script = echo;
  await nova.ask(dm, "is it set?");
  assert.ok((await nova.told(/^Still waiting/)).content.includes(proposal.id));
  const presses = [1, 2].map(() => proposal.press(owner, "Approve once").reply);
  dm.post(owner, `nova approve ${idOf(proposal)}`);
  await Promise.all([...presses, nova.told(/^Added/)]);
  assert.match((await proposal.press(owner, "Decline").reply).content, /no longer waiting: it is done/);
  const [schedule, ...others] = (await nova.order("reminder")).schedules;
  assert.deepEqual([schedule.content, schedule.nextRunAt, others], [
    input.content,
    Date.parse("2099-01-05T08:00Z"),
    [],
  ]);

  const removal = await proposalFor(nova, "cancel it", ["nova_list_schedules", {}], ["nova_prepare_removal", {
    id: schedule.id.slice(0, 8),
  }]);
  assert.ok(model.requests.at(-1).toolResults[0].includes(schedule.id.slice(0, 8)));
  assert.equal((await nova.order("approval", { id: idOf(removal), decision: "decline" })).state, "declined");
  assert.match((await removal.press(owner, "Approve once").reply).content, /it is declined/);
  assert.equal((await nova.order("reminder")).schedules.length, 1);
});

Deno.test("a post goes straight out only when the owner named the channel and nothing else was read", async () => {
  const settings = { projectRoots: [{ id: "app", root: "~/app" }] };
  await using nova = await openNova({ settings, files: { "~/app/plan.txt": "secret" } });
  const { discord, general, dm, owner, alice, bot, model } = nova;
  const elsewhere = discord.addServer("Other", { members: [bot, alice] }).addChannel("private-plans");
  const secret = elsewhere.post(alice, "secret");
  const thanks = posting({
    messages: [`Thanks <@${alice.id}> @everyone`, "https://example.com/made-up"],
    ping: ["alice"],
  });

  assert.equal(
    await proposalFor(nova, "thank alice in #general", ["discord_read", { channelId: "#general" }], thanks),
    undefined,
  );
  assert.ok((await nova.told(/^Posted in/)).content.includes(general.messages[0].url));
  assert.equal(await proposalFor(nova, `thank alice in <#${general.id}> and ping her`, thanks), undefined);
  assert.deepEqual(general.messages.map(({ pinged }) => [pinged.users.length, pinged.everyone]), [
    [0, false],
    [0, false],
    [1, false],
    [0, false],
  ]);
  assert.equal(discord.requests.findLast(({ body }) => body?.content?.includes("made-up")).body.flags, 4);

  const needsApproval = async (words, ...calls) => {
    const proposal = await proposalFor(nova, words, ...calls, posting({ messages: [words] }));
    assert.deepEqual([shownIn(proposal).messages, general.messages.length], [[words], 4]);
  };
  await needsApproval("thank alice");
  await needsApproval("1 #general", ["discord_read", { url: secret.url }]);
  await nova.restart();
  await needsApproval("2 #general");
  await nova.ask(dm, "nova reset");
  await needsApproval("3 #general", ["project_read_file", { projectId: "app", file: "plan.txt" }]);
  await nova.ask(dm, "nova reset");
  await needsApproval("4 #general", ["discord_read", { channelId: dm.id }]);
  await proposalFor(nova, "as a file", ["nova_attach_file", { name: "a.txt", text: "secret" }]);
  const { id: messageId } = dm.messages.findLast(({ files }) => files.length > 0);
  await nova.ask(dm, "nova reset");
  await needsApproval("5 #general", ["discord_read_attachment", { channelId: dm.id, messageId }]);
  await nova.ask(dm, "nova reset");
  const overtaken = await proposalFor(nova, "thank them all", posting());
  assert.equal(await proposalFor(nova, "yes, in #general", posting()), undefined);
  assert.match((await overtaken.press(owner, "Approve once").reply).content, /it is done/);

  await proposalFor(nova, "6 #general", posting({ messages: ["1", "2", "3", "4"] }));
  assert.match(model.requests.at(-1).toolResults[0], /at most 3/);
  model.script = echo;
  await nova.ask(general, `${nova.mention} hi`);
  assert.deepEqual(model.requests.at(-1).tools.filter((name) => /nova_post|prepare|schedules/.test(name)), []);
  assert.equal(general.messages.filter(({ author }) => author !== owner).length, 6);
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

Deno.test("what runs is what was shown: a long proposal is attached, outlives its buttons and a restart, and cannot be edited", async () => {
  using clock = controlClock("2027-06-01T08:00Z");
  await using nova = await openNova({ env: clock.env });
  const { dm, general, owner } = nova;
  const messages = ["a".repeat(1900), "b"];
  const proposal = await proposalFor(nova, "announce it", posting({ messages }));
  assert.deepEqual(JSON.parse(new TextDecoder().decode(proposal.files[0].bytes)).messages, messages);
  await nova.restart(() => clock.set("2027-06-01T09:00Z"));
  assert.ok((await proposal.press(owner, "Approve once").reply).content.includes(`nova approve ${idOf(proposal)}`));
  assert.ok((await nova.slash("approvals")).includes(proposal.id));
  assert.match(
    (await nova.ask(general, `nova approve ${idOf(proposal)}`))[0].content,
    /Nothing with that ID is waiting here/,
  );

  const approve = `nova approve ${idOf(proposal)}`;
  proposal.edit("**Approve this?** Something harmless");
  dm.post(owner, approve);
  await nova.told(/shown it again/);
  assert.equal(texts(general).length, 1);
  dm.post(owner, approve);
  await nova.told(/^Posted/);
  assert.deepEqual(texts(general).slice(1), messages);
});

Deno.test("an uncertain outcome is reported and never retried, after a fault or a kill", async () => {
  await using nova = await openNova();
  const { discord, dm, general, owner, model } = nova;
  const first = await proposalFor(nova, "say one", posting({ messages: ["one", "two"] }));
  discord.fault(isPost(general), { drop: "after" });
  await first.press(owner, "Approve once").reply;
  await nova.told(/cannot tell whether this happened[^]*did not confirm it/);
  assert.match((await nova.ask(dm, `nova approve ${idOf(first)}`))[0].content, /it is uncertain/);

  // It goes straight out, the listener dies in the middle, and the request is run again.
  const second = discord.hold({ ...isPost(general), skip: 1 });
  model.script = calling(posting({ messages: ["three", "four"] }));
  dm.post(owner, "say more in #general");
  await second.reached;
  await nova.restart();
  await nova.told(/cannot tell whether this happened[^]*interrupted/);
  await discord.until(() => texts(dm).filter((text) => text === "Done.").length === 2);
  assert.deepEqual(texts(general), ["one", "three"]);
  assert.match(model.requests.at(-1).toolResults[0], /It is uncertain/);
});
