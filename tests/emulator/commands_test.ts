import assert from "node:assert/strict";
import { startScene } from "./scene.ts";

const option = (name, fields) => ({ type: 3, name, description: "An option", ...fields });
const sub = (name, ...options) => ({ type: 1, name, description: "A subcommand", options });
const command = (name, ...options) => ({ name, description: "A command", options });
const many = (length, make) => Array.from({ length }, (_, n) => make(`n${n}`));

Deno.test("commands come back with Discord's fields, and keep their ID and version until they change", async () => {
  await using scene = await startScene();
  const { bot, ok, call, get, refused } = scene;
  const path = `/applications/${bot.id}/commands`;
  const nova = { ...command("nova", sub("model", option("value", { required: false })), sub("stop")), contexts: [1] };
  const [{ id, version }] = await ok("PUT", path, [nova, command("old")]);
  await ok("PUT", path, [nova]);
  assert.deepEqual(await get(path), [{
    ...{ id, version, application_id: bot.id, type: 1, name: "nova", description: "A command", contexts: [1] },
    ...{ default_member_permissions: null, dm_permission: true, integration_types: [0], nsfw: false },
    options: [sub("model", option("value")), { type: 1, name: "stop", description: "A subcommand" }],
  }]);

  const [changed, added] = [await call("POST", path, command("nova")), await call("POST", path, command("new"))];
  assert.deepEqual([changed.status, changed.body.id, added.status], [200, id, 201]);
  assert.notEqual(changed.body.version, version);
  assert.deepEqual(bot.commands, [changed.body, added.body]);
  await refused(20012, "GET", `/applications/${scene.alice.id}/commands`);
});

Deno.test("a command that breaks a rule is refused, and nothing is registered", async () => {
  await using scene = await startScene();
  const path = `/applications/${scene.bot.id}/commands`;
  const wordy = (name) => option(name, { description: "x".repeat(100) });
  const choices = [{ name: "a", value: "a" }];
  const broken = [
    command("Nova"),
    command("two words"),
    { name: "nova" },
    { ...command("nova"), contexts: [3] },
    command("nova", ...many(26, sub)),
    command("nova", ...many(4, (name) => sub(name, ...many(20, wordy)))),
    command("nova", option("a"), option("b", { required: true })),
    command("nova", option("a"), option("a")),
    command("nova", option("a"), sub("b")),
    command("nova", sub("a", sub("b"))),
    command("nova", option("a", { description: "x".repeat(101) })),
    command("nova", option("a", { autocomplete: true, choices })),
    command("nova", option("a", { type: 4, choices })),
    command("fine"),
  ];
  for (const form of broken) await scene.invalid("PUT", path, [command("fine"), form]);
  assert.deepEqual(scene.bot.commands, []);
  await scene.ok("PUT", path, [command("nova", ...many(25, sub))]);
});

Deno.test("a person can send only what is registered", async () => {
  await using scene = await startScene();
  const { discord, bot, alice, general } = scene;
  const effort = sub("effort", option("value", { required: true, choices: [{ name: "Low", value: "low" }] }));
  await scene.ok("PUT", `/applications/${bot.id}/commands`, [{ ...command("nova", effort), contexts: [0] }]);
  const attempts = [
    [/not registered/, "other"],
    [/needs a subcommand/, "nova"],
    [/no subcommand/, "nova model"],
    [/is required/, "nova effort"],
    [/no option/, "nova effort", { value: "low", speed: "high" }],
    [/does not take/, "nova effort", { value: "high" }],
  ];
  for (const [reason, ...sent] of attempts) assert.throws(() => general.command(alice, bot, ...sent), reason);
  const valid = [alice, bot, "nova effort", { value: "low" }];
  assert.throws(() => general.autocomplete(...valid), /no autocomplete/);
  assert.throws(() => discord.addDirectChannel(alice, bot).command(...valid), /not offered/);
  general.command(...valid);
});
