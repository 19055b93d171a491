import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { processesWhen } from "../../support/coding.ts";
import { lacks } from "../../support/systems.ts";
import { openWorktrees } from "../../support/worktrees.ts";

// The first run starts a child, and waits.
const SETUP = "test -e env.local && exit; env > env.local; sleep 600 & echo waiting; wait";

Deno.test({
  name: "in the sandbox, a setup has no token, ends with a killed listener, and is redone for the request that waited",
  ignore: lacks("a POSIX shell"),
  async fn() {
    await using nova = await openWorktrees({ isolation: "worktree", copy: [".env"], setup: SETUP }, {
      realProcess: true,
    });
    nova.write(`${nova.root}/.env`, "copied");
    const thread = nova.threadIn(await nova.code("start", { request: "look" }));
    const isSleeping = ({ line }) => /^\s*\d+ sleep 600/.test(line);
    await processesWhen(nova, (all) => all.some(isSleeping));
    await nova.restart();
    await processesWhen(nova, (all) => !all.some(isSleeping));
    await nova.ended(thread, /restart interrupted/);
    thread.post(nova.owner, "go on");
    await nova.ended(thread, /Started\./);
    const read = (name) => readFileSync(`${nova.tree("look")}/${name}`, "utf8");
    assert.deepEqual([nova.prompts(), read(".env")], [["look\n\ngo on"], "copied"]);
    assert.deepEqual([/^NOVA_WORKSPACE_ROOT=/m.test(read("env.local")), read("env.local").includes(nova.bot.token)], [
      true,
      false,
    ]);
    assert.match((await nova.cliInProcess("permissions", "listen")).stdout, /\/sh +the setup of the workspace "app"/);
  },
});
