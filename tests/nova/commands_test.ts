import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { commandsOf } from "../../nova/core/commands/registry.ts";
import { parseCommand } from "../../nova/core/commands/typed.ts";
import { MEMORY_COMMANDS } from "../../nova/features/memory/commands.ts";
import { scheduleCommand } from "../../nova/features/schedules/commands.ts";
import { calling, echo, openNova, said, texts, turnOf, wordsOf } from "../support/nova.ts";
import { startMcp } from "../support/product.ts";

const never = ({ aborted }) => aborted.then(() => "");
const slash = async ({ dm, owner, bot }, name, options, channel = dm) =>
  (await channel.command(owner, bot, name, options).reply).content;
const typed = async (nova, text, channel = nova.dm) =>
  (await nova.ask(channel, text)).map(({ content }) => content).join("\n");

Deno.test("a command is told from a sentence that merely starts like one", () => {
  const table = commandsOf({ features: [{ commands: [...MEMORY_COMMANDS, scheduleCommand("alert")] }] });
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

Deno.test("settings are checked, suggested, kept for each conversation and across restarts, with no model turn", async () => {
  await using nova = await openNova({ settings: { projectRoots: [{ id: "app", root: "~/app" }] } });
  const { discord, model, dm, general, owner, alice, bot, mention } = nova;
  model.models = ["scripted", "large-1", "large-2"];
  assert.deepEqual(
    (await dm.autocomplete(owner, bot, "nova model", { value: "larg" }).choices).map(({ value }) => value),
    ["openai:large-1", "openai:large-2"],
  );
  assert.deepEqual(await general.autocomplete(alice, bot, "nova model", { value: "" }).choices, []);
  assert.match((await general.command(alice, bot, "nova pause").reply).content, /Only Nova's owner/);
  assert.match(await slash(nova, "nova model", { value: "lareg-1" }), /nearest are `large-1`/);
  assert.match(await slash(nova, "nova model", { value: "large-1" }), /now `openai:large-1`/);
  assert.match(await typed(nova, "nova effort hihg"), /nearest are `high`/);
  assert.match(await typed(nova, "nova effort HIGH"), /now `high`/);
  assert.match(await typed(nova, "nova fast on"), /no fast tier/);
  assert.match(await typed(nova, "nova budget 901"), /from 1 to 900/);
  assert.match(await typed(nova, "nova budget 45"), /now `45 s`/);
  assert.match(await typed(nova, "nova stauts"), /nearest are `status`/);
  assert.match(await typed(nova, "nova help"), /`nova steer <value>`[^]*`forget <words>`/);
  await nova.told(/`nova tasks/);
  assert.match(await typed(nova, "nova voice"), /voice.backend/);
  assert.match(await typed(nova, "nova projects"), /`app`/);
  assert.doesNotMatch(await typed(nova, `${mention} nova projects`, general), /`app`/);
  assert.match(await slash(nova, "nova deliveries"), /No delivery/);
  general.post(alice, "nova pause");
  assert.deepEqual(model.requests, []);

  const registrations = () =>
    discord.requests.filter(({ method, path }) => method !== "GET" && path.endsWith("/commands")).length;
  assert.equal(registrations(), 5);
  await nova.cli("stop");
  await nova.start();
  assert.equal(registrations(), 5, "unchanged commands are not registered again");
  assert.match(await slash(nova, "nova status"), /^Ready.\nModel `openai:large-1`, effort `high`, 45 s[^%]*$/);
  await nova.ask(dm, "hi");
  await nova.ask(general, `${mention} hi`);
  assert.deepEqual(model.requests.map(({ body }) => [body.model, body.reasoning_effort]), [["large-1", "high"], [
    "scripted",
    undefined,
  ]]);
  assert.doesNotMatch(model.requests[0].prompt, /budget/, "commands are no part of the conversation");
  assert.match(await typed(nova, "nova model default"), /openai:scripted/);
});

Deno.test("while two turns run, commands are answered, and steer and stop act on their own conversation", async () => {
  await using nova = await openNova({ script: never });
  const { discord, model, dm, general, owner, bot, mention } = nova;
  assert.match(await typed(nova, "nova steer x"), /No answer is under way/);
  model.script = async function* (request) {
    if (turnOf(request).correction) return yield `In ${turnOf(request).correction}.`;
    yield "In miles.\n\nHalf";
    await never(request);
  };
  dm.post(owner, "how far?");
  const other = general.post(owner, `${mention} how far?`);
  await discord.until(() => said(dm)[1] && said(general)[0]);
  const status = dm.command(owner, bot, "nova status");
  assert.equal((await status.acknowledged).type, 5);
  assert.match((await status.reply).content, /^Answering/);
  assert.match(await slash(nova, "nova compact"), /busy/);

  await slash(nova, "nova steer", { value: "kilometres" });
  await discord.until(() => said(dm)[2]);
  assert.deepEqual(texts(dm).slice(1), ["In miles.", "In kilometres."]);
  assert.match(model.requests.at(-1).prompt, /after posting 1 message/);

  general.post(owner, "nova stop");
  await discord.until(() => said(general)[1]);
  await nova.idle();
  assert.deepEqual(texts(general), ["In miles.", "Stopped."]);
  assert.match(await slash(nova, "nova why"), new RegExp(`${other.id}\nYou stopped it`));
});

Deno.test("pause, reset, compact, details and why", async () => {
  await using nova = await openNova();
  const { model, dm, general, owner, alice } = nova;
  await slash(nova, "nova pause");
  dm.post(owner, "anyone?");
  assert.match(await typed(nova, "nova why"), /paused/);
  await typed(nova, "nova resume");
  const whyOf = ({ url }) => slash(nova, "nova why", { link: url });
  assert.match(await whyOf(general.post(owner, "just chat")), /did not mention me/);
  assert.match(await whyOf(general.post(alice, `${nova.mention} hi`)), /only my owner/);
  assert.match(await whyOf(dm.post(alice, "x").delete()), /cannot see that message/);

  model.script = calling(["discord_search_messages", { query: "secret-word" }]);
  await nova.ask(dm, "look for it");
  const details = await typed(nova, "nova details");
  assert.match(details, /1 message\(s\), first after [\d.]+ s[^]*`discord_search_messages` × 1/);
  assert.doesNotMatch(details, /secret-word|look for it/);

  model.script = () => "A summary.";
  assert.equal(await typed(nova, "nova compact"), "Compacted.");
  model.script = echo;
  await nova.ask(dm, "next");
  assert.deepEqual(model.requests.at(-1).body.messages.map(({ role }) => role), [
    "system",
    "user",
    "assistant",
    "user",
  ]);
  await typed(nova, "nova reset");
  await nova.ask(dm, "fresh");
  assert.doesNotMatch(JSON.stringify(model.requests.at(-1).body.messages), /summary|next|look for it/);
});

Deno.test("a button counts once, from the owner, within half an hour", async () => {
  await using nova = await openNova({ script: (request) => turnOf(request).note ? "More.\n\n" : echo(request) });
  const { discord, model, general, owner, alice, mention } = nova;
  const press = async (message, label, user = owner) => await message.press(user, label).reply;
  const [answer] = await nova.ask(general, `${mention} tides`);
  assert.deepEqual(answer.buttons, ["Remember message", "Read more", "Retry request", "Details"]);

  assert.partialDeepStrictEqual(await press(answer, "Retry request", alice), {
    ephemeral: true,
    content: "Only Nova's owner can use these buttons.",
  });
  const twice = await Promise.all([press(answer, "Retry request"), press(answer, "Retry request")]);
  assert.deepEqual(twice.map(({ content }) => /been used/.test(content)).sort(), [false, true]);
  await discord.until(() => said(general)[1]);
  await press(answer, "Read more");
  await discord.until(() => said(general)[2]?.buttons.length === 4);
  assert.deepEqual(texts(general), ["Re: @nova tides", "Re: @nova tides", "More."]);
  assert.match((await press(answer, "Details")).content, /No tools/);
  assert.equal((await press(answer, "Remember message")).content, "Saved.");
  assert.match(await slash(nova, "memory", {}, general), /^- Re: @nova tides$/);

  const rows = new DatabaseSync(`${nova.folder}/nova.sqlite`);
  rows.exec("PRAGMA busy_timeout = 5000; UPDATE buttons SET issued_at = issued_at - 31 * 60000");
  rows.close();
  assert.match((await press(said(general)[1], "Details")).content, /expired. Type `nova details`/);

  model.script = (request) => request.toolResults[0] ? never(request) : calling(["discord_list_roles", {}])(request);
  general.post(owner, `${mention} slow`);
  const progress = await discord.until(() => general.messages.find(({ buttons }) => buttons.includes("Stop answer")));
  assert.equal((await press(progress, "Stop answer")).content, "Stopped.");
  await discord.until(() => `${progress.buttons}` === "Details");
});

Deno.test("a usage limit is remembered, fallbacks are offered with no model call, and unasked work switches by itself", async () => {
  const limited = (request) =>
    request.model === "scripted"
      ? [{ status: 429, headers: { "retry-after": "3600" } }]
      : `${request.model}: ${wordsOf(request)}`;
  await using nova = await openNova({ script: limited, fallbacks: () => [{ model: "spare" }] });
  const { discord, model, dm, general, owner } = nova;
  const [first] = await nova.ask(dm, "one");
  const [second] = await nova.ask(dm, "two");
  assert.match(second.content, /still at its rate or usage limit. It lifts <t:\d+:R>/);
  assert.deepEqual([first.buttons, model.requests.length], [["Use openai:spare", "Retry request"], 1]);
  assert.match(await slash(nova, "nova status"), /limit lifts/);

  await second.press(owner, "Use openai:spare").reply;
  await discord.until(() => said(dm)[2]);
  await nova.ask(dm, "three");
  assert.deepEqual(texts(dm).slice(2), ["spare: two", "spare: three"]);

  await nova.cli("listen", "--channel", `${general.id}:all`);
  assert.equal((await nova.ask(general, "chat"))[0].content, "spare: chat");
  await nova.cli("stop");
  assert.match(nova.log, /fell back from="openai:scripted" to="openai:spare"/);
});

Deno.test("discord_nova_control runs the same table", async () => {
  await using nova = await openNova();
  const { dm, general } = nova;
  await using mcp = await startMcp({ env: nova.home.env });
  const control = async (input) => (await mcp.call("discord_nova_control", input)).result;
  assert.equal((await control({ action: "budget", value: "30", directMessages: true })).budget, "30 s");
  assert.equal((await control({ action: "status", channelId: dm.id })).timeoutMs, 30_000);
  await control({ action: "pause", allServers: true });
  assert.partialDeepStrictEqual(await control({ action: "status", channelId: "#general" }), {
    paused: true,
    timeoutMs: 120_000,
  });
  assert.match(await typed(nova, "nova status", general), /^Paused/);
  for (const action of ["steer", "remember"]) {
    assert.match((await control({ action, value: "x" })).error, /no such command/);
  }
  assert.match(
    (await control({ action: "resolve-delivery", id: "x", delivered: true })).error,
    /No uncertain delivery/,
  );
  await nova.cli("stop");
  assert.match((await mcp.failure("discord_nova_control", { action: "status" })).message, /not running/);
});

Deno.test("a correction keeps the question's files, and a stop ends a request that was missed", async () => {
  await using nova = await openNova({ script: (request) => turnOf(request).correction ? "Ja." : never(request) });
  const { discord, model, dm, general, owner, mention } = nova;
  dm.post(owner, "what is this?", {
    files: [{ name: "a.txt", bytes: new TextEncoder().encode('"moth" '.repeat(9000)) }],
  });
  await discord.until(() => model.requests[0]);
  assert.match(texts(dm).at(-1), /^I skipped the end of a.txt/);
  await slash(nova, "nova steer", { value: "in German" });
  await discord.until(() => texts(dm).includes("Ja."));
  assert.match(JSON.stringify(model.requests.at(-1).body), /what is this/);
  assert.equal(await typed(nova, `${mention} stop`, general), "There is nothing to stop.");

  await nova.cli("stop");
  dm.post(owner, "do the long thing");
  dm.post(owner, "nova stop");
  await nova.start();
  await discord.until(() => texts(dm).at(-1) === "Stopped.");
  await nova.idle();
  assert.equal(model.requests.length, 2);
});
