import assert from "node:assert/strict";
import { openCommunity } from "../support/community.ts";

Deno.test("a server's settings", async (test) => {
  await using nova = await openCommunity({ community: { spamSeconds: 20 } });
  const { admin, moderator, guest, general, roles, use } = nova;
  const set = (setting, value, person = admin) => use(person, "community set", { setting, value });

  await test.step("start from nova.json", async () => {
    assert.match(await use(moderator, "community show"), /`spamSeconds`: 20\n/);
  });

  await test.step("are changed by command, with names for IDs", async () => {
    assert.equal(await set("spam seconds", "30"), "`spamSeconds`: 30");
    assert.equal(await set("logChannel", "#general"), `\`logChannel\`: <#${general.id}>`);
    assert.equal(
      await set("memberUsers", `<@${guest.id}> <@${admin.id}>`),
      `\`memberUsers\`: <@${guest.id}>, <@${admin.id}>`,
    );
    assert.equal(await set("memberUsers", "me"), `\`memberUsers\`: <@${admin.id}>`);
  });

  await test.step("name only a thread that their setter can write in", async () => {
    // Overwrites do not bind someone with Administrator.
    const manager = nova.join("manager", nova.server.addRole("Managers", { permissions: ["ManageGuild"] }));
    const threadIn = (...deny) => nova.server.addChannel("quiet").overwrite(manager, { deny }).addThread("hello").id;
    assert.match(await set("welcomeChannel", threadIn("SendMessagesInThreads"), manager), /cannot write in/);
    assert.match(await set("welcomeChannel", threadIn("SendMessages"), manager), /^`welcomeChannel`/);
  });

  await test.step("refuse a value of the wrong kind", async () => {
    assert.match(await set("spamSeconds", "soon"), /spamSeconds/);
    assert.match(await set("chat", "sometimes"), /everyone/);
  });

  await test.step("keep the daily limit for the owner", async () => {
    assert.match(await set("requestsPerDay", "9999"), /Only Nova's owner/);
    assert.equal(await set("requestsPerDay", "1,000", nova.owner), "`requestsPerDay`: 1000");
  });

  await test.step("give newcomers no role of rank", async () => {
    assert.match(await set("joinRole", roles.admins.name), /not below your own/);

    assert.match(await set("joinRole", roles.moderators.name), /every newcomer a moderator/);
  });

  await test.step("refuse a banned word that would match everything", async () => {
    assert.match(await set("bannedWords", "heck, *"), /must be a word/);
  });

  await test.step("can turn chat off and on again", async () => {
    for (const value of ["off", "everyone"]) await set("chat", value);
    assert.match(await use(admin, "community show"), /`chat`: everyone\n/);
  });

  await test.step("outlast a restart", async () => {
    await nova.restart();
    assert.match(await use(nova.owner, "community show"), /`spamSeconds`: 30 \(changed\)/);
  });

  await test.step("can be put back", async () => {
    assert.equal(await use(nova.owner, "community reset", { setting: "spamSeconds" }), "`spamSeconds`: 20");
  });
});
