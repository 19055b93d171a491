// Modes and rules of coding sessions: what they mean, and what a stand-in agent is asked.
import assert from "node:assert/strict";
import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { answerPermission } from "../../../agents/claude/permissions.ts";
import { parseCommands } from "../../../agents/codex/permissions.ts";
import { plainCommands } from "../../../agents/driver/plain_commands.ts";
import { agentRulesFor, isProtected, maxModeOf, modeOf } from "../../../nova/features/coding/permissions/modes.ts";
import { filesReadBy, prefixToOffer } from "../../../nova/features/coding/permissions/prefixes.ts";
import { backUpIn, restoreIn } from "../../support/backup.ts";
import { openWithStandIn } from "../../support/coding_stand_in.ts";
import { setStage } from "../../support/nova.ts";
import { decide, idOf } from "../../support/proposals.ts";
import { lacks } from "../../support/systems.ts";

/** The stand-in is started by a shell script. */
const test = (name, fn) => Deno.test({ name, fn, ignore: lacks("a POSIX shell") });
const open = (workspace) => openWithStandIn({ coding: { workspaces: [{ id: "app", root: "~/app", ...workspace }] } });
const code = ({ dm, owner, bot }, name, options) => dm.command(owner, bot, `code ${name}`, options).reply;

const isRequest = ({ buttons }) => buttons.includes("Decline");

function requestFor(nova, words) {
  const before = nova.dm.messages.length;
  nova.dm.post(nova.owner, words);
  return nova.discord.until(() => nova.dm.messages.slice(before).find(isRequest));
}

/** "asked", after declining the request, or else the stand-in's answer. */
async function outcomeOf(nova, words, channel = nova.dm, person = nova.owner) {
  const before = channel.messages.length;
  channel.post(person, words);
  const answerIn = ({ content }) => /^(Written|Not written|Ran|Did not run)\b[^]*\n-# .*\d s\b/m.exec(content)?.[1];
  const first = (test) => nova.discord.until(() => channel.messages.slice(before).find(test), `an end to ${words}`);
  const message = await first((one) => isRequest(one) || answerIn(one));
  const wasAsked = isRequest(message);
  if (wasAsked) await decide(nova, message, "Decline");
  await first(answerIn);
  await nova.turnsLeft(0);
  return wasAsked ? "asked" : answerIn(message);
}

Deno.test("a line is plain commands only if a shell would pass every word on as it is", () => {
  assert.deepEqual(plainCommands(`a 'b c'"d \\"e\\"" && f|g; h`), [["a", 'b cd "e"'], ["f"], ["g"], ["h"]]);
  const others = [
    "$(b)",
    "`b`",
    '"$B"',
    "> b",
    "2>&1",
    "<b",
    "& b",
    "\nb",
    "*",
    "~",
    "{b,c}",
    "\\b",
    "'b",
    "#b",
    "&&",
    "=b",
  ];
  for (const rest of others) assert.equal(plainCommands(`a ${rest}`), undefined, rest);
  for (const line of ["", "X=1 a", "(a)", "a ".repeat(6000)]) assert.equal(plainCommands(line), undefined);
});

Deno.test("Codex's command is parsed only under a system shell, and only if Codex's own prefix agrees", () => {
  assert.deepEqual(parseCommands("/bin/zsh -lc 'npm test'", ["npm", "test"]).words, [["npm", "test"]]);
  assert.equal(parseCommands("./bash -c 'npm test'", ["npm", "test"]), undefined);
  assert.equal(parseCommands("/bin/bash -c 'npm test'", ["/bin/bash", "-c", "npm test"]), undefined);
  assert.equal(parseCommands("/bin/bash -c 'npm test'", null), undefined);
});

Deno.test("Windows' spellings of a program get the rule that the program would", () => {
  const offer = (line) => prefixToOffer({ words: [line.split(" ")], suggestedPrefix: [line.split(" ")[0]] })?.join(" ");
  assert.deepEqual(
    ["npx.cmd tsc -b", "NPM.CMD test", "git.exe config a", "pwsh.exe a"].map(offer),
    ["npx.cmd tsc", "NPM.CMD test", undefined, undefined],
  );
});

Deno.test("Windows' spellings of a protected name are protected", () => {
  const paths = [".git.\\config", ".claude \\a", ".mcp.json::$DATA", "C:\\a\\.GIT", "C:\\a\\b.git"];
  assert.deepEqual(paths.map(isProtected), [true, true, true, true, false]);
});

