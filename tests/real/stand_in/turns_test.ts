// When coding turns run, wait and stop. A stand-in plays the agent.
import assert from "node:assert/strict";
import { matchesAnswer, openWithStandIn } from "../../support/coding_stand_in.ts";
import { lacks } from "../../support/systems.ts";

const EVERYWHERE = ["--dms", "--servers"];
const WAITING = "⏳";

/** The stand-in is started by a shell script. */
const test = (name, fn) => Deno.test({ name, fn, ignore: lacks("a POSIX shell") });

/** Starts a turn that works until it is stopped, and gives its preview. */
async function startLongTurn(nova) {
  nova.dm.post(nova.owner, "please wait");
  const preview = await nova.answered(/Working…$/);
  await nova.statusWhen(() => nova.prompts().includes("please wait"), "the agent to be asked");
  return preview;
}

/** Posts a message, and returns once it is shown as waiting. */
async function postWaiting(nova, text, channel = nova.dm) {
  const message = channel.post(nova.owner, text);
  await nova.discord.until(() => message.reactions.has(WAITING), `"${text}" to be shown as waiting`);
  return message;
}

const pressStop = (nova, preview) => preview.press(nova.owner, "Stop").reply;
const count = ({ dm }, pattern) => dm.messages.filter(({ content }) => matchesAnswer(pattern, content)).length;

async function promptsAtEnd(nova) {
  await nova.turnsLeft(0);
  return nova.prompts();
}

/** Makes these tasks in #general, and has each work until it is stopped. */
async function startTasks(nova, ...names) {
  for (const name of names) await nova.general.command(nova.owner, nova.bot, "code task new", { name }).reply;
  const messages = names.map((name) => nova.general.post(nova.owner, `task:${name} please wait`));
  await nova.statusWhen(() => nova.prompts().length >= 2, "two agents to be asked");
  return messages;
}

test("the messages that wait for a session run as one turn", async () => {
  await using nova = await openWithStandIn();
  const preview = await startLongTurn(nova);
  for (const text of ["second", "third"]) await postWaiting(nova, text);
  await pressStop(nova, preview);
  assert.deepEqual(await promptsAtEnd(nova), ["please wait", "second\n\nthird"]);
});

test("a turn that runs out of time has Retry, and one that was stopped has not", async () => {
  await using nova = await openWithStandIn();
  await pressStop(nova, await startLongTurn(nova));
  const stopped = await nova.answered(/Stopped\.$/);
  await nova.turnsLeft(0);
  nova.dm.post(nova.owner, "please wait again");
  await nova.statusWhen(() => nova.prompts().length > 1, "the agent to be asked");
  nova.clock.advance(24 * 3_600_000);
  assert.deepEqual([stopped.buttons, (await nova.answered(/did not finish/)).buttons], [[], ["Retry request"]]);
});

test("Retry runs again the messages of a turn that a restart cut off", async () => {
  await using nova = await openWithStandIn();
  const message = nova.dm.post(nova.owner, "please wait");
  await nova.statusWhen(() => nova.prompts().length > 0, "the agent to be asked");
  await nova.restart(() => message.edit("go on"));
  await (await nova.answered(/A restart interrupted/)).press(nova.owner, "Retry request").reply;
  await nova.answered(/Resumed\.$/);
  assert.deepEqual(await promptsAtEnd(nova), ["please wait", "go on"]);
});

test("a waiting message loses its reaction when its turn starts", async () => {
  await using nova = await openWithStandIn();
  const preview = await startLongTurn(nova);
  const messages = [await postWaiting(nova, "second"), await postWaiting(nova, "please wait again")];
  await pressStop(nova, preview);
  await nova.discord.until(() => messages.every(({ reactions }) => !reactions.has(WAITING)));
});

test("a waiting message that is deleted is not run", async () => {
  await using nova = await openWithStandIn();
  const preview = await startLongTurn(nova);
  (await postWaiting(nova, "second")).delete();
  await pressStop(nova, preview);
  assert.deepEqual(await promptsAtEnd(nova), ["please wait"]);
});

test("twenty messages can wait for a session, and no more", async () => {
  await using nova = await openWithStandIn();
  const preview = await startLongTurn(nova);
  const texts = Array.from({ length: 20 }, (_, index) => `more ${index}`);
  for (const text of [...texts, "one too many"]) nova.dm.post(nova.owner, text);
  await nova.told(/^20 messages are waiting/);
  await pressStop(nova, preview);
  assert.deepEqual(await promptsAtEnd(nova), ["please wait", texts.join("\n\n")]);
});

