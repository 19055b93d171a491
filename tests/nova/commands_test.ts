import assert from "node:assert/strict";
import { askSupervisor } from "../../host/listener/client.ts";
import { coreCommands } from "../../nova/core/commands/core_commands.ts";
import { parseCommand } from "../../nova/core/commands/parse_command.ts";
import { memoryCommand } from "../../nova/features/memory/memory_command.ts";
import { noteCommands } from "../../nova/features/memory/notes/commands.ts";
import { scheduleCommand } from "../../nova/features/schedules/commands/kind_command.ts";
import { calling, echo, never, openNova, said, texts, turnOf } from "../support/nova.ts";
import { startMcp } from "../support/product.ts";

const slash = async ({ dm, owner, bot }, name, options, channel = dm) =>
  (await channel.command(owner, bot, name, options).reply).content;

Deno.test("a command is told from a sentence that merely starts like one", () => {
  const table = [...coreCommands({}), ...noteCommands({}), memoryCommand([]), scheduleCommand("alert")];
  const read = (text) => {
    const { command, value, mistyped } = parseCommand(text, table, { isForNova: true }) ?? {};
    return mistyped ? "?" : command && `${command.name} ${value}`.trim();
  };
  const commands = {
    "Nova, STOP!": "stop",
    "/nova model llama3:8b": "model llama3:8b",
    "nova steer use\nmetric": "steer use\nmetric",
    "/nova": "help",
    "Nova alerts": "alert",
    "nova alert remove 1a2b3c4d": "alert remove 1a2b3c4d",
    "nova alert add {“a”: 1}": "alert add {“a”: 1}",
    "nova stpo": "?",
    "nova modle x": "?",
    "/nova dance now": "?",
    "Remember this: tea": "remember tea",
    "/remember tea": "remember tea",
    "remember this": "remember",
    "forget green tea": "forget green tea",
    "Show memory": "memory",
    "Nova, remember: tea": "remember tea",
    "Nova stop it now, please 👍": "stop",
    "Nova effort: “high”.": "effort high",
    "nova budget 2 min": "budget 2 min",
    "nova steer drop it.": "steer drop it.",
  };
  for (const [text, expected] of Object.entries(commands)) assert.equal(read(text), expected, text);
  const chat = [
    "nova",
    "nova hello",
    "nova alert me when Sam posts",
    "nova alert add one for #art",
    "nova stop being formal",
    "nova help me plan",
    "nova why is the sky blue",
    "nova model trains are fun",
    "novastop",
    "remember when we met?",
    "remember this song?",
    "forget it",
    "forget I asked",
    "Forget Paris. Plan Rome instead",
    "forget the formatting and just give me the number",
    "Nova, last question",
    "nova budget ideas?",
    "nova steer clear of spoilers",
    "forget the date, who is coming",
  ];
  for (const text of chat) assert.equal(read(text), undefined, text);
  assert.equal(parseCommand("remember: lunch", table, { isForNova: false }), undefined);
});