Deno.test("the prefix on offer says what runs, and is never a shell, an interpreter or a wrapper", () => {
  const offer = (line, suggested = line) =>
    prefixToOffer({ words: plainCommands(line), suggestedPrefix: plainCommands(suggested)[0] })?.join(" ");
  const offers = {
    "npm test -- --grep 'a b'": "npm test",
    "git commit -m x": "git commit",
    "gh pr view 12": "gh pr view",
    "make": "make",
    "pytest tests/a.py -x": "pytest tests/a.py -x",
    "python3 -m pytest -x": "python3 -m pytest",
    "node build.js --watch": "node build.js",
    "npx vitest --run": "npx vitest",
    "uv run pytest -x": "uv run pytest",
  };
  for (const [line, prefix] of Object.entries(offers)) assert.equal(offer(line), prefix, line);
  assert.equal(offer("npm run build --watch", "npm run"), "npm run build");
  const never = [
    ...[
      "bash",
      "/bin/sh -c ls",
      "python3.12",
      "python -c pass",
      "node -e 1",
      "deno eval 1",
      "npx -y x",
      "npm run",
      "git",
    ],
    ...["sudo make", "env X=1 make", "timeout 5 make", "rm a", "git -C a log", "git config a b", "docker run x"],
    ...["uv run python", "npm exec bash", "make && make", "make 'a`b'"],
  ];
  for (const line of never) assert.equal(offer(line), undefined, line);
});

Deno.test("a command counts as reading only if no option or script can make it do more", () => {
  const reads = (line) => filesReadBy(plainCommands(line)[0]) !== undefined;
  for (const line of ["cat a", "rg -n x src", "sed -n 1,20p a", "grep -rn x .", "ls -la"]) assert.ok(reads(line), line);
  const others = [
    "sed -i s/a/b/ a",
    "sed -n 'w b' a",
    "rg --pre sh x",
    "rg -z x",
    "grep -f/a x",
    "grep -R x .",
    "grep -rS x .",
    "ls -RL",
    "find . -delete",
    "./cat a",
  ];
  for (const line of others) assert.ok(!reads(line), line);
});

Deno.test("git's and the agents' own files are protected wherever they are named", () => {
  for (const path of [".git/config", "a/.Claude/x", "--out=.mcp.json", "..\\.codex"]) {
    assert.ok(isProtected(path), path);
  }
  for (const path of [".gitignore", ".github/ci.yml", "a.git"]) assert.ok(!isProtected(path), path);
});

Deno.test("a workspace that names no mode keeps its policy and sandbox, and can go no higher", () => {
  for (const [approvalPolicy, mode] of [["untrusted", "ask"], ["on-request", "auto"], ["never", "auto"]]) {
    for (const sandbox of ["read-only", "workspace-write", "danger-full-access"]) {
      const workspace = { approvalPolicy, sandbox, network: false, writableRoots: [] };
      assert.deepEqual([modeOf({}, workspace), maxModeOf(workspace)], [mode, mode]);
      assert.deepEqual(agentRulesFor(mode, { workspace, root: "/a", cwd: "/a" }).workspace, workspace);
    }
  }
});

Deno.test("a lowered maxMode binds a stored session, and a member's session always asks", () => {
  assert.equal(modeOf({ permissionMode: "auto" }, { mode: "ask", maxMode: "edits" }), "edits");
  for (const mode of ["plan", "auto"]) assert.equal(modeOf({ permissionMode: mode, memberId: "1" }, { mode }), "ask");
});

test("a mode above maxMode is refused, with the setting to change", async () => {
  await using nova = await open();
  assert.match((await code(nova, "mode", { mode: "edits" })).content, /no higher than `ask`.*"maxMode": "edits"/);
  assert.deepEqual((await code(nova, "mode")).buttons, ["Plan"]);
});

test("a waiting edit goes ahead when the mode becomes edits", async () => {
  await using nova = await open({ maxMode: "edits" });
  const request = await requestFor(nova, "write a.txt");
  nova.dm.post(nova.owner, "code mode edits");
  await nova.answered(/Written\./);
  await nova.answered(/^\*\*Now allowed\.\*\*/);
  assert.deepEqual([request.buttons, existsSync(`${nova.root}/a.txt`)], [[], true]);
});

test("choosing ask forgets what was allowed for the session", async () => {
  await using nova = await open();
  await decide(nova, await requestFor(nova, "write a.txt"), "For this session");
  await nova.turnsLeft(0);
  await code(nova, "mode", { mode: "ask" });
  assert.match((await requestFor(nova, "write b.txt")).content, /b\.txt/);
});