test("two of the owner's sessions run at once, and a third starts when one ends", async () => {
  await using nova = await openWithStandIn({ flags: EVERYWHERE });
  const [, , third] = await startTasks(nova, "a", "b", "c");
  const list = async () => (await nova.general.command(nova.owner, nova.bot, "code task list").reply).content;
  await nova.discord.until(() => third.reactions.has(WAITING));
  assert.match(await list(), /`a`: running\n- `b`: running\n- `c` \(active\): queued/);
  nova.general.post(nova.owner, "code stop a");
  await nova.turnsLeft(2);
  assert.match(await list(), /`a`: interrupted\n- `b`: running\n- `c` \(active\): running/);
});

test("chat is answered while the owner's coding lane is full", async () => {
  await using nova = await openWithStandIn({ flags: EVERYWHERE });
  await startTasks(nova, "a", "b");
  assert.match(await nova.reply(`${nova.mention} hello`, nova.server.addChannel("chat")), /^Re: .*hello/);
});

/** A server in which alice and bob are elevated, and each has started a session that works until it is stopped. */
async function openWithMembers() {
  const key = "correct-horse-battery";
  const nova = await openWithStandIn({
    flags: EVERYWHERE,
    env: { KEY: key },
    settings: ({ server }) => ({
      community: { [server.id]: { chat: "everyone", memberRoles: [server.id], workspaces: ["app"], keyEnv: "KEY" } },
    }),
  });
  const { discord, server, general, bot, alice } = nova;
  const bob = discord.addPerson("bob");
  server.join(bob);
  await discord.until(() => server.commandsOf(bot).length > 0);
  for (const member of [alice, bob]) {
    await general.command(member, bot, "elevate start", { key }).reply;
    await general.command(member, bot, "code start", { request: "please wait" }).reply;
  }
  await nova.turnsLeft(2);
  nova.states = async () =>
    (await nova.dm.command(nova.owner, bot, "code sessions").reply).content.match(/\w+$/gm).slice(1);
  return nova;
}

test("members' turns run one at a time", async () => {
  await using nova = await openWithMembers();
  assert.deepEqual(await nova.states(), ["running", "queued"]);
});

test("the owner's turns do not wait for members'", async () => {
  await using nova = await openWithMembers();
  await startTasks(nova, "a");
  nova.dm.post(nova.owner, "hello");
  await nova.answered(/Started\.$/);
});

test("a member who is erased loses their session, and its turn is stopped", async () => {
  await using nova = await openWithMembers();
  await nova.general.command(nova.alice, nova.bot, "forget-me", { confirm: true }).reply;
  await nova.answered(/The elevation has ended, so I stopped\.$/, nova.general.threads[0]);
  assert.deepEqual(await nova.states(), ["running"]);
});

/** A listener that has put off the turn for "first", whose message Discord failed to give. Discord is back. */
async function openAfterOutage() {
  // A heartbeat has such a turn tried again, so none comes unless the test asks for it.
  const nova = await openWithStandIn({ discord: { heartbeatMs: 2 ** 30 } });
  const outage = nova.discord.faults.add({ method: "GET", path: /messages\/\d+$/, times: Infinity }, { status: 503 });
  nova.dm.post(nova.owner, "first");
  await nova.statusWhen(() => /turn failed/.test(nova.log), "the turn to be put off");
  outage.clear();
  return nova;
}

test("a turn whose message cannot be read in an outage waits, and runs when Discord is back", async () => {
  await using nova = await openAfterOutage();
  await nova.turnsLeft(1);
  nova.discord.gateway.askForHeartbeat();
  assert.deepEqual(await promptsAtEnd(nova), ["first"]);
});

test("a new message has a turn that an outage put off tried again, and joins it", async () => {
  await using nova = await openAfterOutage();
  nova.dm.post(nova.owner, "second");
  assert.deepEqual(await promptsAtEnd(nova), ["first\n\nsecond"]);
});

test("a turn that is stopped while an outage has put it off does not come back", async () => {
  await using nova = await openAfterOutage();
  await nova.reply("code stop");
  nova.dm.post(nova.owner, "second");
  await nova.answered(/Started\.$/);
  assert.deepEqual(await promptsAtEnd(nova), ["second"]);
});

test("a message that Nova may no longer read is reported, and not run", async () => {
  await using nova = await openWithStandIn();
  const refusal = { status: 403, body: { code: 50001, message: "Missing Access" } };
  nova.discord.faults.add({ method: "GET", path: /messages\/\d+$/ }, refusal);
  assert.equal(await nova.reply("first"), "I may not read your message again, so it was not run.");
  assert.deepEqual(await promptsAtEnd(nova), []);
});

