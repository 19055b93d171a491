// Files of a coding session, in the real sandbox. A stand-in plays the agent.
import assert from "node:assert/strict";
import { openWithStandIn } from "../../support/coding_stand_in.ts";
import { lacks } from "../../support/systems.ts";

Deno.test("a session's files, by the rules for local files", { ignore: lacks("a POSIX shell") }, async (test) => {
  await using nova = await openWithStandIn({ realProcess: true });
  const { dm, owner, bot, root, home } = nova;
  const file = async (path) => await dm.command(owner, bot, "code file", { path }).reply;
  const attached = () => dm.messages.flatMap(({ files }) => files.map(({ filename }) => filename));
  const files = {
    ".env": "A=1",
    "id_rsa": "",
    "notes.txt": bot.token,
    "big.bin": "",
    "../out.txt": "",
  };
  for (const [name, text] of Object.entries(files)) Deno.writeTextFileSync(`${root}/${name}`, text);
  Deno.truncateSync(`${root}/big.bin`, 21 * 2 ** 20);
  Deno.symlinkSync(`${home.path}/out.txt`, `${root}/link.txt`);
  Deno.symlinkSync(home.path, `${root}/.playwright-mcp`);
  Deno.writeTextFileSync(`${home.path}/photo.png`, "private");

  await test.step("code file refuses what those rules refuse", async () => {
    const refusals = {
      ".env": /dot-files/,
      ".git/config": /dot-files/,
      "id_rsa": /key files/,
      "notes.txt": /a bot's token/,
      "big.bin": /larger than the limit/,
      "../out.txt": /outside/,
      "~/out.txt": /outside/,
      "link.txt": /outside/,
      ".playwright-mcp/photo.png": /outside/,
    };
    for (const [path, why] of Object.entries(refusals)) assert.match((await file(path)).content, why, path);
    assert.deepEqual(attached(), []);
  });

  await test.step("suggestions have only the names that may be shared", async () => {
    const suggestions = await dm.autocomplete(owner, bot, "code file", { path: "" }).choices;
    assert.deepEqual(suggestions.map(({ value }) => value).sort(), ["README.md", "big.bin", "notes.txt"]);
  });

  await test.step("a mistyped name is offered the nearest, whose button attaches it", async () => {
    dm.post(owner, "code file raedme.md");
    (await nova.answered(/no such file[^]*1\. README\.md/)).press(owner, "Attach 1");
    assert.equal(new TextDecoder().decode((await nova.answered(/^README\.md$/)).files[0].bytes), "# App\n");
  });

  await test.step("the agent can show ten files in a turn, and no secret", async () => {
    const names = Array.from({ length: 11 }, (_, index) => `${index}.txt`);
    for (const name of names) Deno.writeTextFileSync(`${root}/${name}`, name);
    dm.post(owner, `show .env notes.txt ${names.join(" ")}`);
    await nova.answered(/dot-files[^]*a bot's token[^]*can show only 10 files/);
    assert.deepEqual(attached().slice(1), names.slice(0, 10));
  });
});
