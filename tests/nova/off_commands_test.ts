// Walks every manifest, so a new command or a new feature is tested without being named here.
import assert from "node:assert/strict";
import { outlineOf } from "../../nova/api/command_outline.ts";
import { typedName } from "../../nova/api/command.ts";
import { COMMAND_OUTLINES } from "../../nova/launch/command_outlines.ts";
import { MANIFESTS } from "../../nova/launch/manifests.ts";
import { exampleSettings } from "../../scripts/settings_reference.ts";
import { freePort } from "../support/dashboard.ts";
import { addFeature } from "../support/features.ts";
import { setStage, started } from "../support/nova.ts";

/** Every top-level key of a feature's that is true by default, as false. */
const SWITCHED_OFF = Object.fromEntries(
  MANIFESTS.flatMap(({ keys }) => Object.entries(keys?.("/") ?? {}))
    .filter(([, schema]) => schema.safeParse(undefined).data === true).map(([key]) => [key, false]),
);

/** Records the commands of each feature that opens, by its name, until it is disposed. */
function recordCommands() {
  const stack = Object.assign(new DisposableStack(), { byFeature: new Map() });
  for (const manifest of MANIFESTS) {
    const { name, load } = manifest;
    stack.defer(() => manifest.load = load);
    manifest.load = async (settings) => {
      const { open } = await load(settings);
      const record = (feature) => (stack.byFeature.set(name, feature.commands ?? []), feature);
      return { open: (context) => record(open(context)) };
    };
  }
  return stack;
}

Deno.test("the commands of a feature that is off", async (test) => {
  using opened = recordCommands();
  using probe = addFeature();
  await using nova = await setStage({
    settings: ({ server }) => ({
      ...exampleSettings(),
      community: { [server.id]: {} },
      dashboard: { port: freePort() },
    }),
    env: { OPENROUTER_API_KEY: "unused" },
  });
  const { dm, general, owner, bot, home, mention } = nova;
  // Discord goes on listing the slash commands that this first start registers.
  await started(nova);
  await nova.stop();
  const whileOn = new Map(opened.byFeature);
  opened.byFeature.clear();
  const path = `${home.settingsFolder}/nova.json`;
  const { agent } = JSON.parse(Deno.readTextFileSync(path));
  Deno.writeTextFileSync(path, JSON.stringify({ agent, ...SWITCHED_OFF }));
  await nova.start();
  const off = MANIFESTS.filter(({ name }) => !opened.byFeature.has(name) && whileOn.get(name)?.length > 0);
  const having = (surface) =>
    off.flatMap(({ name, whenOff, isChatWhenOff }) =>
      whileOn.get(name).filter(({ surfaces }) => surfaces.includes(surface)).map((command) => ({
        ...command,
        whenOff,
        isChatWhenOff,
      }))
    );
  const messageOf = (feature) => MANIFESTS.find(({ name }) => name === feature).whenOff;

  await test.step("have a reply that says how to turn it on", () => {
    assert.ok(off.length >= 5);
    for (const { name, whenOff = "" } of off) assert.match(whenOff, /nova\.json.*`nova reload`/, name);
  });

  await test.step("have outlines that are up to date", () => {
    for (const { name } of off) {
      const outlines = JSON.parse(JSON.stringify(whileOn.get(name).map(outlineOf)));
      assert.deepEqual(COMMAND_OUTLINES[name], outlines, "Run: deno task generate");
    }
  });

  await test.step("give that reply when typed, by name or alias", async () => {
    for (const { name, alias, whenOff, isChatWhenOff } of having("text")) {
      for (const one of [name, alias].filter(Boolean)) {
        assert.equal(await nova.reply(isChatWhenOff ? `/nova ${one}` : typedName(one)), whenOff, one);
      }
    }
  });

  await test.step("give it however they can be typed while it is on", async () => {
    const typed = {
      dashboard: ["Nova, dashboard please!", "nova dashboard sign out", "/nova dashboard", "NOVA DASHBOARD?"],
      coding: ["code start fix the tests", "/code task new login", "nova code diff", "nova code", "nova tasks list"],
    };
    for (const [feature, texts] of Object.entries(typed)) {
      for (const text of texts) assert.equal(await nova.reply(text), messageOf(feature), text);
    }
    assert.equal(await nova.reply(`${mention} nova dashboard`, general), messageOf("dashboard"));
  });

  await test.step("give it as slash commands", async () => {
    for (const { name, options, argument, whenOff } of having("slash")) {
      const required = (options ?? [argument]).filter((one) => one?.required);
      const values = Object.fromEntries(required.map(({ name, choices }) => [name, choices?.[0] ?? "x"]));
      assert.equal((await dm.command(owner, bot, name, values).reply).content, whenOff, name);
    }
  });

  await test.step("are known by name where Discord no longer lists them, for a client that still does", () => {
    for (const surface of ["subcommand", "server"]) {
      for (const { name, whenOff } of having(surface)) {
        assert.equal(probe.context.commands.whyOff(name, surface), whenOff);
      }
    }
  });

  await test.step("give it to the MCP tool", async () => {
    for (const { name, whenOff } of having("tool")) assert.equal((await nova.order(name)).error, whenOff, name);
  });

  await test.step("have reached no model", () => assert.deepEqual(nova.model.requests, []));

  await test.step("leave a sentence that starts like one to the model", async () => {
    for (const text of ["code stop words out of the index", "nova dashboard ideas for my shop"]) {
      assert.equal(await nova.reply(text), `Re: ${text}`);
    }
  });

  await test.step("are left to the model if they are everyday words", async () => {
    for (const words of ["songs", "songs play a big role", "nova imagine a cat", "nova video", "nova song about tea"]) {
      assert.equal(await nova.reply(words), `Re: ${words}`);
    }
  });

  await test.step("are not looked for in what the owner says to others", async () => {
    general.post(owner, "code diff");
    assert.equal(await nova.reply(`${mention} hello`, general), "Re: @nova hello");
  });
});
