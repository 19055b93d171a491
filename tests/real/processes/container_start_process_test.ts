// The container's entry point, outside any container. `deno task test:packages` runs it in the image's own files.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setProcessStage } from "../../support/nova.ts";
import { askAsAlice, containerVariables } from "../../support/packaging/container_variables.ts";
import { putProductOnPath } from "../../support/packaging/product_on_path.ts";
import { makeHome, runInHome } from "../../support/product.ts";
import { lacks } from "../../support/systems.ts";

const program = { command: join(import.meta.dirname, "../../../scripts/packaging/container_start.sh"), args: [] };
const ignore = lacks("a POSIX shell");

/** Gives a home the image's variables, and puts `scripts` on its PATH. Returns the path of nova.json. */
function asContainer(home, scripts = {}) {
  const [bin, data, config] = ["scripts", ".local/share", "config"].map((name) => join(home.path, name));
  for (const folder of [bin, data]) mkdirSync(folder, { recursive: true });
  for (const [name, text] of Object.entries({ id: "echo 10001", ...scripts })) {
    writeFileSync(join(bin, name), `#!/bin/sh\n${text}\n`, { mode: 0o755 });
  }
  Object.assign(home.env, { XDG_DATA_HOME: data, XDG_CONFIG_HOME: config, PATH: `${bin}:${home.env.PATH}` });
  return join(config, "discord-mcp/nova.json");
}

/** Plays the program: the settings are whatever NOVA_JSON holds. */
const FAKE = { "discord-nova": '[ "$1" = container-settings ] && printf %s "${NOVA_JSON-}" || echo ran' };

Deno.test("variables alone give Nova its owner and model, in a file that its sandbox cannot touch", {
  ignore,
}, async () => {
  await using nova = await setProcessStage({ program });
  putProductOnPath(nova.home);
  const file = asContainer(nova.home);
  Object.assign(nova.home.env, containerVariables(nova), { NOVA_API_KEY: nova.model.key = "dummy-key" });
  await nova.start();
  assert.equal(await askAsAlice(nova, "hello"), "Re: hello");
  assert.doesNotMatch(readFileSync(file, "utf8"), /dummy-key/);
  const { stdout } = await runInHome(["permissions", "listen"], nova.home);
  const pathsUnder = (heading) => RegExp(`${heading}([^]*?)\\n  \\w`).exec(stdout)[1].match(/(?<= )\/\S+/g);
  const granted = [...pathsUnder("Reads files"), ...pathsUnder("Writes files")];
  assert.deepEqual(granted.filter((path) => file.startsWith(path)), []);
});

Deno.test("the file is made anew at each start, and one that was mounted is never replaced", { ignore }, async () => {
  using home = makeHome();
  const file = asContainer(home, FAKE);
  const start = (NOVA_JSON) => runInHome(["listen"], { ...home, env: { ...home.env, NOVA_JSON } }, "", program);
  await start('{"calls": true}');
  await start("{}");
  assert.match(readFileSync(file, "utf8"), /^\/\/.*\n\{\}\n$/);
  assert.match((await start("")).stderr, /Nova has no model/);
  writeFileSync(file, "mine");
  assert.match((await start("{}")).stderr, /is mounted, and NOVA_ variables are set too/);
  assert.deepEqual([(await start("")).stdout, readFileSync(file, "utf8")], ["ran\n", "mine"]);
});

Deno.test("the fifth start in ten minutes waits two minutes", { ignore }, async () => {
  using home = makeHome({ env: { NOVA_JSON: "{}" } });
  asContainer(home, { ...FAKE, sleep: 'echo "slept $1"' });
  const said = [];
  while (said.length < 5) said.push((await runInHome(["listen"], home, "", program)).stdout);
  assert.deepEqual(said, [...Array(4).fill("ran\n"), "slept 120\nran\n"]);
});
