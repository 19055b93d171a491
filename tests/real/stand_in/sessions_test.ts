// What needs neither Codex nor Claude Code. A stand-in plays the agent, and tests/real has the real ones.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { changedSince, takeSnapshot } from "../../../nova/features/coding/checkout/changes.ts";
import { openCheckout } from "../../../nova/features/coding/checkout/checkout.ts";
import { closeWorktreeOf } from "../../../nova/features/coding/checkout/worktree_close.ts";
import { commitAll, openWithStandIn } from "../../support/coding_stand_in.ts";
import { openNova, setStage } from "../../support/nova.ts";
import { isPrivate } from "../../support/product.ts";
import { lacks } from "../../support/systems.ts";
import { startT3, T3_PROGRAM } from "../../support/t3.ts";
import { decide } from "../../support/proposals.ts";

/** The stand-ins are started by shell scripts. */
const withShell = (name, fn) => Deno.test({ name, fn, ignore: lacks("a POSIX shell") });

/** Has the agent ask to add made.txt, and gives its question. */
function askToWrite(nova) {
  nova.dm.post(nova.owner, "write made.txt");
  return nova.told(/Approve this\?.*change files[^]*made\.txt\n\+hello/);
}

async function startLongTurn(nova) {
  nova.dm.post(nova.owner, "please wait");
  await nova.answered(/sleep forever/);
}

