import assert from "node:assert/strict";
import { ids, startScene } from "./scene.ts";

Deno.test("a DM is opened once, apart from any group with the same people", async () => {
  await using scene = await startScene();
  const { discord, bot, alice, bob, ok, get, refused } = scene;
  const group = discord.addGroupChannel(bot, alice, bob);
  const dm = await ok("POST", "/users/@me/channels", { recipient_id: alice.id });
  assert.deepEqual([dm.id, dm.type, ids(dm.recipients)], [discord.addDirectChannel(alice, bot).id, 1, [alice.id]]);
  assert.equal((await get(`/channels/${group.id}`)).type, 3);
  await refused(50033, "POST", "/users/@me/channels", { recipient_id: "1" });
  await refused(50007, "POST", "/users/@me/channels", { recipient_id: bot.id });
});

Deno.test("typing needs the right to send", async () => {
  await using scene = await startScene();
  const { bot, general, ok, refused } = scene;
  await ok("POST", `/channels/${general.id}/typing`);
  general.overwrite(bot, { deny: ["SendMessages"] });
  await refused(50013, "POST", `/channels/${general.id}/typing`);
});

Deno.test("a bot takes back only its own reaction", async () => {
  await using scene = await startScene();
  const { bot, alice, general, ok } = scene;
  const message = general.post(alice, "hi", { reactions: { "👀": [bot], "👍": [bot, alice] } });
  for (const emoji of ["👀", "👍", "🎉"]) {
    await ok("DELETE", `/channels/${general.id}/messages/${message.id}/reactions/${emoji}/@me`);
  }
  assert.deepEqual(Array.from(message.reactions, ([emoji, { users }]) => [emoji, ids(users)]), [["👍", [alice.id]]]);
});

Deno.test("listing a thread's members needs the Server Members intent", async () => {
  await using scene = await startScene();
  const { bot, alice, bob, general, get, refused } = scene;
  const path = `/channels/${general.addThread("plans", { owner: alice, members: [bob] }).id}/thread-members`;
  await refused(50001, "GET", path);
  bot.serverMembers = true;
  assert.deepEqual((await get(path)).map(({ user_id }) => user_id), [alice.id, bob.id]);
  assert.deepEqual((await get(`${path}?with_member=true&after=${alice.id}`)).map((m) => m.member.user.id), [bob.id]);
  await refused(50024, "GET", `/channels/${general.id}/thread-members`);
});

Deno.test("a team's application names its owner only in the team", async () => {
  await using scene = await startScene({ bot: { team: true } });
  const { owner, team } = await scene.get("/applications/@me");
  assert.deepEqual([owner.id, team.owner_user_id], [team.id, scene.bot.owner.id]);
});
