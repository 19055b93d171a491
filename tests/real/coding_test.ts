// What a coding session promises, for each real CLI.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { createAgent, NO_OUTPUT } from "../../agents/mod.ts";
import { UNMETERED } from "../../host/metering.ts";
import { controlClock } from "../support/clock.ts";
import { codingProcesses, HARNESSES, openCoding, processesWhen } from "../support/coding.ts";
import { startModel } from "../support/model/mod.ts";
import { makeHome } from "../support/product.ts";
import { decide } from "../support/proposals.ts";

const MINUTE = 60_000;

for (const name of Object.keys(HARNESSES)) {
  Deno.test(`${name}: a task has a command declined and a change approved, and goes on after a restart`, async () => {
    await using nova = await openCoding(name);
    const { general, owner, alice, bot, run, write } = nova;
    assert.match((await nova.code("task new", { name: "Fix login" }, general)).content, /nova\/fix-login/);
    const tree = nova.worktree("fix-login");
    assert.ok(!existsSync(tree));

    nova.does(
      [{ reasoning: "private thought" }, run("touch declined.txt")],
      write(`${tree}/made.txt`, "hello"),
      "All done.",
    );
    const command = await nova.says(general, "the password is tulip", /Approve this\?.*run this command/);
    assert.match(command.content, /touch declined\.txt/);
    assert.deepEqual([command.buttons, command.pinged.users], [[
      "Approve once",
      "For this session",
      "Always allow touch declined.txt … here",
      "Decline",
    ], [
      owner.id,
    ]]);
    assert.match((await command.press(alice, "Approve once").reply).content, /Only Nova's owner/);
    await decide(nova, command, "Decline");
    const change = await nova.hears(general, /Approve this\?.*change files[^]*made\.txt\n\+hello/);
    await decide(nova, change);
    const answer = await nova.hears(general, /An AI is answering[^]*All done\.$/);
    assert.match(answer.content, /\n-# <@\d+> · Changed: made.txt · \d+ s · \d+ tokens · context \d+% full$/);
    await nova.discord.until(() => answer.reactions.has("✅"));
    assert.ok(!answer.editedAt && answer.at >= change.at && !answer.buttons.includes("Stop"));
    assert.deepEqual([readFileSync(`${tree}/made.txt`, "utf8"), existsSync(`${tree}/declined.txt`)], [
      "hello\n",
      false,
    ]);
    assert.deepEqual([nova.git("status", "--porcelain"), nova.git("branch", "--show-current")], ["", "main"]);
    assert.match((await nova.says(general, "code diff", /The changes of/)).content, /made.txt.* added[^]*\n\+hello/);
    assert.ok(codingProcesses(nova).length > 0 && codingProcesses(nova).every(({ line }) => !line.includes(bot.token)));

    await nova.restart();
    nova.does(nova.runUnconfined("git add -A && git commit -qm Made"), "Committed.");
    await decide(nova, await nova.says(general, "commit that", /Approve this/));
    assert.doesNotMatch((await nova.hears(general, /Committed\.$/)).content, /An AI is/);
    assert.match(nova.sent(), /the password is tulip/);
    assert.equal(nova.git("log", "-1", "--format=%s", "nova/fix-login"), "Made");
    assert.ok(!JSON.stringify(nova.discord.requests).includes("private thought"));
  });

  Deno.test(`${name}: leave lasts for the session, a question has buttons, and silence is a no`, async () => {
    using clock = controlClock("2027-06-01T08:00Z");
    await using nova = await openCoding(name, { env: clock.env });
    const { dm, root, run, write } = nova;
    await nova.code("attach");
    nova.does(write(`${root}/a.txt`, "a"), write(`${root}/b.txt`, "b"), run("touch c.txt"), "Three made.");
    await decide(nova, await nova.says(dm, "make three", /change files/), "For this session");
    await decide(nova, await nova.hears(dm, /Approve this[^]*touch c.txt/), "For this session");
    await nova.hears(dm, /^-# Changed: a.txt, b.txt, c.txt · /m);

    await nova.restart();
    const options = ["Red", "Blue"].map((label) => ({ label, description: `Paint it ${label}` }));
    nova.does(run("touch c.txt"), nova.ask({ question: "Which colour?", header: "Colour", options }), "Painted.");
    const question = await nova.says(dm, "paint", /A question[^]*Which colour\?\n1. Red: Paint it Red/);
    await decide(nova, question, "2. Blue");
    await nova.hears(dm, /Painted\.$/);
    assert.match(nova.model.requests.at(-1).toolResults[1], /Blue/);
    assert.equal(nova.count(dm, /Approved for this session|Approve this/), 2);

    nova.does(write(`${root}/../outside.txt`, "x"), "Gave up.");
    await nova.says(dm, "go outside", /Approve this[^]*outside.txt/);
    clock.jump(nova, Date.now() + 31 * MINUTE);
    await nova.hears(dm, /^Declined, after 30 minutes/);
    await nova.hears(dm, /Gave up\.\n-# 31 min/);
    assert.ok(!existsSync(`${root}/../outside.txt`));

    clock.jump(nova, Date.now() + 11 * MINUTE);
    await nova.codingWhen(({ processes }) => processes === 0);
    assert.deepEqual(codingProcesses(nova), []);
  });

  Deno.test(`${name}: a kill leaves no process, and its turn is not run again while what was waiting is`, async () => {
    await using nova = await openCoding(name);
    const { dm, owner, root, run } = nova;
    await nova.code("attach");
    const startSleeping = async (words) => {
      nova.does(run("echo ran >> runs.txt; tail -f README.md"), "Woke.");
      await decide(nova, await nova.says(dm, words, /Approve this/));
      return await processesWhen(nova, (all) => all.some(({ line }) => /^\s*\d+ tail -f/.test(line)));
    };
    const haveEnded = (old) => processesWhen(nova, (all) => !all.some(({ pid }) => old.some((one) => one.pid === pid)));

    const first = await startSleeping("first");
    const waiting = dm.post(owner, "second");
    await nova.discord.until(() => waiting.reactions.size > 0);
    await nova.restart(() => nova.does("Second done."));
    await haveEnded(first);
    await nova.hears(dm, /A restart interrupted this turn/);
    await nova.hears(dm, /Second done\.$/);

    const second = await startSleeping("third");
    Deno.kill(Math.min(...second.map(({ pid }) => pid)), "SIGKILL");
    await nova.hears(dm, /stopped|ended|exited/);
    await haveEnded(second);

    await startSleeping("fourth");
    await dm.messages.findLast(({ buttons }) => buttons.includes("Stop")).press(owner, "Stop").reply;
    await nova.hears(dm, /^Stopped\.$/);
    await processesWhen(nova, (all) => all.length === 0);
    nova.does("Still here.");
    await nova.says(dm, "fifth", /Still here/);
    assert.match(nova.sent(), /fourth/);
    assert.equal(readFileSync(`${root}/runs.txt`, "utf8"), "ran\n".repeat(3));
  });

  Deno.test(`${name}: a session goes to a terminal and back, and a lost one says so`, async () => {
    await using nova = await openCoding(name);
    const { dm, general, owner, root, home } = nova;
    await nova.code("attach");
    nova.does("Noted.");
    await nova.turn(dm, "remember the tulip", /Noted/);
    const { content } = await nova.code("handback");
    const [, folder, id] = /cd '(.*)' && (?:codex resume|claude --resume) ([\da-f-]{36})/.exec(content);
    assert.deepEqual([folder, codingProcesses(nova)], [root, []]);
    await nova.turn(dm, "more", /with your terminal/);

    const entry = { display: "remember the tulip", timestamp: Date.now(), project: root, sessionId: id };
    const elsewhere = { ...entry, display: "elsewhere", project: home.path, sessionId: crypto.randomUUID() };
    if (name === "claude") {
      Deno.writeTextFileSync(
        `${home.path}/.claude/history.jsonl`,
        [entry, elsewhere].map((one) => `${JSON.stringify(one)}\n`).join(""),
      );
    }
    const offer = await nova.code("resume-local", {}, general);
    assert.match(offer.content, /^1\. .* in app, .*: remember the tulip$/);
    {
      await using _terminal = await nova.openInTerminal(id);
      assert.match((await offer.press(owner, "Resume 1").reply).content, /open in a terminal/);
    }
    assert.match((await offer.press(owner, "Resume 1").reply).content, /now continue that session/);
    nova.does("A flower.");
    await nova.turn(general, "which?", /A flower/);
    assert.match(nova.sent(), /remember the tulip/);

    await nova.restart();
    Deno.removeSync(`${home.path}/${name === "codex" ? ".codex/sessions" : ".claude/projects"}`, { recursive: true });
    const lost = await nova.turn(general, "and now?", /no longer has this session/);
    await lost.press(owner, "Start a new session").reply;
    await nova.turn(general, "hello", /An AI is answering[^]*A flower/);
    assert.doesNotMatch(nova.sent(), /tulip/);
  });
}

for (const name of Object.keys(HARNESSES)) {
  Deno.test(`${name}: a session that began with other instructions gets Nova's, once`, async () => {
    await using model = await startModel(() => "Noted.");
    const agent = HARNESSES[name].agent()(model);
    using home = makeHome(agent);
    const program = { backend: name, command: agent.settings.command, environment: home.env };
    const workspace = { sandbox: "read-only", approvalPolicy: "untrusted", writableRoots: [], network: false };
    const setup = {
      profile: "coding",
      workspace,
      cwd: home.path,
      attachmentsFolder: home.path,
      isProcessAlive: () => false,
    };
    for (const instructions of ["You are in a terminal.", "You are in Discord."]) {
      const coder = await createAgent(program, home.path).open({ ...setup, instructions });
      setup.resumeId = coder.id;
      for (const prompt of ["one", "two"]) {
        await coder.runTurn({ meter: UNMETERED, ...NO_OUTPUT, prompt, signal: new AbortController().signal });
      }
      coder.close();
      await coder.ended;
    }
    assert.equal(model.requests.at(-1).instructions.match(/You are in Discord/g)?.length, 1);
  });
}

// Codex reruns an approved command outside its sandbox only if the sandbox refuses it within a fraction of a second.
// A busy machine is too slow for that, so the test of the effect has the command ask to be let out.
Deno.test("codex: an ordinary command's request says that approval may let it out of the sandbox", async () => {
  await using nova = await openCoding("codex", { workspace: { sandbox: "read-only" } });
  await nova.code("attach");
  nova.does(nova.run("touch .git/made"), "Made.");
  const request = await nova.says(nova.dm, "make it", /Approve this/);
  assert.match(request.content, /run this command, outside its sandbox if need be/);
});

Deno.test("codex: approval lets a command out of the sandbox", async () => {
  await using nova = await openCoding("codex", { workspace: { sandbox: "read-only" } });
  await nova.code("attach");
  nova.does(nova.runUnconfined("touch .git/made"), "Made.");
  const request = await nova.says(nova.dm, "make it", /run this command, outside its sandbox if need be/);
  await decide(nova, request);
  await nova.hears(nova.dm, /Made\.$/);
  assert.ok(existsSync(`${nova.root}/.git/made`));
});

Deno.test("claude: a command that is allowed for the session cannot be taken to another folder", async () => {
  await using nova = await openCoding("claude");
  const { dm, root, run } = nova;
  await nova.code("attach");
  nova.does(run("echo ran >> runs.txt"), run("cd src"), run("echo ran >> runs.txt"), "Ran twice.");
  await decide(nova, await nova.says(dm, "run it", /Approve this/), "For this session");
  await nova.hears(dm, /Ran twice\.$/);
  assert.equal(readFileSync(`${root}/runs.txt`, "utf8"), "ran\nran\n");
  assert.match(nova.sent(), /Each Bash command starts in/);
});

Deno.test("a daily session's day is closed however many messages are waiting for it", async () => {
  using clock = controlClock("2027-06-01T23:50Z");
  await using nova = await openCoding("codex", { env: clock.env, settings: () => ({ timeZone: "UTC" }) });
  const { dm, owner, model } = nova;
  await nova.code("attach", { mode: "daily" });
  const go = Promise.withResolvers();
  model.script = () => go.promise;
  dm.post(owner, "first");
  await model.until(() => model.requests.length === 1);
  for (let count = 0; count < 20; count++) dm.post(owner, `queue: more ${count}`);
  await nova.says(dm, "one too many", /20 messages are waiting/);

  clock.jump(nova, "2027-06-02T00:01Z");
  await nova.codingWhen(({ turns }) => turns !== 21);
  go.resolve("Done.");
  await model.until(() => model.requests.length > 2);
  assert.equal(nova.count(dm, /A restart interrupted/), 0);
  assert.match(model.requests[1].prompt, /2027-06-01, is over/);
});

for (const name of Object.keys(HARNESSES)) {
  Deno.test(`${name}: after a cd, the whole workspace is still writable`, async () => {
    await using nova = await openCoding(name, { workspace: { approvalPolicy: "never" } });
    await nova.code("attach");
    await nova.code("cd", { folder: "src" });
    nova.does(nova.write(`${nova.root}/top.txt`, "x"), "Written.");
    await nova.turn(nova.dm, "write", /Written/);
    assert.ok(existsSync(`${nova.root}/top.txt`));
  });

  Deno.test(`${name}: with full access and no policy, nothing is asked`, async () => {
    await using nova = await openCoding(name, {
      workspace: { approvalPolicy: "never", sandbox: "danger-full-access" },
    });
    await nova.code("attach");
    nova.does(nova.run("git tag made"), "Tagged.");
    await nova.turn(nova.dm, "tag", /Tagged/);
    assert.equal(nova.git("tag"), "made");
  });
}
