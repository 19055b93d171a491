import assert from "node:assert/strict";
import { SingleUseShard } from "../../gateway/socket/shard.ts";
import { startScene } from "../emulator/scene.ts";
import { withDeadline } from "../support/emulator/waiters.ts";

/** `ready` resolves once Discord has started or resumed the session. */
function connect({ discord, bot }, session = null) {
  const ready = Promise.withResolvers();
  const attempt = new SingleUseShard({
    token: bot.token,
    intents: 0,
    gateway: { url: discord.gateway.url },
    session,
    onDispatch: ready.resolve,
    shard: { id: 0, count: 1 },
    onHeartbeat() {},
    onIdentify() {},
  });
  return { attempt, ready: ready.promise, ending: withDeadline(attempt.run(), "the shard to end") };
}

Deno.test("a session is resumed after the close codes that leave it standing, and only those", async () => {
  await using scene = await startScene();
  const { gateway } = scene.discord;
  let session = null;
  for (const code of [4000, 4001, 4002, 4005, 4008, 4003, 4007, 4009]) {
    const { ready, ending } = connect(scene, session);
    await withDeadline(ready, "the session to start or resume");
    gateway.close(code);
    ({ session } = await ending);
    assert.equal(session === null, [4003, 4007, 4009].includes(code), `${code}`);
  }
  assert.deepEqual(gateway.resumes.map(({ accepted }) => accepted), Array(5).fill(true));
});

Deno.test("an identify that came too soon is not repeated until Discord would take one", async () => {
  await using scene = await startScene({ limits: {} });
  scene.bot.identifiedAt = [Date.now()];
  await connect(scene).ending;
  const { attempt, ready, ending } = connect(scene);
  assert.equal((await Promise.race([ready, ending])).t, "READY");
  await attempt.destroy();
});
