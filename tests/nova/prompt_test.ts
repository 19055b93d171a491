// What Nova's model is told: its character, rules and capabilities, and what those cost.
import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { CATALOGUE } from "../../mcp/catalogue.ts";
import { REPLY_TOOL } from "../../mcp/push/reply_tool.ts";
import { toolsNamedIn } from "../../nova/core/chat/capabilities.ts";
import { SIGNAL_KINDS } from "../../nova/features/unprompted/state.ts";
import { openCommunity } from "../support/community.ts";
import { addFeature } from "../support/features.ts";
import { remembering } from "../support/notes.ts";
import { calling, openNova, setStage, started, turnOf, undescribedFields } from "../support/nova.ts";
import { MAX_PREFIX_TOKENS, prefixTokensOf } from "../support/prompt_size.ts";
import { native } from "../support/systems.ts";

const characterOf = ({ instructions }) => /^You are (\w+)/.exec(instructions)[1];
const prefixOf = ({ body }) => JSON.stringify([body.tools, body.messages[0]]);

Deno.test("with default settings, a DM turn", async (test) => {
  await using nova = await openNova();
  await nova.reply("one");
  const first = nova.last();

  await test.step("has under 5,000 tokens of instructions and tools", () => {
    assert.ok(prefixTokensOf(first) <= MAX_PREFIX_TOKENS, `${prefixTokensOf(first)} tokens`);
  });

  await test.step("starts with the bytes of the turn before, though the time and the notes have changed", async () => {
    nova.clock.advance(90_000);
    await nova.reply("remember: tea at four");
    await nova.reply("two");
    const { tools, messages } = nova.last().body;
    assert.equal(
      JSON.stringify([tools, messages.slice(0, first.body.messages.length)]),
      JSON.stringify([first.body.tools, first.body.messages]),
    );
  });

  await test.step("has the same instructions and tools after a restart in one more server", async () => {
    await nova.restart(() => nova.discord.addServer("Beta", { members: [nova.bot] }));
    await nova.reply("three");
    assert.equal(prefixOf(nova.last()), prefixOf(first));
  });
});

Deno.test("the owner's instructions", async (test) => {
  using probe = addFeature();
  await using nova = await openNova({
    files: { "~/p/nova/persona.md": "\ufeffYou are Moth.\r\n" },
    env: { DISCORD_INSTRUCTIONS_DIR: "~/p" },
  });
  const write = (name, text) => Deno.writeTextFileSync(`${nova.home.path}/p/nova/${name}`, text);
  const next = async (words = "hi") => (await nova.reply(words), nova.last());

  await test.step("replace Nova's", async () => {
    assert.match((await next("my word is heron")).instructions, /^You are Moth\.\n\nEach turn/);
  });

  await test.step("apply at the turn after an edit, which still has the conversation", async () => {
    write("persona.md", "You are Owl.");
    const request = await next();
    assert.equal(characterOf(request), "Owl");
    assert.match(request.prompt, /owner: my word is heron.*Re: my word is heron/);
  });

  await test.step("give way to a chosen character, which leaves the rules and how to write in Discord", async () => {
    probe.context.preferences.change({ character: "You are Crow." });
    assert.match((await next()).instructions, /^You are Crow\.\n\nEach turn[^]*`<#id>`/);
  });

  await test.step("come back when the character is unset", async () => {
    probe.context.preferences.change({ character: undefined });
    assert.equal(characterOf(await next()), "Owl");
  });

  await test.step("can replace the rules, but not the capabilities", async () => {
    write("rules.md", "Be brief.");
    const { instructions } = await next();
    assert.match(instructions, /^You are Owl\.\n\nBe brief\.[^]*call nova_remember[^]*nova help/);
    assert.doesNotMatch(instructions, /Each turn/);
  });
});