test("after a crash, a started turn is not run again, and a waiting one joins what was missed", async () => {
  await using nova = await openWithStandIn();
  await startLongTurn(nova);
  await postWaiting(nova, "second");
  await nova.restart(() => nova.dm.post(nova.owner, "missed"));
  assert.deepEqual(await promptsAtEnd(nova), ["please wait", "second\n\nmissed"]);
});

test("a stop that was missed drops the turn that was waiting", async () => {
  await using nova = await openWithStandIn();
  await startLongTurn(nova);
  await postWaiting(nova, "second");
  await nova.restart(() => nova.dm.post(nova.owner, "code stop"));
  assert.deepEqual(await promptsAtEnd(nova), ["please wait"]);
});

test("a crash while an answer is being delivered delivers that answer, once", async () => {
  await using nova = await openWithStandIn();
  const delivery = nova.discord.faults.hold({
    method: "POST",
    when: ({ body }) => /Started\.\n-# \d/.test(body?.content),
  });
  nova.dm.post(nova.owner, "hello");
  await delivery.reached;
  await nova.restart();
  await nova.answered(/Started\.$/);
  await nova.idle();
  assert.deepEqual([count(nova, /Started\.$/), count(nova, /restart/), nova.prompts()], [1, 0, ["hello"]]);
});

test("a turn waits while Nova is not listening in its channel", async () => {
  await using nova = await openWithStandIn({ flags: EVERYWHERE });
  const { general, owner, bot } = nova;
  await general.command(owner, bot, "code attach").reply;
  general.post(owner, "please wait");
  await nova.statusWhen(() => nova.prompts().length === 1, "the agent to be asked");
  await postWaiting(nova, "second", general);
  await nova.stopListeningIn("servers");
  nova.clock.advance(3_600_000);
  await nova.answered(/did not finish/, general);
  await nova.turnsLeft(1);
  assert.match((await nova.dm.command(owner, bot, "code sessions").reply).content, /queued$/);
  await nova.listenIn("servers");
  assert.deepEqual(await promptsAtEnd(nova), ["please wait", "second"]);
});

test("nova stop ends the running turn, and drops the waiting one", async () => {
  await using nova = await openWithStandIn();
  const preview = await startLongTurn(nova);
  const waiting = await postWaiting(nova, "second");
  nova.dm.post(nova.owner, "nova stop");
  await nova.discord.until(() => preview.content.endsWith("Stopped.") && !waiting.reactions.has(WAITING));
  assert.deepEqual(await promptsAtEnd(nova), ["please wait"]);
});

test("nova steer ends a turn that refuses steering, and goes on with the correction", async () => {
  await using nova = await openWithStandIn();
  const preview = await startLongTurn(nova);
  nova.dm.post(nova.owner, "nova steer use tabs");
  await nova.discord.until(() => preview.content.endsWith("Changing course."));
  assert.deepEqual(await promptsAtEnd(nova), ["please wait", "use tabs"]);
});

test("nova stop leaves a handoff running", async () => {
  await using nova = await openWithStandIn();
  const handoff = { projectId: "app", harness: "codex", model: "default", title: "Tidy", request: "please wait" };
  await nova.slash("handoff", { configuration: JSON.stringify(handoff) });
  await nova.answered(/Working…$/);
  assert.equal(await nova.slash("stop"), "There is nothing to stop.");
  assert.equal((await nova.order("tasks")).tasks[0].state, "running");
});

test("a daily session's day is closed before the messages that were waiting, and apart from them", async () => {
  await using nova = await openWithStandIn({ now: "2027-06-01T23:50Z", settings: () => ({ timeZone: "UTC" }) });
  await nova.reply("code detach");
  await nova.reply("code attach daily");
  const preview = await startLongTurn(nova);
  await postWaiting(nova, "second");
  nova.clock.advance(11 * 60_000);
  await nova.turnsLeft(3);
  await pressStop(nova, preview);
  const [, closing, ...later] = await promptsAtEnd(nova);
  assert.deepEqual([/2027-06-01, is over/.test(closing), later], [true, ["second"]]);
});

test("a turn goes on when the agent loses a message part way and writes it again", async () => {
  await using nova = await openWithStandIn();
  nova.dm.post(nova.owner, "break off");
  await nova.answered(/Started\.$/);
});

test("the time that the machine is suspended counts towards a turn's limit", async () => {
  await using nova = await openWithStandIn();
  await startLongTurn(nova);
  nova.clock.jumpTo(Date.now() + 61 * 60_000);
  await nova.answered(/did not finish within its 60 minutes/);
});
