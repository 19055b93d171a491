// Steering, the queue, the to-do list, the answer, and Nova's own commands in a coding session.
import assert from "node:assert/strict";
import { poll } from "../../support/emulator/waiters.ts";
import { asksToQueue, withoutQueuePrefix } from "../../../nova/features/coding/running/queue_prefix.ts";
import { notificationOf } from "../../../nova/features/coding/running/report.ts";
import { maySteer } from "../../../nova/features/coding/running/steering.ts";
import { todoText } from "../../../nova/features/coding/running/todos.ts";
import { commitAll, openWithStandIn } from "../../support/coding_stand_in.ts";
import { lacks } from "../../support/systems.ts";

const [WAITING, TAKEN] = ["⏳", "👀"];
const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const LISTEN = "please wait and listen";

/** The stand-in is started by a shell script. */
const test = (name, fn) => Deno.test({ name, fn, ignore: lacks("a POSIX shell") });

const asked = (nova, prompt) => nova.statusWhen(() => nova.prompts().includes(prompt), `the prompt "${prompt}"`);
const shown = ({ dm }, pattern) => dm.messages.filter(({ content }) => pattern.test(content));

async function openWorking(prompt = LISTEN) {
  const nova = await openWithStandIn();
  nova.dm.post(nova.owner, prompt);
  await asked(nova, prompt);
  return nova;
}

async function post(nova, text, emoji, extras) {
  const message = nova.dm.post(nova.owner, text, extras);
  await nova.discord.until(() => message.reactions.has(emoji), `${emoji} on "${text}"`);
  return message;
}

async function laterPrompts(nova) {
  await nova.turnsLeft(0);
  return nova.prompts().slice(1);
}

test("a message during a turn steers it once, and is marked as taken", async () => {
  await using nova = await openWorking();
  const message = await post(nova, "use tabs", TAKEN);
  await post(nova, "that is all", TAKEN);
  assert.deepEqual(await laterPrompts(nova), ["steered: use tabs", "steered: that is all"]);
  assert.deepEqual([...message.reactions.keys()], [TAKEN]);
});

test("nova steer uses the agent's own steering, and cuts no command short", async () => {
  await using nova = await openWorking();
  await nova.slash("steer", { value: "that is all" });
  assert.deepEqual(await laterPrompts(nova), ["steered: that is all"]);
  await nova.answered(/Steered\.$/);
});

test("nova steer breaks off a turn that waits for approval", async () => {
  await using nova = await openWorking(`write a.txt, ${LISTEN}`);
  await nova.answered(/Approve this/);
  await nova.slash("steer", { value: "leave it" });
  assert.deepEqual(await laterPrompts(nova), ["leave it"]);
});

test("a steering message", async (test) => {
  await using nova = await openWorking();

  await test.step("carries its image as a picture", async () => {
    await post(nova, "like this", TAKEN, { files: [{ name: "dot.png", bytes: Uint8Array.fromBase64(PNG) }] });
    assert.match(nova.prompts().at(-1), /^steered: like this\n\n.*dot\.png.* \[picture\]$/);
  });

  await test.step("starts no skill, and keeps a variable's name", async () => {
    await post(nova, "$tidy $HOME", TAKEN);
    assert.equal(nova.prompts().at(-1), "steered: $\u200btidy $HOME");
  });

  for (
    const text of [
      "code run the tests",
      "code run npm test",
      "code file src/a.ts is long",
      "code mode is odd",
      "code pushed",
    ]
  ) {
    await test.step(`may be "${text}"`, async () => {
      await post(nova, text, TAKEN);
      assert.deepEqual(nova.prompts().filter((prompt) => prompt.includes(text)), [`steered: ${text}`]);
    });
  }
});