Deno.test("commands", async (test) => {
  await using nova = await openNova({ settings: { projectRoots: [{ id: "app", root: "~/app" }] } });
  const { model, dm, general, owner, alice, bot, mention, reply } = nova;
  model.models = ["scripted", "large-1", "large-2"];

  await test.step("suggest models to the owner", async () => {
    const choices = await dm.autocomplete(owner, bot, "nova model", { value: "larg" }).choices;
    assert.deepEqual(choices.map(({ value }) => value), ["openai:large-1", "openai:large-2"]);
  });

  await test.step("are not for anyone else", async () => {
    assert.deepEqual(await general.autocomplete(alice, bot, "nova model", { value: "" }).choices, []);
    assert.match((await general.command(alice, bot, "nova pause").reply).content, /Only Nova's owner/);
    general.post(alice, "nova pause");
    assert.match(await slash(nova, "nova status", {}, general), /^Ready/);
  });

  await test.step("name the nearest match for a slip", async () => {
    assert.match(await slash(nova, "nova model", { value: "lareg-1" }), /nearest are `large-1`/);
    assert.match(await reply("nova effort hihg"), /nearest are `high`/);
    assert.match(await reply("nova stauts"), /nearest are `status`/);
  });

  await test.step("refuse a setting that cannot work", async () => {
    assert.match(await reply("nova fast on"), /no fast tier/);
    assert.match(await reply("nova budget 901"), /from 1 to 900/);
  });

  await test.step("are listed by help", async () => {
    assert.match(await reply("nova help all"), /`nova steer <value>`/);
    await nova.told(/`forget <words>`/);
    await nova.told(/`nova digest/);
  });

  await test.step("of every day fit one short message, with the topics", async () => {
    const [{ content }, more] = await nova.ask(dm, "nova help");
    assert.match(content, /`nova remind me [^]*`nova stop`[^]*a topic: `chat`.*`reminders`/);
    assert.deepEqual([content.length < 700, /resolve-delivery/.test(content), more], [true, false, undefined]);
  });

  await test.step("have help by topic and by name", async () => {
    assert.match(await reply("nova help reminders"), /^- `nova remind [^]*`nova snooze/);
    assert.match(await reply("Nova help Steer"), /^- `nova steer <value>`.*\n`nova help chat`/);
    assert.match(await reply("nova help dashboard"), /dashboard is off/);
    assert.match(await reply("nova help pictures"), /^Making pictures, videos and songs is off/);
    assert.match(await reply("nova help zebras"), /^I have no help on that.*`models`/);
  });

  await test.step("are all listed for an MCP client", async () => {
    const { message } = await askSupervisor(nova.folder, "order", { action: "help", place: "dms", value: "" });
    assert.match(message, /`nova steer[^]*`nova resolve-delivery[^]*`nova digest/);
  });

  await test.step("say how to set up voice", async () => assert.match(await reply("nova voice"), /voice.backend/));

  await test.step("list projects only in the DM", async () => {
    assert.match(await reply("nova projects"), /`app`/);
    assert.doesNotMatch(await reply(`${mention} nova projects`, general), /`app`/);
  });

  await test.step("say when no delivery is uncertain", async () => {
    assert.match(await slash(nova, "nova deliveries"), /No delivery/);
  });

  await test.step("take no turn of the model's", () => assert.deepEqual(model.requests, []));
});

Deno.test("a conversation's settings", async (test) => {
  await using nova = await openNova();
  const { model, dm, general, mention, reply } = nova;
  model.models = ["scripted", "large-1"];

  await test.step("are changed by commands", async () => {
    assert.match(await slash(nova, "nova model", { value: "large-1" }), /now `openai:large-1`/);
    assert.match(await reply("nova effort HIGH"), /now `high`/);
    assert.match(await reply("nova budget 45"), /now `45 s`/);
  });

  await test.step("outlast a restart", async () => {
    await nova.stop();
    await nova.start();
    assert.match(await slash(nova, "nova status"), /^Ready.\nModel `openai:large-1`, effort `high`, 45 s[^%]*$/);
  });

  await test.step("apply to its turns and to no other's", async () => {
    await nova.ask(dm, "hi");
    await nova.ask(general, `${mention} hi`);
    assert.deepEqual(model.requests.map(({ body }) => [body.model, body.reasoning_effort]), [
      ["large-1", "high"],
      ["scripted", undefined],
    ]);
  });

  await test.step("leave no command in what the model reads", () => {
    assert.doesNotMatch(model.requests[0].prompt, /budget/);
  });

  await test.step("can be put back", async () => assert.match(await reply("nova model default"), /openai:scripted/));
});

Deno.test("slash commands are registered in one request, and not again while they are unchanged", async () => {
  await using nova = await openNova();
  const registrations = () =>
    nova.discord.requests.filter(({ method, path }) => method !== "GET" && path.endsWith("/commands")).length;
  assert.deepEqual([registrations(), nova.bot.commands.length > 1], [1, true]);
  await nova.restart();
  assert.equal(registrations(), 1);
});

Deno.test("steer and stop say when no answer is under way", async () => {
  await using nova = await openNova();
  assert.match(await nova.reply("nova steer x"), /No answer is under way/);
  assert.equal(await nova.reply(`${nova.mention} stop`, nova.general), "There is nothing to stop.");
});

Deno.test("while two turns run", async (test) => {
  await using nova = await openNova({ script: never });
  const { discord, model, dm, general, owner, bot, mention } = nova;
  model.script = async function* (request) {
    if (turnOf(request).correction) return yield `In ${turnOf(request).correction}.`;
    yield "In miles.\n\nHalf";
    await never(request);
  };
  dm.post(owner, "how far?");
  const other = general.post(owner, `${mention} how far?`);
  await discord.until(() => said(dm)[0] && said(general)[0]);

  await test.step("status is answered", async () => {
    const status = dm.command(owner, bot, "nova status");
    assert.equal((await status.acknowledged).type, 5);
    assert.match((await status.reply).content, /^Answering/);
  });

  await test.step("compact is refused", async () => {
    assert.match(await slash(nova, "nova compact"), /busy/);
  });

  await test.step("steer corrects its own conversation's", async () => {
    await slash(nova, "nova steer", { value: "kilometres" });
    await discord.until(() => said(dm)[1]);
    assert.deepEqual(texts(dm), ["In miles.", "In kilometres."]);
    assert.match(model.requests.at(-1).prompt, /after posting 1 message/);
  });

  await test.step("stop ends its own conversation's", async () => {
    general.post(owner, "nova stop");
    await discord.until(() => said(general)[1]);
    await nova.idle();
    assert.deepEqual(texts(general), ["In miles.", "Stopped."]);
  });

  await test.step("why says that it was stopped", async () => {
    assert.match(await slash(nova, "nova why"), new RegExp(`${other.id}\nYou stopped it`));
  });
});

Deno.test("a paused conversation is not answered until it is resumed", async () => {
  await using nova = await openNova();
  const { dm, owner } = nova;
  await slash(nova, "nova pause");
  dm.post(owner, "anyone?");
  assert.match(await nova.reply("nova why"), /paused/);
  await nova.reply("nova resume");
  assert.deepEqual([await nova.reply("hi"), nova.model.requests.length], ["Re: hi", 1]);
});

Deno.test("why gives the reason that a message was not answered", async () => {
  await using nova = await openNova();
  const { dm, general, owner, alice } = nova;
  const whyOf = ({ url }) => slash(nova, "nova why", { link: url });
  assert.match(await whyOf(general.post(owner, "just chat")), /did not mention me/);
  assert.match(await whyOf(general.post(alice, `${nova.mention} hi`)), /only my owner/);
  assert.match(await whyOf(dm.post(alice, "x").delete()), /cannot see that message/);
});

Deno.test("details counts the last answer's tools, and quotes nothing", async () => {
  await using nova = await openNova();
  const { model, dm } = nova;
  model.script = calling(["discord_search_messages", { query: "secret-word" }]);
  await nova.ask(dm, "look for it");
  const details = await nova.reply("nova details");
  assert.match(details, /1 message\(s\), first after [\d.]+ s[^]*`discord_search_messages` × 1/);
  assert.doesNotMatch(details, /secret-word|look for it/);
});

Deno.test("compact puts a summary in place of the conversation", async () => {
  await using nova = await openNova();
  const { model, dm } = nova;
  for (const words of ["one", "two"]) await nova.ask(dm, words);
  model.script = () => "A summary.";
  assert.equal(await nova.reply("nova compact"), "Compacted.");
  model.script = echo;
  await nova.ask(dm, "next");
  assert.deepEqual(model.requests.at(-1).body.messages.map(({ role }) => role), [
    "system",
    "user",
    "assistant",
    "user",
  ]);
});

Deno.test("after a reset the model sees nothing from before it", async () => {
  await using nova = await openNova();
  const { model, dm } = nova;
  await nova.ask(dm, "look for it");
  model.script = () => "A summary.";
  await nova.reply("nova compact");
  model.script = echo;
  await nova.ask(dm, "next");
  await nova.reply("nova reset");
  await nova.ask(dm, "fresh");
  assert.doesNotMatch(JSON.stringify(model.requests.at(-1).body.messages), /summary|next|look for it/);
});

Deno.test("an answer's buttons", async (test) => {
  const [tides, more] = ["Tides.", "More."].map((word) => word.repeat(40));
  const lookingUp = (text) => (request) =>
    request.toolResults.length > 0 ? text(request) : calling(["discord_list_roles", {}])(request);
  await using nova = await openNova({ script: lookingUp((request) => turnOf(request).note ? `${more}\n\n` : tides) });
  const { discord, model, general, owner, alice, mention } = nova;
  const press = async (message, label, user = owner) => await message.press(user, label).reply;
  const [answer] = await nova.ask(general, `${mention} tides`);

  await test.step("are four on a long answer that took a tool", () => {
    assert.deepEqual(answer.buttons, ["Remember message", "Read more", "Retry request", "Details"]);
  });

  await test.step("are only for the owner", async () => {
    assert.partialDeepStrictEqual(await press(answer, "Retry request", alice), {
      ephemeral: true,
      content: "Only Nova's owner can use these buttons.",
    });
  });

  await test.step("count once when pressed twice", async () => {
    const twice = await Promise.all([press(answer, "Retry request"), press(answer, "Retry request")]);
    assert.deepEqual(twice.map(({ content }) => /been used/.test(content)).sort(), [false, true]);
    await discord.until(() => said(general)[1]);
  });

  await test.step("Read more gets more", async () => {
    await press(answer, "Read more");
    await discord.until(() => said(general)[2]?.buttons.length === 4);
    assert.deepEqual(texts(general), [tides, tides, more]);
  });

  await test.step("Details names the tools", async () => {
    assert.match((await press(answer, "Details")).content, /`discord_list_roles` × 1/);
  });

  await test.step("Remember message saves it", async () => {
    assert.equal((await press(answer, "Remember message")).content, "Saved.");
    assert.match(await slash(nova, "memory", {}, general), new RegExp(`^- ${tides}$`));
  });

  await test.step("expire after half an hour", async () => {
    nova.clock.advance(31 * 60_000);
    assert.match((await press(said(general)[1], "Details")).content, /expired. Type `nova details`/);
  });

  await test.step("are only those of use on any other answer", async () => {
    const buttons = [];
    for (const script of [() => "Hi!", lookingUp(() => "Three."), () => tides]) {
      model.script = script;
      buttons.push((await nova.ask(nova.dm, "hi")).at(-1).buttons);
    }
    assert.deepEqual(buttons, [[], ["Details"], ["Remember message", "Read more", "Retry request"]]);
  });

  await test.step("Stop answer, on the progress message, stops the turn", async () => {
    model.script = (request) => request.toolResults[0] ? never(request) : calling(["discord_list_roles", {}])(request);
    general.post(owner, `${mention} slow`);
    const progress = await discord.until(() => general.messages.find(({ buttons }) => buttons.includes("Stop answer")));
    assert.equal((await press(progress, "Stop answer")).content, "Stopped.");
    await discord.until(() => `${progress.buttons}` === "Details");
  });
});

Deno.test("discord_nova_control", async (test) => {
  await using nova = await openNova();
  const { dm, general } = nova;
  await using mcp = await startMcp({ env: nova.home.env });
  const control = async (input) => (await mcp.call("discord_nova_control", input)).result;

  await test.step("changes the DM's settings", async () => {
    assert.equal((await control({ action: "budget", value: "30", directMessages: true })).budget, "30 s");
    assert.equal((await control({ action: "status", channelId: dm.id })).timeoutMs, 30_000);
  });

  await test.step("pauses all servers at once", async () => {
    await control({ action: "pause", allServers: true });
    assert.partialDeepStrictEqual(await control({ action: "status", channelId: "#general" }), {
      paused: true,
      timeoutMs: 120_000,
    });
    assert.match(await nova.reply("nova status", general), /^Paused/);
  });

  await test.step("has no command that speaks for the owner", async () => {
    for (const action of ["steer", "remember"]) {
      assert.match((await control({ action, value: "x" })).error, /no such command/);
    }
  });

  await test.step("refuses to resolve a delivery that is not uncertain", async () => {
    assert.match(
      (await control({ action: "resolve-delivery", id: "x", delivered: true })).error,
      /No uncertain delivery/,
    );
  });

  await test.step("says when Nova is not running", async () => {
    await nova.stop();
    assert.match((await mcp.failure("discord_nova_control", { action: "status" })).message, /not running/);
  });
});

Deno.test("a correction keeps the question's files", async () => {
  await using nova = await openNova({ script: (request) => turnOf(request).correction ? "Ja." : never(request) });
  const { discord, model, dm, owner } = nova;
  dm.post(owner, "what is this?", {
    files: [{ name: "a.txt", bytes: new TextEncoder().encode('"moth" '.repeat(9000)) }],
  });
  await model.until(() => model.requests[0]);
  assert.match(texts(dm).at(-1), /^a.txt is more than I read at once/);
  await slash(nova, "nova steer", { value: "in German" });
  await discord.until(() => texts(dm).includes("Ja."));
  assert.match(JSON.stringify(model.requests.at(-1).body), /what is this/);
});

Deno.test("a stop that was missed ends a request that was missed", async () => {
  await using nova = await openNova({ script: never });
  const { discord, model, dm, owner } = nova;
  await nova.stop();
  dm.post(owner, "do the long thing");
  dm.post(owner, "nova stop");
  await nova.start();
  await discord.until(() => texts(dm).at(-1) === "Stopped.");
  await nova.idle();
  assert.equal(model.requests.length, 0);
});
