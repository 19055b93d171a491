import assert from "node:assert/strict";
import { copyFileSync, mkdirSync, rmSync } from "node:fs";
import { setProcessStage } from "../../support/nova.ts";
import { PRODUCT, runInHome } from "../../support/product.ts";

// It copies and removes Deno itself, which NOVA_BIN does not name.
const ignore = Deno.build.os !== "linux" || Deno.env.has("NOVA_BIN");

Deno.test("once an upgrade has removed Nova's files", { ignore }, async (test) => {
  await using nova = await setProcessStage();
  const folder = `${nova.home.path}/installed`;
  mkdirSync(folder);
  copyFileSync(PRODUCT.command, `${folder}/program`);
  const started = await runInHome(["listen", "--detach"], nova.home, "", { ...PRODUCT, command: `${folder}/program` });
  await using _stop = { [Symbol.asyncDispose]: () => nova.cliInProcess("stop") };
  assert.equal(started.code, 0, started.stderr);
  rmSync(folder, { recursive: true });

  await test.step("a reload is refused with that reason", async () => {
    assert.match((await nova.cliInProcess("reload")).stderr, /Not reloaded.*upgraded or removed/);
  });

  await test.step("a crash ends Nova with that reason", async () => {
    Deno.kill((await nova.status()).listenerPid, "SIGKILL");
    const { lastError } = await nova.statusWhen(({ state }) => state === "failed");
    assert.match(lastError, /could not be restarted.*upgraded or removed/);
  });
});