test("code run", async (test) => {
  await using nova = await openWithStandIn();
  const { dm, owner, bot } = nova;

  await test.step("suggests the agent's commands that match", async () => {
    // Discord waits only a moment for suggestions, so there are none until the agent has started.
    const suggest = () => dm.autocomplete(owner, bot, "code run", { command: "tid" }).choices;
    const choices = await poll(suggest, ({ length }) => length > 0, "suggestions");
    assert.deepEqual(choices.map(({ name, value }) => [name, value]), [["tidy: Tidy up.", "tidy"]]);
  });

  await test.step("runs nothing for a name that was meant as a command", async () => {
    assert.match(await nova.reply("code run reveiw"), /has no command `reveiw`/);
    assert.match(await nova.reply("code run tidu up"), /has no command `tidu`/);
    assert.match(await nova.reply("code run /deploy"), /has no command `deploy`/);
    assert.match((await dm.command(owner, bot, "code run", { command: "npm" }).reply).content, /has no command `npm`/);
    assert.deepEqual(nova.prompts(), []);
  });

  await test.step("with other words is a request, which is answered", async () => {
    dm.post(owner, "code run npm test");
    await nova.answered(/Started\.$/);
    assert.deepEqual(nova.prompts(), ["code run npm test"]);
  });
});

test("a member's message waits for the owner's turn, even in the member's session", async () => {
  const key = "correct-horse-battery";
  await using nova = await openWithStandIn({
    flags: ["--dms", "--servers"],
    env: { KEY: key },
    settings: ({ server }) => ({
      community: { [server.id]: { chat: "everyone", memberRoles: [server.id], workspaces: ["app"], keyEnv: "KEY" } },
    }),
  });
  const { discord, server, general, bot, alice, owner } = nova;
  await discord.until(() => server.commandsOf(bot).length > 0);
  await general.command(alice, bot, "elevate start", { key }).reply;
  await general.command(alice, bot, "code start", { request: "hello" }).reply;
  const [thread] = general.threads;
  await nova.answered(/Started\.$/, thread);
  thread.post(owner, LISTEN);
  await asked(nova, LISTEN);
  const message = thread.post(alice, "use tabs");
  await discord.until(() => message.reactions.has(WAITING));
  thread.post(owner, "that is all");
  await asked(nova, "use tabs");
  assert.deepEqual(nova.prompts().slice(1), [LISTEN, "steered: that is all", "use tabs"]);
});

test("a message that the agent has not taken in when its turn ends runs next", async () => {
  await using nova = await openWorking("please wait and hold");
  nova.dm.post(nova.owner, "use tabs");
  await asked(nova, "held: use tabs");
  await (await nova.answered(/Working…$|sleep/)).press(nova.owner, "Stop").reply;
  assert.deepEqual(await laterPrompts(nova), ["held: use tabs", "use tabs"]);
});

