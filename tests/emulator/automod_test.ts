import assert from "node:assert/strict";
import { startScene } from "./scene.ts";

const rule = (trigger_type, trigger_metadata, fields) => ({
  ...{ name: "Rule", event_type: 1, trigger_type, trigger_metadata, actions: [{ type: 1 }], enabled: true },
  ...fields,
});
const words = (...keyword_filter) => rule(1, { keyword_filter });
const rulesOf = ({ id }) => `/guilds/${id}/auto-moderation/rules`;

Deno.test("rules need Manage Server, start switched off and have their metadata replaced whole", async () => {
  await using scene = await startScene();
  const { bot, server, ok, get, refused, invalid, grant } = scene;
  const path = rulesOf(server);
  await refused(50013, "GET", path);
  await refused(50013, "POST", path, words("cat"));
  grant("ManageGuild");
  const headers = { "x-audit-log-reason": "setup" };
  const made = await ok("POST", path, { ...words("cat"), enabled: undefined }, { headers });
  assert.deepEqual([made.enabled, made.creator_id, await get(path)], [false, bot.id, [made]]);

  const one = `${path}/${made.id}`;
  assert.deepEqual((await ok("PATCH", one, { enabled: true })).trigger_metadata.keyword_filter, ["cat"]);
  await ok("PATCH", one, { trigger_metadata: { regex_patterns: ["d.g"] } });
  assert.deepEqual((await get(one)).trigger_metadata, { keyword_filter: [], regex_patterns: ["d.g"], allow_list: [] });
  await invalid("PATCH", one, { trigger_type: 5 });
  await ok("DELETE", one);
  assert.equal((await scene.call("DELETE", one)).status, 404);
  const log = server.auditLog.map(({ action }) => action.replace("AutoModerationRule", ""));
  assert.deepEqual([log, server.auditLog[0].reason], [["Create", "Update", "Update", "Delete"], "setup"]);
});

Deno.test("a rule that breaks a limit is refused, and other people's rules count", async () => {
  await using scene = await startScene();
  const { server, general, ok, refused, invalid, grant } = scene;
  const path = rulesOf(server);
  grant("ManageGuild");
  const timeOut = { actions: [{ type: 3, metadata: { duration_seconds: 60 } }] };
  await refused(50013, "POST", path, rule(1, {}, timeOut));
  grant("ManageGuild", "ModerateMembers");
  const broken = [
    words("x".repeat(61)),
    words(...Array.from({ length: 1001 }, (_, n) => `w${n}`)),
    ...["(?=a)", "(?<!a)b", "(a)\\1", "("].map((pattern) => rule(1, { regex_patterns: [pattern] })),
    rule(5, { mention_total_limit: 51 }),
    rule(3, {}, timeOut),
    rule(1, {}, { event_type: 2 }),
    rule(1, {}, { actions: [{ type: 1, metadata: { custom_message: "x".repeat(151) } }] }),
    rule(1, {}, { actions: [{ type: 2, metadata: { channel_id: "1" } }] }),
    rule(1, {}, { exempt_roles: ["1"] }),
  ];
  for (const form of broken) await invalid("POST", path, form);

  server.addAutomodRule({ name: "The owner's", trigger_type: 5 });
  for (let n = 0; n < 6; n++) await ok("POST", path, rule(1, {}, timeOut));
  await ok("POST", path, rule(3, {}, { actions: [{ type: 2, metadata: { channel_id: general.id } }] }));
  await ok("POST", path, rule(4, { presets: [1] }));
  await ok("POST", path, rule(6, {}, { event_type: 2, actions: [{ type: 4 }] }));
  for (const type of [1, 3, 4, 5]) {
    const { _errors: [{ code }] } = await invalid("POST", path, rule(type, {}));
    assert.equal(code, "AUTO_MODERATION_MAX_RULES_OF_TYPE_EXCEEDED");
  }
  await ok("GET", path);
});

Deno.test("keywords match by word, wildcard and pattern, less those that are allowed", async () => {
  await using scene = await startScene();
  const { bob, server, general } = scene;
  const cases = [
    [{ keyword_filter: ["cat", "c++"] }, ["a CAT here", "c++"], ["cats", "bobcat"]],
    [{ keyword_filter: ["cat*"] }, ["catch"], ["bobcat"]],
    [{ keyword_filter: ["*the mat"] }, ["breathe mat"], ["the matrix"]],
    [{ keyword_filter: ["*cat*"], allow_list: ["location"] }, ["educate", "location cat"], ["my location"]],
    [{ regex_patterns: ["(?i)discord\\.gg\\/[\\w\\-]+"] }, ["at Discord.GG/a-b"], ["discord.com"]],
    [{ regex_patterns: ["(?-i)\\A(?P<shout>\\p{Lu}+)\\!\\z"] }, ["HEY!"], ["hey!", "oh HEY!"]],
  ];
  for (const [metadata, blocked, passed] of cases) {
    server.automodRules.length = 0;
    const made = server.addAutomodRule(rule(1, metadata));
    const texts = [...blocked, ...passed];
    assert.deepEqual(texts.filter((text) => server.automodVerdict(bob, general, text) === made), blocked);
  }
});

Deno.test("mentions count once each, and staff, bots and exempt roles and channels pass", async () => {
  await using scene = await startScene();
  const { bot, alice, bob, server, general } = scene;
  const [trusted, free] = [server.addRole("trusted"), server.addChannel("free")];
  const exempt = { exempt_roles: [trusted.id], exempt_channels: [free.id] };
  const made = server.addAutomodRule(rule(5, { mention_total_limit: 2 }, exempt));
  const two = `<@${alice.id}> <@${alice.id}> <@${bot.id}>`;
  const verdict = (user, channel) => server.automodVerdict(user, channel, `${two} <@&${trusted.id}>`);
  assert.equal(verdict(bob, general), made);
  assert.equal(server.automodVerdict(bob, general, two), undefined);
  assert.ok(!verdict(alice, general) && !verdict(bot, general) && !verdict(bob, free.addThread("aside")));
  made.enabled = false;
  assert.equal(verdict(bob, general), undefined);
  made.enabled = true;
  server.join(bob, { roles: [trusted] });
  assert.equal(verdict(bob, general), undefined);
});

Deno.test("a Community server's mention rule is replaced or changed, and never deleted", async () => {
  await using scene = await startScene();
  const { server, ok, get, refused, invalid, grant } = scene;
  const path = rulesOf(server);
  grant("ManageGuild");
  server.enableCommunity();
  const [standard] = await get(path);
  for (const method of ["PATCH", "DELETE"]) {
    assert.equal((await scene.call(method, `${path}/${standard.id}`, method === "PATCH" ? {} : undefined)).status, 404);
  }
  const made = await ok("POST", path, rule(5, { mention_total_limit: 5 }));
  assert.deepEqual(await get(path), [made]);
  await invalid("POST", path, rule(5, {}));
  await ok("PATCH", `${path}/${made.id}`, { enabled: false });
  await refused(200006, "DELETE", `${path}/${made.id}`);
});