withShell("a whole coding turn asks the owner, changes the file, answers, and names what changed", async () => {
  await using nova = await openWithStandIn();
  await decide(nova, await askToWrite(nova));
  const answer = await nova.answered(/Written\.$/);
  await nova.answered(/^-# Changed: made.txt · /m);
  await nova.discord.until(() => answer.reactions.has("✅"));
  assert.deepEqual([readFileSync(`${nova.root}/made.txt`, "utf8"), nova.model.requests], ["hello\n", []]);
});

withShell("a change that the owner declines is not made", async () => {
  await using nova = await openWithStandIn();
  await decide(nova, await askToWrite(nova), "Decline");
  await nova.answered(/Not written\.$/);
  assert.ok(!existsSync(`${nova.root}/made.txt`));
});

withShell("a question that is left for half an hour is declined", async () => {
  await using nova = await openWithStandIn({ coding: { timeoutMs: 3_600_000 } });
  await askToWrite(nova);
  nova.clock.advance(30 * 60_000);
  await nova.told(/^Declined, after 30 minutes/);
  await nova.answered(/Not written\.$/);
});

withShell("a coding turn is stopped at its budget", async () => {
  await using nova = await openWithStandIn({ coding: { timeoutMs: 600_000 } });
  await startLongTurn(nova);
  nova.clock.advance(600_000);
  await nova.answered(/did not finish within its 10 minutes/);
});

withShell(
  "a coding turn that a crash interrupts is reported, and its session goes on with the next message",
  async () => {
    await using nova = await openWithStandIn();
    await startLongTurn(nova);
    await nova.restart();
    await nova.answered(/A restart interrupted this turn/);
    nova.dm.post(nova.owner, "go on");
    await nova.answered(/Resumed\.$/);
    assert.equal(nova.dm.messages.filter(({ content }) => /interrupted/.test(content)).length, 1);
  },
);

Deno.test("with no workspaces, coding", async (test) => {
  await using nova = await openNova();

  await test.step("leaves a request about code to the model", async () => {
    assert.equal(await nova.reply("code a parser for me"), "Re: code a parser for me");
  });

  await test.step("has no tool", () => {
    assert.deepEqual(nova.model.requests[0].tools.filter((name) => /handoff|tasks/.test(name)), []);
  });

  await test.step("has no slash command", () => {
    assert.throws(() => nova.dm.command(nova.owner, nova.bot, "code help"));
  });

  await test.step("says how it is turned on", async () => {
    assert.match(await nova.reply("nova tasks"), /`coding.workspaces` is not set/);
  });

  await test.step("has no grant", async () => {
    assert.doesNotMatch((await nova.cliInProcess("permissions", "listen")).stdout, /\bgit\b|\.t3|history/);
  });
});

Deno.test("of two workspaces", async (test) => {
  const workspaces = [{ id: "gone", root: "~/gone" }, { id: "plain", root: "~/plain" }];
  const coding = { workspaces, codex: { command: Deno.execPath() } };
  await using nova = await openNova({ settings: { coding }, files: { "~/plain/a.txt": "" } });
  const code = async (name, options) =>
    (await nova.dm.command(nova.owner, nova.bot, `code ${name}`, options).reply).content;

  await test.step("a missing one is reported at the start", async () => {
    await nova.told(/workspace `gone` is missing/);
  });

  await test.step("one has to be named", async () => {
    assert.match(await code("attach"), /Say which workspace/);
  });

  await test.step("a missing one cannot be attached", async () => {
    assert.match(await code("attach", { workspace: "gone" }), /is missing/);
  });

  await test.step("none can be attached with an agent that is not installed", async () => {
    assert.match(await code("attach", { workspace: "plain", agent: "claude" }), /Claude Code is not installed/);
  });

  await test.step("one without a repository has no tasks", async () => {
    assert.match(await code("task new", { workspace: "plain", name: "x" }), /Tasks need a git repository/);
  });

  await test.step("one without a repository can be attached and detached", async () => {
    assert.match(await code("attach", { workspace: "plain" }), /now go to one session/);
    assert.match((await nova.dm.command(nova.owner, nova.bot, "code detach").reply).content, /Detached/);
  });
});

Deno.test({
  name: "our git runs nothing that is named during a turn, for a task's branch alone, or as a hook in the settings",
  ignore: lacks("a POSIX shell"),
  async fn() {
    const top = Deno.realPathSync(Deno.makeTempDirSync());
    using _ = { [Symbol.dispose]: () => Deno.removeSync(top, { recursive: true }) };
    const [real, environment] = [`${top}/app`, { HOME: top, PATH: Deno.env.get("PATH") }];
    const git = (...args) => execFileSync("git", args, { cwd: real, env: environment });
    Deno.mkdirSync(real);
    writeFileSync(`${real}/a.txt`, "one");
    writeFileSync(`${top}/.gitconfig`, "[user]\nname = Tests\nemail = tests@example.invalid\n");
    for (const args of [["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]]) git(...args);
    const sessions = {
      plan: { git: { command: "git", environment } },
      workspace: () => ({ id: "app", real, copy: [] }),
      all: () => [],
      ownFolder: (...names) => [top, ...names].join("/"),
    };
    const leaving = (mark) => `touch ${top}/${mark}.mark; cat`;
    writeFileSync(`${real}/.git/info/attributes`, "* filter=own\n");

    const checkout = await openCheckout({ folder: "" }, sessions);
    const before = await takeSnapshot(checkout);
    git("config", "filter.own.clean", leaving("turn"));
    writeFileSync(`${real}/a.txt`, "two");
    assert.deepEqual(await changedSince(before, checkout), ["a.txt"]);
    git("config", "--remove-section", "filter.own");

    git("config", "includeIf.onbranch:nova/**.path", "branch");
    for (const key of ["smudge", "clean"]) git("config", "--file=.git/branch", `filter.own.${key}`, leaving(key));
    // An older git ignores these.
    git("config", "hook.own.command", `touch ${top}/hook.mark; true`);
    git("config", "hook.own.event", "reference-transaction");
    const task = { workspaceId: "app", task: "fix", folder: "" };
    const { root } = await openCheckout(task, sessions);
    assert.equal(readFileSync(`${root}/a.txt`, "utf8"), "one");
    Deno.utimeSync(`${root}/a.txt`, 1, 1);
    assert.deepEqual([await closeWorktreeOf(task, sessions), existsSync(root)], [undefined, false]);
    assert.deepEqual(readdirSync(top).filter((name) => name.endsWith(".mark")), []);
  },
});

Deno.test("a task whose workspace has gone can still be closed", async () => {
  const coding = { workspaces: [{ id: "app", root: "~/app" }], codex: { command: Deno.execPath() } };
  await using nova = await openNova({ settings: { coding }, files: { "~/app/a.txt": "" } });
  const root = `${nova.home.path}/app`;
  commitAll(root, nova.home);
  await nova.ask(nova.dm, "code task new tidy");
  Deno.removeSync(root, { recursive: true });
  assert.equal((await nova.ask(nova.dm, "code task close"))[0].content, "Closed `tidy`.");
});

withShell("T3 Code", async (test) => {
  await using nova = await setStage({ settings: { coding: { workspaces: [] } } });
  const { dm, home } = nova;
  using t3 = startT3(home);
  const [program, session] = [`${home.path}/t3`, `${home.settingsFolder}/t3-session.json`];
  writeFileSync(program, T3_PROGRAM, { mode: 0o755 });

  await test.step("is paired, with its session in a private file", async () => {
    assert.match((await nova.cli("t3", "pair", "--command", program)).stdout, /^Paired/);
    assert.ok(isPrivate(session));
  });

  await nova.start();

  await test.step("lists its projects and models", async () => {
    assert.match(
      await nova.slash("tasks", { operation: "catalog" }),
      /`p1` Site in T3 Code\n`codex` in T3 Code: `big`/,
    );
  });

  const start = (more) => {
    const handoff = { projectId: "p1", harness: "codex", model: "big", title: "Site", request: "build it", ...more };
    return nova.slash("handoff", { configuration: JSON.stringify(handoff) });
  };

  await test.step("is given no model that it lacks", async () => {
    assert.match(await start({ model: "small" }), /no such model/);
  });

  await test.step("that speaks another protocol is named as such", async () => {
    t3.protocol = "3";
    assert.match(await start(), /may speak another protocol/);
  });

  await test.step("that does not confirm a launch is reported", async () => {
    Object.assign(t3, { protocol: "2", dropsLaunch: true });
    assert.match(await start(), /did not confirm it/);
  });

  const [{ threadId: id, runtimeMode }] = t3.launches;

  await test.step("is told to ask for approvals", () => {
    assert.equal(runtimeMode, "approval-required");
  });

  await test.step("has its requests answered by the owner alone, after a restart too", async () => {
    await nova.restart();
    t3.change(id, {
      turnItems: [{ type: "command_execution", input: "make" }, { type: "approval_request", requestId: "q1" }],
      runtimeRequests: [{ id: "q1", kind: "command", status: "pending" }],
    });
    const question = await nova.told(/Approve this[^]*: make\n/);
    const [{ requestId }] = (await nova.order("tasks", { id })).approvals;
    assert.match(
      (await nova.order("task-approval", { taskId: id, requestId, decision: "accept" })).error,
      /Only the owner/,
    );
    await decide(nova, question);
    await t3.until(() => t3.commands[0]);
    t3.change(id, {
      turnItems: [{ type: "approval_request", requestId: "q2", prompt: "Deploy?", options: [{ decision: "cancel" }] }],
      runtimeRequests: [{ id: "q2", kind: "command", status: "pending" }],
      runs: [{ id: "r1", ordinal: 1, status: "running" }, { id: "r2", ordinal: 2, status: "queued" }],
    });
    await decide(nova, await nova.told(/Deploy\?/), "Decline");
    await t3.until(() => t3.commands[1]);
  });

  await test.step("gets the decisions, a correction and a stop in its own terms", async () => {
    await nova.slash("tasks", { id, request: "in blue" });
    await nova.slash("tasks", { id, operation: "stop" });
    assert.partialDeepStrictEqual(t3.commands, [
      { type: "runtime-request.respond", requestId: "q1", decision: "accept" },
      { type: "runtime-request.respond", requestId: "q2", decision: "cancel" },
      { text: "in blue", dispatchMode: { type: "steer_active", targetRunId: "r1" } },
      { type: "queued-run.cancel", runId: "r2" },
      { type: "run.interrupt", runId: "r1", holdQueue: true },
    ]);
  });

  await test.step("has its pings answered", () => {
    assert.ok(t3.pongs > 0);
  });

  await test.step("that gives an unreadable answer is reported", async () => {
    t3.change(id, { runtimeRequests: null });
    assert.match(await nova.slash("tasks", { id, operation: "stop" }), /an answer that I cannot read/);
  });

  await test.step("has its result reported once, and its task never launched again", async () => {
    const ended = { runs: [{ id: "r1", ordinal: 1, status: "completed" }], runtimeRequests: [] };
    await nova.restart(() => t3.change(id, { ...ended, turnItems: [{ type: "assistant_message", text: "Built." }] }));
    await nova.discord.until(() => dm.messages.at(-1).content.endsWith("Built."));
    assert.deepEqual([t3.launches.length, dm.messages.length, (await nova.order("tasks", { id })).state], [
      1,
      3,
      "completed",
    ]);
  });

  await test.step("is unpaired, with its session revoked and never logged", async () => {
    await nova.cli("t3", "unpair", "--command", program);
    assert.match(readFileSync(`${home.path}/t3.log`, "utf8"), /^auth session issue .*\nauth session revoke s1 /);
    assert.ok(!existsSync(session) && !nova.log.includes("t3-session-token"));
  });
});

withShell("a stop ends Codex's process, even before Codex has reported a command", async () => {
  await using nova = await openWithStandIn();
  nova.dm.post(nova.owner, "please wait in silence");
  await nova.statusWhen(() => nova.prompts().length > 0, "the agent to be asked");
  nova.dm.post(nova.owner, "code stop");
  const { details } = await nova.turnsLeft(0);
  assert.equal(details.places.dms.coding.processes, 0);
});