test("code queue offers no edit of a message that the agent has been sent", async () => {
  await using nova = await openWorking("please wait and hold");
  nova.dm.post(nova.owner, "use tabs");
  await asked(nova, "held: use tabs");
  assert.match(await nova.reply("code queue"), /\n-# One that is with the agent cannot be changed: send a new one\.$/);
  await post(nova, "queue: later", WAITING);
  assert.match(await nova.reply("code queue"), /\n-# Edit or delete a message to change it\. One that is with/);
});

test("messages that have steered do not count as waiting", async () => {
  await using nova = await openWorking();
  await post(nova, "use tabs", TAKEN);
  for (let count = 0; count < 20; count++) nova.dm.post(nova.owner, `queue: more ${count}`);
  assert.match(await nova.reply("nova status"), /with 20 waiting/);
});

test("an edit that comes after the agent was sent the message is said to be too late", async () => {
  await using nova = await openWorking();
  (await post(nova, "use tabs", TAKEN)).edit("use spaces");
  await nova.answered(/already been sent that message/);
  assert.deepEqual(nova.prompts(), [LISTEN, "steered: use tabs"]);
});

test("an edit that comes while a steering message's file is saved reaches the agent", async () => {
  await using nova = await openWorking();
  const download = nova.discord.faults.hold({ method: "GET", path: /spec\.txt/ });
  const message = nova.dm.post(nova.owner, "use tabs", { files: [{ name: "spec.txt", bytes: "x" }] });
  await download.reached;
  message.edit("use spaces");
  await nova.reply("code queue");
  download.release();
  await nova.discord.until(() => message.reactions.has(TAKEN));
  assert.deepEqual(nova.prompts().map((prompt) => prompt.split("\n")[0]), [LISTEN, "steered: use spaces"]);
});

test("a turn that nova steer has steered can be retried", async () => {
  await using nova = await openWorking();
  await nova.slash("steer", { value: "use tabs" });
  await post(nova, "and spaces", TAKEN);
  await nova.restart();
  assert.deepEqual((await nova.answered(/A restart interrupted/)).buttons, ["Retry request"]);
});

test("after a crash, a message that had steered is not run again", async () => {
  await using nova = await openWorking();
  await post(nova, "use tabs", TAKEN);
  await nova.restart();
  await nova.answered(/A restart interrupted/);
  assert.deepEqual(await laterPrompts(nova), ["steered: use tabs"]);
});

test("after a crash, a message that was on its way runs, and the agent is warned", async () => {
  await using nova = await openWorking("please wait and hold");
  nova.dm.post(nova.owner, "use tabs");
  await asked(nova, "held: use tabs");
  await nova.restart();
  assert.match((await laterPrompts(nova)).slice(1).join("|"), /^use tabs\n\n[^|]*that same message[^|]*$/);
});

test("the queue", async (test) => {
  await using nova = await openWorking();
  const messages = [];
  for (const text of ["one", "two", "three", "four", "five"]) {
    messages.push(await post(nova, `queue: ${text}`, WAITING));
  }
  const listed = (text) => text.match(/^\d\. .*/gm);

  await test.step("shows an edit and a deletion", async () => {
    messages[0].edit("Queue: uno");
    messages[1].delete();
    assert.deepEqual(listed(await nova.reply("code queue")), ["1. uno", "2. three", "3. four", "4. five"]);
  });

  await test.step("loses the message whose number is removed", async () => {
    assert.deepEqual(listed(await nova.reply("code queue remove 2")), ["1. uno", "2. four", "3. five"]);
  });

  await test.step("refuses a number that it does not have", async () => {
    assert.match(await nova.reply("code queue remove 9"), /a number that `code queue` shows/);
  });

  await test.step("lets a message steer when an edit takes its prefix off, and runs the rest one by one", async () => {
    messages[3].edit("that is all");
    assert.deepEqual(await laterPrompts(nova), ["steered: that is all", "uno", "five"]);
  });
});

test("a message that could not steer goes ahead of the queue", async () => {
  await using nova = await openWorking("please wait");
  for (const text of ["queue: later", "sooner"]) await post(nova, text, WAITING);
  await (await nova.answered(/Working…$|sleep/)).press(nova.owner, "Stop").reply;
  assert.deepEqual(await laterPrompts(nova), ["sooner", "later"]);
});

test("the to-do list is one message, which is true after a crash", async () => {
  await using nova = await openWorking(`make a list, ${LISTEN}`);
  const list = await nova.answered(/0 of 2 done\n▶️ Step 1\n⬜ Step 2/);
  await post(nova, "tick", TAKEN);
  await nova.statusWhen(() => nova.prompts().length === 2);
  await nova.restart();
  await nova.answered(/1 of 2 done when the turn ended\n✅ Step 1\n⬜ Step 2/);
  assert.deepEqual(shown(nova, /To do/).map(({ id }) => id), [list.id]);
});

test("in a server, the answer is a new message that pings, and a crash leaves no preview", async () => {
  await using nova = await openWithStandIn({ flags: ["--dms", "--servers"] });
  const { general, owner, bot, discord } = nova;
  await general.command(owner, bot, "code attach").reply;
  const removal = discord.faults.hold({ method: "DELETE", path: /messages\/\d+$/ });
  general.post(owner, "hello");
  await removal.reached;
  await nova.restart();
  const turnMessages = () => general.messages.filter(({ content }) => /An AI is answering/.test(content));
  await discord.until(() => turnMessages().length === 1, "the preview to go");
  const [{ content, pinged, editedAt }] = turnMessages();
  assert.match(content, /Started\.\n-# <@\d+> · \d+ s$/);
  assert.deepEqual([pinged.users, Boolean(editedAt)], [[owner.id], false]);
});

test("where a coding session is", async (test) => {
  await using nova = await openWorking();

  await test.step("nova status is about it", async () => {
    await post(nova, "queue: later", WAITING);
    assert.match(
      await nova.reply("nova status"),
      /^The coding session is working for \d+ s, with 1 waiting\.\nCodex in/,
    );
  });

  await test.step("the MCP tool's status keeps its fields", async () => {
    const { generating, queued, paused, gateway, coding } = await nova.order("status");
    assert.deepEqual([generating, queued, paused, Boolean(gateway), coding.workspaceId], [true, 1, false, true, "app"]);
  });

  await test.step("nova compact waits for the turn", async () => {
    assert.match(await nova.slash("compact"), /That session is working/);
  });

  await test.step("the MCP tool's stop counts its turns", async () => {
    const { stopped, message } = await nova.order("stop");
    assert.deepEqual([stopped, message], [2, "Stopped the coding session's work."]);
    await nova.turnsLeft(0);
  });

  await test.step("nova reset starts it afresh", async () => {
    assert.match(await nova.slash("reset"), /^The coding session of Codex in app starts afresh/);
    nova.dm.post(nova.owner, "hello");
    assert.doesNotMatch((await nova.answered(/(Started|Resumed)\.$/)).content, /Resumed/);
  });
});

Deno.test("queue: is read after a mention, and on either side of a task's name", () => {
  for (
    const [content, rest] of [
      ["queue: a", "a"],
      [" QUEUE :a", " a"],
      ["<@1> queue:\na", "<@1> a"],
      ["task:x queue: a", "task:x a"],
      ["queue: task:x a", "task:x a"],
      ["queue the job", undefined],
      ["fix the queue: it leaks", undefined],
    ]
  ) assert.equal(asksToQueue(content) ? withoutQueuePrefix(content) : undefined, rest, content);
});

Deno.test("a member steers only a turn that is wholly theirs, and the owner any", () => {
  for (
    const [authorId, running, expected] of [
      ["owner", ["member"], true],
      ["member", ["member"], true],
      ["member", ["owner"], false],
      ["member", ["member", "owner"], false],
      ["member", [undefined], false],
    ]
  ) assert.equal(maySteer({ authorId }, running.map((authorId) => ({ authorId })), "owner"), expected, `${running}`);
});

Deno.test("a long to-do list fits one message, and shows its open items", () => {
  const todos = Array.from({ length: 90 }, (_, index) => ({
    text: `${index} ${"*_".repeat(200)}`,
    status: index < 50 ? "completed" : "pending",
  }));
  const text = todoText(todos, false);
  assert.ok(text.length <= 2000 && /50 of 90 done\n-# 48 earlier[^]*⬜ 50 [^]*-# 30 more$/.test(text), text);
});

Deno.test("an answer's figures are one line, outside any code block", () => {
  const { text } = notificationOf({
    outcome: "completed",
    text: "```js\nopen",
    changed: [..."abcdefg"],
    tookMs: 200_000,
    usage: { inputTokens: 12_000, outputTokens: 400 },
    context: { usedTokens: 50, maxTokens: 200 },
  });
  assert.equal(text, "```js\nopen\n```\n-# Changed: a, b, c, d, e, and 2 more · 3 min · 12K tokens · context 25% full");
});

test("code sessions, typed in a channel whose thread has one, says where to see all", async () => {
  await using nova = await openWithStandIn({ flags: ["--dms", "--servers"] });
  const { general, owner, bot } = nova;
  await general.command(owner, bot, "code start", { request: "hello" }).reply;
  await nova.answered(/Started\.$/, general.threads[0]);
  assert.match(await nova.reply("code sessions", general), /^There are none here\.\n-# To see all.*`\/code sessions`/);
});

test("code status gives what nova status gives, with the mode and the branch", async () => {
  await using nova = await openWithStandIn({ flags: ["--dms", "--servers"] });
  const { general, owner, bot } = nova;
  Deno.writeTextFileSync(`${nova.root}/.git/HEAD`, "ref: refs/heads/trunk\n");
  commitAll(nova.root, nova.home);
  await nova.reply("code mode plan");
  const status = await nova.reply("code status");
  assert.match(status, /^The coding session is ready\.\n.*\nMode `plan`, on the branch `trunk`\.$/);
  assert.deepEqual([await nova.reply("nova status"), nova.prompts()], [status, []]);
  await general.command(owner, bot, "code start", { request: "hello", worktree: "yes" }).reply;
  await nova.answered(/Started\.$/, general.threads[0]);
  assert.match(await nova.reply("code status", general.threads[0]), /on the branch `nova\/hello`/);
});