Deno.test("in a community", async (test) => {
  const command = { name: "brew", description: "Brew tea", surfaces: ["text"], run: () => ({ text: "" }) };
  using probe = addFeature(() => ({ commands: [command] }));
  await using nova = await openCommunity({ settings: { skillRoots: ["~/skills"] } });
  nova.discord.addServer("Hidden", { members: [nova.bot, nova.owner] });
  const requests = {};
  for (const who of ["guest", "member", "moderator", "owner"]) requests[who] = await nova.chat(nova[who], "hello");
  await nova.reply("hello");
  requests.dm = nova.last();
  const whoIsTold = (pattern) => Object.keys(requests).filter((who) => pattern.test(requests[who].instructions));

  await test.step("each model is told of only the commands that its person has there", () => {
    assert.deepEqual(
      [/, brew/, /\/kick/, /\/abilities/].map(whoIsTold),
      [["owner", "dm"], ["moderator"], ["guest", "member", "moderator", "owner"]],
    );
  });

  await test.step("each model is told of only the tools that it has", () => {
    for (const { instructions, tools } of Object.values(requests)) {
      assert.deepEqual(toolsNamedIn(instructions).filter((name) => !tools.includes(name)), []);
    }
    assert.deepEqual(whoIsTold(/discord_read_activity/), ["member", "moderator", "owner", "dm"]);
  });

  await test.step("only the owner's DM is told of other servers", () => {
    assert.deepEqual(Object.keys(requests).filter((who) => JSON.stringify(requests[who].body).includes("Hidden")), [
      "dm",
    ]);
  });

  await test.step("no shipped prompt names a tool or a command that does not exist", () => {
    const { commands } = probe.context;
    const known = new Set([
      ...CATALOGUE.map(({ name }) => name),
      REPLY_TOOL,
      // These are written as tools are.
      ...SIGNAL_KINDS,
      ...Object.values(requests).flatMap(({ tools }) => tools),
      ...commands.list("text").map(({ name }) => `nova ${name}`),
      ...[...commands.list("slash"), ...commands.list("server")].map(({ name }) => `/${name.split(" ")[0]}`),
    ]);
    const unknownIn = (text) =>
      [...toolsNamedIn(text), ...text.match(/(?<![\w-])nova [a-z-]+|(?<=^|[\s`("])\/[a-z][\w-]*/g) ?? []]
        .filter((name) => !known.has(name));
    assert.deepEqual(unknownIn("nova_recall, nova_fly, `nova help`, `nova fly`, /kick, /fly"), [
      "nova_fly",
      "nova fly",
      "/fly",
    ]);
    const paths = globSync("instructions/**/*.md");
    assert.ok(paths.includes(native("instructions/nova/rules.md")));
    for (const path of paths) assert.deepEqual(unknownIn(Deno.readTextFileSync(path)), [], path);
  });
});

// Every test of the listener makes this check as it ends, so it covers each field that any test brings about.
Deno.test("a field that a feature adds and the rules do not describe is found out", async () => {
  using _ = addFeature(() => ({ promptFields: () => ({ weather: "fine" }) }));
  await using nova = await openNova();
  await nova.reply("hi");
  assert.deepEqual(undescribedFields(nova.model.requests.splice(0)), ["weather"]);
});

Deno.test("the servers of the owner's DM", async (test) => {
  await using nova = await openNova();
  const { discord, bot, server } = nova;
  const next = async () => (nova.clock.advance(6 * 60_000), await nova.reply("hi"), turnOf(nova.last()));

  await test.step("are listed in the first turn, and not again", async () => {
    assert.deepEqual([(await next()).servers, (await next()).servers], [{ [server.id]: "Acme" }, undefined]);
  });

  await test.step("are listed again when they change, with no more of a name than its first words", async () => {
    const { id } = discord.addServer('🎮 Game Night: "crew"} and a whole sentence after it', { members: [bot] });
    assert.deepEqual((await next()).servers, { [server.id]: "Acme", [id]: "Game Night crew" });
  });

  await test.step("do not keep a note from being saved", async () => {
    assert.match(await remembering(nova, "I like jazz", { note: "Likes jazz", quote: "I like jazz" }), /^Saved/);
  });

  await test.step("are at most 20, among them one where Nova was asked, and the rest are counted", async () => {
    const last = Array.from({ length: 23 }, (_, n) => discord.addServer(`S${n}`, { members: [bot, nova.owner] })).at(
      -1,
    );
    nova.model.script = () => "Hello.";
    await nova.ask(last.addChannel("general"), nova.mention);
    const { servers, serversLeftOut } = await next();
    assert.deepEqual([Object.keys(servers).length, serversLeftOut, servers[last.id]], [20, 5, "S22"]);
  });
});

Deno.test("a list of servers that is slow to come holds up no answer, and is in the next turn", async () => {
  await using nova = await openNova();
  const gate = nova.discord.hold({ path: "/users/@me/guilds" });
  const answering = nova.reply("one");
  await gate.reached;
  nova.clock.advance(1500);
  assert.deepEqual([await answering, turnOf(nova.last()).servers], ["Re: one", undefined]);
  gate.release();
  await nova.reply("two");
  assert.deepEqual(turnOf(nova.last()).servers, { [nova.server.id]: "Acme" });
});

Deno.test("the model is told which permissions it lacks in a channel", async () => {
  await using nova = await openNova();
  const bare = nova.server.addChannel("bare").overwrite(nova.bot, { deny: ["AddReactions", "AttachFiles"] });
  const lackedIn = async (
    channel,
  ) => (await nova.ask(channel, `${nova.mention} hi`), turnOf(nova.last()).place.youLack);
  assert.deepEqual([await lackedIn(bare), await lackedIn(nova.general)], [["AddReactions", "AttachFiles"], undefined]);
});

Deno.test("a server outside allowedServers is not listed", async () => {
  const stage = await setStage({ settings: ({ server }) => ({ allowedServers: [server.id] }) });
  stage.discord.addServer("Other", { members: [stage.bot] });
  await using nova = await started(stage);
  await nova.reply("hi");
  assert.deepEqual(turnOf(nova.last()).servers, { [nova.server.id]: "Acme" });
});

Deno.test("the model's tools follow a change of time zone", async () => {
  using probe = addFeature();
  await using nova = await openNova({ settings: { timeZone: "Europe/Lisbon" } });
  nova.general.post(nova.alice, "hello");
  nova.model.script = calling(["discord_read", { channelId: nova.general.id }]);
  const zoneOfResult = async () => (await nova.reply("read"), JSON.parse(nova.last().toolResults[0]).timeZone);
  const before = await zoneOfResult();
  probe.context.preferences.change({ timeZone: "Asia/Tokyo" });
  assert.deepEqual([before, await zoneOfResult()], ["Europe/Lisbon", "Asia/Tokyo"]);
});
