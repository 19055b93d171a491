import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { openWithStandIn } from "../../support/coding_stand_in.ts";
import { lacks } from "../../support/systems.ts";

Deno.test({
  name: "in the real sandbox, an edit is refused in plan and made unasked in edits",
  // The stand-in is started by a shell script.
  ignore: lacks("a POSIX shell"),
  async fn() {
    const workspaces = [{ id: "app", root: "~/app", mode: "plan", maxMode: "edits" }];
    await using nova = await openWithStandIn({ realProcess: true, coding: { workspaces } });
    const { dm, owner, bot, root } = nova;
    dm.post(owner, "write a.txt");
    await nova.answered(/Not written\./);
    await nova.turnsLeft(0);
    await dm.command(owner, bot, "code mode", { mode: "edits" }).reply;
    dm.post(owner, "write b.txt");
    await nova.answered(/Written\./);
    assert.deepEqual([existsSync(`${root}/a.txt`), existsSync(`${root}/b.txt`)], [false, true]);
  },
});
