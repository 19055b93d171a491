import assert from "node:assert/strict";
import { once } from "node:events";
import { Client, Partials } from "../packages/discord_js.ts";
import { withDeadline } from "../support/emulator/waiters.ts";
import { USUAL } from "./gateway_client.ts";
import { startScene } from "./scene.ts";

async function logIn({ discord, bot }) {
  const client = new Client({ intents: USUAL, partials: [Partials.Channel], rest: { api: discord.apiUrl } });
  await withDeadline(Promise.all([once(client, "clientReady"), client.login(bot.token)]), "discord.js to log in");
  return { client, [Symbol.asyncDispose]: () => client.destroy() };
}

Deno.test("discord.js answers a DM, and misses nothing across faults that it can resume from", async () => {
  await using scene = await startScene();
  const { discord, discord: { gateway }, bot, alice, general } = scene;
  await using login = await logIn(scene);
  const heard = async (channel, text) => {
    const arrival = once(login.client, "messageCreate");
    channel.post(alice, text);
    const [message] = await arrival;
    assert.equal(message.content, text);
    return message;
  };

  const faults = [
    () => gateway.drop(),
    () => gateway.askToReconnect(),
    () => gateway.invalidate({ resumable: true }),
    () => gateway.close(4000),
  ];
  for (const fault of faults) {
    fault();
    await heard(general, String(fault));
    await gateway.ready(bot);
  }
  assert.deepEqual([gateway.identifies.length, gateway.resumes.length], [1, faults.length]);

  const dm = discord.addDirectChannel(alice, bot);
  await (await heard(dm, "hello")).reply("hi");
  assert.equal(dm.messages.at(-1).content, "hi");
});

Deno.test("discord.js leaves a connection that stops answering heartbeats", async () => {
  await using scene = await startScene({ heartbeatMs: 250 });
  const { discord: { gateway }, bot } = scene;
  await using _login = await logIn(scene);
  gateway.heartbeatMs = 41_250;
  gateway.silence();
  await gateway.ready(bot);
  assert.deepEqual([gateway.identifies.length, gateway.resumes.length], [1, 1]);
});

Deno.test("discord.js registers a command, and answers it and a button on the answer", async () => {
  await using scene = await startScene();
  const { bot, alice, general } = scene;
  await using login = await logIn(scene);
  const { client } = login;
  const options = [{ type: 3, name: "value", description: "Which" }];
  await client.application.commands.set([{ name: "model", description: "Choose", options }]);
  const next = async () => (await withDeadline(once(client, "interactionCreate"), "an interaction"))[0];

  const sent = general.command(alice, bot, "model", { value: "fast" });
  const command = await next();
  await command.deferReply({ flags: 64, withResponse: true });
  const components = [{ type: 1, components: [{ type: 2, style: 2, label: "Undo", custom_id: "undo" }] }];
  await command.editReply({ content: command.options.getString("value"), components });
  const reply = await sent.reply;
  assert.equal(reply.content, "fast");

  reply.press(alice, "Undo");
  await (await next()).update({ content: "undone", components: [], withResponse: true });
  assert.deepEqual([reply.content, reply.buttons, general.messages], ["undone", [], []]);
});
