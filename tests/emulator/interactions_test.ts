import assert from "node:assert/strict";
import { UNLIMITED } from "../support/emulator/mod.ts";
import { signIn } from "./gateway_client.ts";
import { startScene } from "./scene.ts";

const EPHEMERAL = 64;
const button = (label, fields) => ({ type: 2, style: 2, label, custom_id: label.toLowerCase(), ...fields });
const rows = (...components) => [{ type: 1, components }];

async function startWithCommand(options) {
  const scene = await startScene(options);
  const { bot, alice, general } = scene;
  const value = { type: 3, name: "value", description: "Which", autocomplete: true };
  const model = { type: 1, name: "model", description: "Choose", options: [value] };
  await scene.ok("PUT", `/applications/${bot.id}/commands`, [{ name: "nova", description: "Nova", options: [model] }]);
  const anonymous = { headers: { authorization: "" } };
  return {
    ...scene,
    send: () => general.command(alice, bot, "nova model"),
    callback: (
      { id, token },
      type,
      data,
    ) => ["POST", `/interactions/${id}/${token}/callback`, { type, data }, anonymous],
    followUp: ({ token }, body) => ["POST", `/webhooks/${bot.id}/${token}`, body, anonymous],
    edit: ({ token }, body) => ["PATCH", `/webhooks/${bot.id}/${token}/messages/%40original`, body, anonymous],
  };
}

Deno.test("interactions arrive without any intent, naming a member in a server and a user in a DM", async () => {
  await using scene = await startWithCommand();
  const { discord, bot, alice, server, general } = scene;
  const client = await signIn(scene, 0);
  general.command(alice, bot, "nova model", { value: "x" });
  discord.addDirectChannel(alice, bot).autocomplete(alice, bot, "nova model", { value: "" });
  const message = general.post(bot, "Done", { components: rows(button("Retry")) });
  message.press(alice, "Retry");

  const [command, typing, press] = (await client.drain()).map(({ d }) => d);
  assert.deepEqual([command.member.user.id, command.user, command.guild_id], [alice.id, undefined, server.id]);
  assert.deepEqual(command.data.options, [{
    type: 1,
    name: "model",
    options: [{ type: 3, name: "value", value: "x" }],
  }]);
  assert.deepEqual([typing.type, typing.user.id, typing.member, typing.channel.type], [4, alice.id, undefined, 1]);
  assert.equal(typing.data.options[0].options[0].focused, true);
  assert.deepEqual([press.type, press.data.custom_id, press.message.id], [3, "retry", message.id]);
});

Deno.test("a public reply is a message that pings only users, and there is one first answer", async () => {
  await using scene = await startWithCommand();
  const { bot, bob, general, ok, refused, invalid, callback, followUp } = scene;
  const interaction = scene.send();
  await refused(10015, ...followUp(interaction, { content: "early" }));
  await refused(50006, ...callback(interaction, 4));
  await invalid(...callback(interaction, 4, { content: "x".repeat(2001) }));
  for (const type of [6, 7, 8]) await invalid(...callback(interaction, type, { choices: [] }));
  await ok(...callback(interaction, 4, { content: `@everyone <@${bob.id}>` }));
  await refused(40060, ...callback(interaction, 5));

  assert.equal((await interaction.acknowledged).type, 4);
  assert.deepEqual((await interaction.reply).pinged, { users: [bob.id], roles: [], everyone: false });
  const [{ type, webhook_id, application_id }] = await scene.get(`/channels/${general.id}/messages`);
  assert.deepEqual([type, webhook_id, application_id], [20, bot.id, bot.id]);
});

Deno.test("a deferral fixes who sees the reply, and the first follow-up fills it in", async () => {
  await using scene = await startWithCommand();
  const { general, ok, callback, followUp, edit } = scene;
  const client = await signIn(scene);
  const interaction = scene.send();
  await scene.invalid(...callback(interaction, 5, { flags: 4 }));
  await ok(...callback(interaction, 5, { flags: EPHEMERAL }));
  assert.deepEqual(interaction.replies.map(({ loading }) => loading), [true]);

  const form = new FormData();
  form.set("payload_json", JSON.stringify({ content: "first" }));
  form.set("files[0]", new File(["notes"], "memory.md"));
  assert.equal((await ok(...followUp(interaction, form))).flags, EPHEMERAL);
  assert.equal((await interaction.reply).files[0].filename, "memory.md");
  await ok(...followUp(interaction, { content: "second" }));
  await ok(...edit(interaction, { content: "changed", flags: 0 }));
  const seen = interaction.replies.map(({ content, ephemeral, loading }) => [content, ephemeral, loading]);
  assert.deepEqual(seen, [["changed", true, false], ["second", false, false]]);
  assert.deepEqual(general.messages, [interaction.replies[1]]);
  const created = (await client.drain()).filter(({ t }) => t === "MESSAGE_CREATE");
  assert.deepEqual(created.map(({ d }) => d.guild_id), [undefined, scene.server.id]);
});

Deno.test("a press can update its message, at once or later, or reply to it", async () => {
  await using scene = await startWithCommand();
  const { bot, alice, general, ok, callback, edit } = scene;
  const message = general.post(bot, "Done", { components: rows(button("Go"), button("Off", { disabled: true })) });
  assert.deepEqual(message.buttons, ["Go", "Off"]);
  assert.throws(() => message.press(alice, "Off"), /disabled/);
  assert.throws(() => message.press(alice, "Other"), /buttons are/);

  const [replying, updating, deferring] = [1, 2, 3].map(() => message.press(alice, "Go"));
  await ok(...callback(replying, 4, { content: "Going" }));
  assert.deepEqual([general.messages[1].type, general.messages[1].replyTo], [19, message]);
  await ok(...callback(updating, 7, { components: [] }));
  assert.deepEqual([message.content, message.buttons], ["Done", []]);
  await ok(...callback(deferring, 6));
  await ok(...edit(deferring, { content: "Gone" }));
  assert.deepEqual([message.content, updating.replies, deferring.replies], ["Gone", [], []]);
});

Deno.test("autocomplete takes up to 25 choices and nothing else", async () => {
  await using scene = await startWithCommand();
  const { bot, alice, general, invalid, callback } = scene;
  const interaction = general.autocomplete(alice, bot, "nova model", { value: "gp" });
  const choice = { name: "gpt", value: "gpt" };
  await invalid(...callback(interaction, 4, { content: "gpt" }));
  await invalid(...callback(interaction, 8, { choices: Array(26).fill(choice) }));
  await scene.ok(...callback(interaction, 8, { choices: [choice] }));
  assert.deepEqual(await interaction.choices, [choice]);
});

Deno.test("an answer is exempt from the global limit, but not from its deadlines", async () => {
  await using scene = await startWithCommand({ limits: { ...UNLIMITED, global: { limit: 1, windowMs: 60_000 } } });
  const { discord, refused, callback, followUp } = scene;
  const old = scene.send();
  await scene.ok(...callback(old, 5));
  old.at -= 16 * 60_000;
  await refused(50027, ...followUp(old, { content: "late" }));

  discord.interactionDeadlineMs = 0;
  const missed = scene.send();
  await assert.rejects(missed.acknowledged, /not acknowledged/);
  await refused(10062, ...callback(missed, 5));
});
