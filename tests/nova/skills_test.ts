import assert from "node:assert/strict";
import { openCommunity } from "../support/community.ts";
import { png } from "../support/emulator/mod.ts";
import { calling, echo, never, openNova, texts, turnOf } from "../support/nova.ts";
import { skillText, writeInHome } from "../support/skills.ts";
import { stepWith } from "../support/systems.ts";

const OPTIONS = {
  settings: { skillRoots: ["~/.claude/skills", "~/.agents/skills"] },
  files: {
    "~/.claude/skills/standup/SKILL.md": skillText("standup"),
    "~/.claude/skills/standup/notes/template.md": "Yesterday:",
    "~/.claude/skills/standup/.env": "KEY=1",
    "~/.agents/skills/travel/SKILL.md": skillText("travel"),
    "~/private.txt": "private",
  },
};

const lastTurn = (nova) => turnOf(nova.last());
const addSkill = (nova, name, options) =>
  writeInHome(nova, `.claude/skills/${name}/SKILL.md`, skillText(name, options));

/** What the model is told when it calls nova_read_skill. */
async function read(nova, input, channel = nova.dm) {
  nova.model.script = calling(["nova_read_skill", input]);
  await nova.ask(channel, `${nova.mention} go`);
  nova.model.script = echo;
  return nova.last().toolResults.at(-1);
}

