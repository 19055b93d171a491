import assert from "node:assert/strict";
import { chmodSync, readdirSync, writeFileSync } from "node:fs";
import { setProcessStage, texts } from "../../support/nova.ts";
import { outputOf, spawnProduct } from "../../support/product.ts";
import { lacks } from "../../support/systems.ts";

/** Starts the unit's own command with the unit's own variables, and nothing of the shell's. */
const SYSTEMCTL = `#!/bin/sh
unit=$HOME/.config/systemd/user/discord-nova.service
case $2 in
show) [ -e "$HOME/pid" ] && printf 'UnitFileState=enabled\\nActiveState=active\\n' ;;
restart)
  eval "set -- $(sed -n 's/^Environment=//p' "$unit" | tr '\\n' ' ') $(sed -n 's/^ExecStart=//p' "$unit")"
  env -i HOME="$HOME" "$@" </dev/null >"$HOME/journal" 2>&1 &
  echo $! >"$HOME/pid" ;;
disable) kill "$(cat "$HOME/pid")"; rm "$HOME/pid" ;;
esac
exit 0
`;

Deno.test("Nova as a service", { ignore: Deno.build.os !== "linux" }, async (test) => {
  const standIns = { "~/bin/systemctl": SYSTEMCTL, "~/bin/loginctl": "#!/bin/sh\necho Linger=no" };
  await using nova = await setProcessStage({ files: { ...standIns, ".env": "" } });
  const { home, dm, bot } = nova;
  for (const name of Object.keys(standIns)) chmodSync(name.replace("~", home.path), 0o755);
  home.env.PATH = `${home.path}/bin:${home.env.PATH}`;
  const succeeds = async (...args) => {
    const { code, stdout, stderr } = await nova.cli(...args);
    assert.equal(code, 0, stdout + stderr);
    return stdout;
  };

  await test.step("is refused while the token is only in the shell", async () => {
    assert.match((await nova.cli("service", "install")).stderr, /gets no secret from this shell, only from .*\.env/);
  });

  await test.step("answers once install says that it has started", async () => {
    writeFileSync(`${home.settingsFolder}/.env`, `DISCORD_TOKEN=${bot.token}`);
    assert.match(await succeeds("service", "install"), /Started Nova as a systemd service.*enable-linger/);
    assert.equal(await nova.reply("before"), "Re: before");
  });

  await test.step("is backed up and restored while it runs, and answers nothing twice", async () => {
    await succeeds("backup", "new/");
    await nova.reply("after");
    const file = `new/${readdirSync(`${home.path}/new`)[0]}`;
    assert.match(await succeeds("restore", file), /Restored the backup of .*\n.*\nNova \(default\) is running again/);
    await nova.told(/restored from a backup/);
    await nova.reply("new");
    assert.deepEqual(texts(dm).filter((text) => text.startsWith("Re:")), ["Re: before", "Re: after", "Re: new"]);
  });

  await test.step("is still the service's after that", async () => {
    assert.match(await succeeds("service", "status"), /is installed, and active\.\nNova .*: running/);
    assert.equal(`${(await nova.status()).supervisorPid}`, Deno.readTextFileSync(`${home.path}/pid`).trim());
  });

  await test.step("ends at uninstall", async () => {
    await succeeds("service", "uninstall");
    await nova.statusWhen(({ state }) => state === "stopped");
  });
});

Deno.test(
  "doctor --live deletes its message at Ctrl+C, and reports",
  { ignore: lacks("signals") },
  async () => {
    await using nova = await setProcessStage();
    const search = nova.discord.faults.hold({ path: /messages\/search$/ });
    const child = spawnProduct(["doctor", "--live", "#general"], nova.home);
    await search.reached;
    assert.equal(nova.general.messages.length, 1);
    child.kill("SIGINT");
    const [{ code, stdout }] = await Promise.all([outputOf(child, "doctor --live"), child.stdin.close()]);
    search.release();
    assert.deepEqual([code, nova.general.messages.length], [130, 0]);
    assert.match(new TextDecoder().decode(stdout), /ok +react.*\nskip +search: interrupted\nok +clean up/);
  },
);