test("a removed rule does not come back with a backup", async () => {
  await using nova = await open();
  await decide(nova, await requestFor(nova, "please run [npm test]"), "Always allow npm test … here");
  await nova.turnsLeft(0);
  const path = await backUpIn(nova.home);
  await code(nova, "rules", { remove: "npm test" });
  await nova.stop();
  await restoreIn(nova.home, path);
  await nova.start();
  await nova.told(/applied again: 1\./);
  assert.equal(await outcomeOf(nova, "please run [npm test]"), "asked");
});

test("only the latest plan can go ahead", async () => {
  await using nova = await open({ mode: "plan" });
  const plans = () => nova.dm.messages.filter(({ buttons }) => buttons.includes("Go ahead"));
  for (const count of [1, 2]) {
    nova.dm.post(nova.owner, "think");
    await nova.discord.until(() => plans().length === count);
    await nova.turnsLeft(0);
  }
  const [old, latest] = plans();
  assert.match((await old.press(nova.owner, "Go ahead").reply).content, /no longer the latest/);
  assert.match((await latest.press(nova.owner, "Go ahead").reply).content, /Going ahead, in `ask`/);
});

test("a plan loses both buttons when either is pressed, and keeps its text", async () => {
  await using nova = await open({ mode: "plan" });
  for (const label of ["Change", "Go ahead"]) {
    nova.dm.post(nova.owner, "think");
    const plan = await nova.discord.until(() => nova.dm.messages.find(({ buttons }) => buttons.includes(label)));
    await nova.turnsLeft(0);
    const { content } = plan;
    await plan.press(nova.owner, label).reply;
    assert.deepEqual([plan.buttons, plan.content], [[], content]);
  }
});

test("a request loses its buttons, however it ends", async () => {
  await using nova = await open();
  const say = (text, extras) => nova.dm.post(nova.owner, text, extras);
  const endings = [
    (request) => say(`nova approve ${idOf(request)}`),
    (request) => say(`nova decline ${idOf(request)}`),
    (request) => say("yes", { replyTo: request }),
    () => say("code stop"),
    () => nova.clock.advance(31 * 60_000),
    () => nova.restart(),
  ];
  for (const end of endings) {
    const request = await requestFor(nova, "write a.txt");
    await end(request);
    await nova.discord.until(() => request.buttons.length === 0, `the buttons to go after ${end}`);
    await nova.turnsLeft(0);
  }
  assert.equal(nova.dm.messages.filter(({ content }) => content.includes("Approve this?")).length, 0);
});

test("a request whose post was unconfirmed at a crash loses its buttons", async () => {
  await using nova = await open();
  const { discord, dm } = nova;
  const isPost = { method: "POST", when: ({ body }) => body?.content?.includes("Approve this?"), times: Infinity };
  discord.gateway.withhold((name, { author }) => name === "MESSAGE_CREATE" && author.bot);
  discord.fault(isPost, { drop: "after" });
  dm.post(nova.owner, "write a.txt");
  const request = await discord.until(() => dm.messages.find(isRequest));
  await nova.restart();
  await discord.until(() => request.buttons.length === 0, "the buttons to go");
  assert.deepEqual((await nova.status()).details.common.uncertainDeliveries, []);
});

test("edits reads the workspace unasked, but not through a link that leaves it", async () => {
  await using nova = await open({ mode: "edits" });
  mkdirSync(`${nova.home.path}/private`);
  symlinkSync("../private", `${nova.root}/link`);
  const outcomes = { "README.md": "Ran", "../codex": "asked", "link/key": "asked", "link/../codex": "asked" };
  for (const [path, outcome] of Object.entries(outcomes)) {
    assert.equal(await outcomeOf(nova, `please run [cat ${path}]`), outcome, path);
  }
});

test("a workspace whose policy is never lets no lower mode ask its way out of the sandbox", async () => {
  await using nova = await open({ approvalPolicy: "never", sandbox: "read-only" });
  for (const mode of ["ask", "edits"]) {
    assert.match((await code(nova, "mode", { mode })).content, /`never`, so I decline/);
    assert.equal(await outcomeOf(nova, "write a.txt"), "Not written");
    assert.equal(await outcomeOf(nova, "please run [npm test]"), "Did not run");
  }
});

test("Codex gets more permissions for one turn only, so that Nova can take them back", async () => {
  await using nova = await open();
  await decide(nova, await requestFor(nova, "please ask for more"), "For this session");
  assert.match((await nova.answered(/Granted for/)).content, /for the turn/);
});

