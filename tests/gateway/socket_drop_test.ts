import assert from "node:assert/strict";
import { SingleUseShard } from "../../gateway/socket/shard.ts";
import { startScene } from "../emulator/scene.ts";
import { withDeadline } from "../support/emulator/waiters.ts";

Deno.test("a session can be resumed after its socket fails with an error", async () => {
  await using scene = await startScene();
  const { gateway } = scene.discord;
  const ready = Promise.withResolvers();
  const shard = new SingleUseShard({
    token: scene.bot.token,
    intents: 0,
    gateway: { url: gateway.url },
    session: null,
    onDispatch: ready.resolve,
    shard: { id: 0, count: 1 },
    onHeartbeat() {},
    onIdentify() {},
  });
  const ended = shard.run();
  const { d: { session_id } } = await withDeadline(ready.promise, "the session to start");
  gateway.drop();
  assert.equal((await withDeadline(ended, "the shard to end")).session?.sessionId, session_id);
});
