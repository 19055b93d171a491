import assert from "node:assert/strict";
import { TRIM_VARIABLE } from "../../../host/sandbox/self.ts";
import { openNovaProcess, texts, turnOf } from "../../support/nova.ts";

Deno.test("in the real process", async (test) => {
  await using nova = await openNovaProcess({ script: () => "Noted.", flags: ["--batch-window-ms", "1500"] });
  const { discord, dm, general, owner, model } = nova;
  await nova.ask(general, `${nova.mention} my dentist is Dr Okafor`);

  await test.step("a request that is edited in the batch window is asked once, with recall for its new words", async () => {
    const typing = discord.hold({ path: /typing$/ });
    const message = dm.post(owner, "who is the plumber?");
    await typing.reached;
    message.edit("who is my dentist?");
    typing.release();
    await discord.until(() => texts(dm).length > 0, "an answer");
    assert.equal(model.requests.length, 2);
    assert.deepEqual(turnOf(nova.last()).recalled.map(({ asked }) => asked), ["my dentist is Dr Okafor"]);
  });

  await test.step({
    name: "the listener can be trimmed, and goes on",
    ignore: Deno.build.os !== "linux",
    async fn() {
      const { listenerPid } = await nova.status();
      assert.ok(Deno.readTextFileSync(`/proc/${listenerPid}/environ`).includes(`${TRIM_VARIABLE}=`));
      Deno.kill(listenerPid, "SIGUSR2");
      await nova.ask(dm, "nova status");
      assert.equal((await nova.status()).listenerPid, listenerPid);
    },
  });
});