test("a workspace that starts in edits, and has a rule", async (t) => {
  const key = "correct-horse-battery";
  await using nova = await openWithStandIn({
    flags: ["--dms", "--servers"],
    env: { KEY: key },
    coding: { workspaces: [{ id: "app", root: "~/app", mode: "edits", maxMode: "auto" }] },
    settings: ({ server }) => ({
      community: { [server.id]: { chat: "everyone", memberRoles: [server.id], workspaces: ["app"], keyEnv: "KEY" } },
    }),
  });
  const { discord, server, general, bot, alice, owner } = nova;
  const say = async (channel, person, name, options) =>
    (await channel.command(person, bot, name, options).reply).content;
  const free = { "write a.txt": "Written", "please run [cat README.md]": "Ran", "please run [npm test x]": "Ran" };
  await decide(nova, await requestFor(nova, "please run [npm test]"), "Always allow npm test … here");
  await nova.answered(/Ran npm test[^]*\d s$/);
  await nova.turnsLeft(0);

  await t.step("spares its owner the requests", async () => {
    for (const [words, outcome] of Object.entries(free)) assert.equal(await outcomeOf(nova, words), outcome, words);
  });

  await t.step("spares an elevated member none, and lets nobody change that", async () => {
    await discord.until(() => server.commandsOf(bot).length > 0);
    await say(general, alice, "elevate start", { key });
    await say(general, alice, "code start", { request: "hello" });
    const [thread] = general.threads;
    await nova.answered(/Started\./, thread);
    await nova.turnsLeft(0);
    for (const words of Object.keys(free)) assert.equal(await outcomeOf(nova, words, thread, alice), "asked", words);
    for (const name of ["code mode", "code rules"]) assert.match(await say(thread, alice, name), /owner/);
    assert.match(await say(thread, owner, "code mode", { mode: "edits" }), /always asks/);
  });

  await t.step("gives a fork the mode of its original", async () => {
    await code(nova, "mode", { mode: "auto" });
    assert.match(await nova.reply(`code fork channel:${general.id}`), /^Forked/);
    assert.match(await say(general.threads[1], owner, "code mode"), /^Mode: `auto`/);
  });

  await t.step("holds both to a lowered maxMode after a reload", async () => {
    await nova.turnsLeft(0);
    const workspaces = [{ id: "app", root: "~/app", maxMode: "ask" }];
    nova.editSettings({ coding: { workspaces, codex: { command: "~/codex" } } });
    await nova.reload();
    for (const place of [nova.dm, general.threads[1]]) {
      assert.match(await say(place, owner, "code mode"), /^Mode: `ask`/);
    }
    assert.equal(await outcomeOf(nova, "write b.txt"), "asked");
  });
});

Deno.test("modes that contradict other settings are refused, with the way out", async () => {
  const cases = [
    [{ mode: "auto", maxMode: "edits" }, /mode "auto", which is above its maxMode "edits"\. Lower the one/],
    [{ maxMode: "plan" }, /opens app to members, who work in "ask"\. Raise its maxMode/],
  ];
  for (const [modes, message] of cases) {
    await using nova = await setStage({
      files: { "~/app/a.txt": "" },
      settings: ({ server }) => ({
        coding: { workspaces: [{ id: "app", root: "~/app", ...modes }] },
        community: { [server.id]: { workspaces: ["app"] } },
      }),
    });
    const { stdout, stderr } = await nova.cliInProcess("permissions", "listen");
    assert.match(stdout + stderr, message);
  }
});

Deno.test("Claude Code's request gives only the model's description, which does not make it unusual", async () => {
  const leaving = { decision_reason_type: "sandboxOverride" };
  const cases = [
    [{}, "List files", ["List files", false]],
    [leaving, undefined, [undefined, true]],
    [leaving, "List files", ["List files", true]],
    [{ ...leaving, decision_reason: "dangerouslyDisableSandbox" }, undefined, [undefined, true]],
    [{ decision_reason: "This command requires approval" }, undefined, [undefined, true]],
    [{ tool_name: "Write", decision_reason: "Path is outside" }, undefined, [undefined, true]],
  ];
  for (const [fields, description, expected] of cases) {
    const asked = [];
    const user = { requestPermission: ({ reason, isUnusual }) => asked.push([reason, isUnusual]) };
    const request = { tool_name: "Bash", input: { command: "ls", description }, ...fields };
    await answerPermission(request, user, { workspace: {} }, () => "on");
    assert.deepEqual(asked, [expected]);
  }
});