Deno.test("in the owner's DM", async (test) => {
  await using nova = await openNova(OPTIONS);
  const { dm, home } = nova;

  await test.step("the model is shown names and descriptions once, and no instructions", async () => {
    await nova.reply("one");
    assert.deepEqual(lastTurn(nova).skills, ["standup: Use for standup.", "travel: Use for travel."]);
    assert.doesNotMatch(JSON.stringify(nova.last().body), /Do the standup/);
    await nova.reply("two");
    assert.equal(lastTurn(nova).skills, undefined);
  });

  await test.step("the model is told that skills instruct it, and that it cannot run their scripts", () => {
    assert.match(nova.last().instructions, /nova_read_skill.* can instruct you.*cannot run a skill's scripts/);
  });

  await test.step("the model reads a skill, and then its files", async () => {
    const files = ["notes/template.md"];
    const skill = JSON.parse(await read(nova, { name: "standup" }));
    assert.deepEqual(skill, { name: "standup", instructions: "Do the standup.", files });
    assert.equal(JSON.parse(await read(nova, { name: "standup", file: files[0] })).text, "Yesterday:");
  });

  await test.step("a skill's picture is shown", async () => {
    writeInHome(nova, ".agents/skills/travel/map.png", png(2, 2));
    assert.equal(JSON.parse(await read(nova, { name: "travel", file: "map.png" })).imageIds.length, 1);
  });

  await stepWith(test, "symbolic links", "no file outside the skill's folder is read, nor a hidden one", async () => {
    Deno.symlinkSync(`${home.path}/private.txt`, `${home.path}/.claude/skills/standup/link.txt`);
    for (const file of ["../../../private.txt", `${home.path}/.agents/skills/travel/SKILL.md`, "link.txt", ".env"]) {
      assert.match(await read(nova, { name: "standup", file }), /failed.*(outside the shared folder|dot-files)/);
    }
  });

  await test.step("a long skill comes whole, in pages", async () => {
    const body = "Größe 😀 ".repeat(3000).trim();
    addSkill(nova, "long", { body });
    const first = JSON.parse(await read(nova, { name: "long" }));
    const second = JSON.parse(await read(nova, { name: "long", offset: first.nextOffset }));
    assert.deepEqual([first.instructions + second.instructions, second.nextOffset], [body, undefined]);
  });

  await test.step("`nova <skill>` puts the skill beside the request and its attachment", async () => {
    await nova.reply("Nova standup: only the backend", dm, { files: [{ name: "log.txt", bytes: "fixed it" }] });
    const { skill, request, files } = lastTurn(nova);
    assert.deepEqual([skill.instructions, files[0].text], ["Do the standup.", "fixed it"]);
    assert.match(request, /only the backend/);
  });

  await test.step("ordinary speech runs no skill", async () => {
    for (const words of ["standup is at ten", "nova standups are dull", "nova standup's late", "ask nova standup"]) {
      await nova.reply(words);
      assert.equal(lastTurn(nova).skill, undefined, words);
    }
  });

  await test.step("a skill takes no command's place, and is not taken for a mistyped one", async () => {
    for (const name of ["status", "stats"]) addSkill(nova, name);
    const asked = nova.model.requests.length;
    await nova.reply("nova status");
    assert.equal(nova.model.requests.length, asked);
    await nova.reply("nova stats");
    assert.equal(lastTurn(nova).skill.name, "stats");
  });

  await test.step("edits, additions and deletions count at once", async () => {
    for (const name of ["long", "status", "stats"]) {
      Deno.removeSync(`${home.path}/.claude/skills/${name}`, { recursive: true });
    }
    addSkill(nova, "standup", { description: "Changed.", body: "New way." });
    writeInHome(nova, ".agents/skills/work/pdf/skill.md", `\ufeff${skillText("PDF Tools").replaceAll("\n", "\r\n")}`);
    await nova.reply("nova standup");
    const { skills, skill } = lastTurn(nova);
    assert.deepEqual([skills, skill.instructions], [
      ["pdf-tools: Use for PDF Tools.", "standup: Changed.", "travel: Use for travel."],
      "New way.",
    ]);
  });

  await test.step("a skill also runs by its folder's name", async () => {
    await nova.reply("nova pdf merge these");
    assert.equal(lastTurn(nova).skill.name, "pdf-tools");
  });

  await test.step("a skill with disable-model-invocation is had only by name", async () => {
    addSkill(nova, "deploy", { more: "disable-model-invocation: true\n" });
    assert.deepEqual(JSON.parse(await read(nova, { name: "deploy" })).matches, []);
    await nova.reply("nova deploy");
    assert.equal(lastTurn(nova).skill.instructions, "Do the deploy.");
  });

  await stepWith(
    test,
    "symbolic links",
    "`nova skills` lists them, with why each broken one cannot be used",
    async () => {
      writeInHome(nova, ".claude/skills/bare/SKILL.md", "Just text");
      writeInHome(nova, ".claude/skills/empty/README.md", "");
      writeInHome(nova, ".agents/skills/twin/SKILL.md", skillText("standup"));
      Deno.symlinkSync("nowhere", `${home.path}/.claude/skills/gone`);
      Deno.symlinkSync("../../.agents/skills/travel", `${home.path}/.claude/skills/travel`);
      Deno.symlinkSync(home.settingsFolder, `${home.path}/.claude/skills/settings`);
      addSkill(nova, "status");
      const lines = (await nova.reply("nova skills")).replace(/`\/[^`]*\/skills\//g, "`").split("\n");
      const expected = [
        /^You have 5 skill/,
        /^- `deploy` .*only by name/,
        /^- `pdf-tools` Use for PDF Tools\.$/,
        /^- `standup` Changed\.$/,
        /^- `status` .*A command has this name/,
        /^- `travel`/,
        /^$/,
        /Cannot be used/,
        /^- `empty` It has no SKILL\.md/,
        /^- `gone` It is a link that leads nowhere/,
        /^- `settings` It links to a folder that Nova may not read/,
        /^- `bare` SKILL\.md must start with/,
        /^- `twin` .*standup has the same name/,
      ];
      assert.equal(lines.length, expected.length, lines.join("\n"));
      for (const [index, line] of lines.entries()) assert.match(line, expected[index]);
    },
  );

  await stepWith(test, "symbolic links", "running a broken skill tells the model why it cannot be used", async () => {
    await nova.reply("nova bare now");
    assert.match(lastTurn(nova).skill.error, /cannot be used.*must start with/);
  });
});

Deno.test("in a server", async (test) => {
  await using nova = await openCommunity(OPTIONS);
  const { general, alice } = nova;

  await test.step("the model is told of no skill, and can read none", async () => {
    assert.match(await read(nova, { name: "standup" }, general), /failed.*only a skill that the owner has run/);
    assert.doesNotMatch(JSON.stringify(nova.last().body), /Use for/);
  });

  await test.step("the owner runs one without a mention, which opens that one alone", async () => {
    await nova.reply("nova standup", general);
    assert.equal(lastTurn(nova).skill.name, "standup");
    assert.match(await read(nova, { name: "standup", file: "notes/template.md" }, general), /Yesterday/);
    assert.match(await read(nova, { name: "travel" }, general), /failed/);
  });

  await test.step("a member gets neither a skill nor the tool", async () => {
    const request = await nova.chat(alice, "nova travel");
    assert.doesNotMatch(JSON.stringify(request.body), /nova_read_skill|Do the travel|Use for/);
  });

  await test.step("the list is shown only in private", async () => {
    assert.match(await nova.reply("nova skills", general), /Everyone here would see/);
    assert.match((await general.command(nova.owner, nova.bot, "skills").reply).content, /`travel`/);
  });
});

Deno.test("a skill that a crash cuts off is answered once, with the skill", async () => {
  await using nova = await openNova({ ...OPTIONS, script: never });
  nova.dm.post(nova.owner, "nova travel to Oslo");
  await nova.model.until(() => nova.model.requests[0]);
  await nova.restart(() => nova.model.script = (request) => turnOf(request).skill.instructions);
  await nova.told(/travel/);
  await nova.idle();
  assert.deepEqual(texts(nova.dm), ["Do the travel."]);
});

Deno.test("a scheduled prompt can run a skill", async () => {
  const script = (request) => turnOf(request).skill.instructions;
  await using nova = await openNova({ ...OPTIONS, script, now: "2027-06-01T07:00Z" });
  await nova.reply("nova schedule every day at 8am, nova standup");
  nova.clock.jumpTo("2027-06-01T08:00Z");
  await nova.told(/Do the standup\./);
});

Deno.test("without skillRoots the model hears nothing of skills, and `nova skills` says how to add them", async () => {
  await using nova = await openNova();
  assert.match(await nova.reply("nova skills"), /skillRoots/);
  await nova.reply("nova standup today");
  assert.doesNotMatch(JSON.stringify([nova.last().instructions, nova.last().body.tools]), /skill/i);
});
