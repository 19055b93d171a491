// The Dockerfile's steps, run by a script, and then its entry point under the limits of compose.yaml that need no
// engine. It needs root, and `deno task test:packages` runs it.
import assert from "node:assert/strict";
import { chmodSync, chownSync, existsSync, mkdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { freePort } from "../../support/dashboard.ts";
import { setProcessStage } from "../../support/nova.ts";
import { askAsAlice, containerVariables } from "../../support/packaging/container_variables.ts";
import { outputOfLine } from "../../support/packaging/debian_root.ts";
import { buildImage } from "../../support/packaging/dockerfile.ts";

const USER = 10001;
const image = await buildImage(join(import.meta.dirname, "../../.."));
Deno.test.afterAll(image[Symbol.dispose]);

/** A container with a read-only root, fresh temporary folders, and a volume that belongs to `volumeOwner`. */
function containerOn(nova, { env, user = image.user, volumeOwner = USER }) {
  const mounts = Object.fromEntries(["/data", "/tmp", "/config"].map((path) => [path, join(nova.home.path, path)]));
  for (const [inside, path] of Object.entries(mounts)) {
    mkdirSync(path);
    chmodSync(path, inside === "/data" ? 0o755 : 0o1777);
  }
  chownSync(mounts["/data"], volumeOwner, volumeOwner);
  // tini is not process 1 here, and warns of that without this variable.
  const options = { env: { ...image.env, TINI_SUBREAPER: "1", ...env }, user, mounts, readOnly: true };
  const line = (words) => image.root.commandLine(words, options);
  return {
    volume: mounts["/data"],
    exec: (...words) => outputOfLine(line(words)),
    /** Gives a function that stops it as an engine does, and gives its exit code. */
    async start() {
      const [command, ...args] = line(image.entrypoint);
      assert.deepEqual(image.cmd, ["listen"]);
      nova.program = { command, args };
      const { child, ended } = await nova.start();
      return () => (child.kill("SIGTERM"), ended);
    },
  };
}

Deno.test("from variables alone it answers, serves the dashboard, is healthy while it runs, and stops cleanly", async () => {
  await using nova = await setProcessStage();
  const [port, password] = [freePort(), "a password of some length"];
  const env = {
    ...containerVariables(nova, { dashboard: { host: "127.0.0.1" } }),
    NOVA_DASHBOARD_PASSWORD: password,
    PORT: port,
  };
  const container = containerOn(nova, { env });
  const stop = await container.start();
  try {
    assert.equal(await askAsAlice(nova, "hello"), "Re: hello");
    const origin = `http://127.0.0.1:${port}`;
    const headers = { Origin: origin, "Content-Type": "application/json" };
    const signIn = await fetch(`${origin}/sign-in`, { method: "POST", headers, body: JSON.stringify({ password }) });
    assert.equal((await signIn.json()).ok, true);
    assert.match(await container.exec(...image.healthcheck), /: running/);
    assert.equal(JSON.parse(await container.exec("discord-nova", "doctor", "--json")).ok, true);
    assert.match(await container.exec("ffmpeg", "-encoders"), /libopus/);
  } finally {
    assert.equal(await stop(), 0);
  }
  await assert.rejects(container.exec(...image.healthcheck), /: stopped/);
  assert.equal(statSync(join(container.volume, "discord-mcp")).uid, USER);
});

Deno.test("started as root on a volume of root's, it takes the volume and runs Nova as its own user", async () => {
  await using nova = await setProcessStage();
  const container = containerOn(nova, { env: containerVariables(nova), user: "0:0", volumeOwner: 0 });
  const stop = await container.start();
  try {
    const [{ supervisorPid, listenerPid }] = JSON.parse(await container.exec("discord-nova", "status", "--json"));
    assert.deepEqual([supervisorPid, listenerPid].map((pid) => statSync(`/proc/${pid}`).uid), [USER, USER]);
  } finally {
    await stop();
  }
});

Deno.test("a volume that its user cannot write to stops it, with the fix", async () => {
  await using nova = await setProcessStage();
  const container = containerOn(nova, { env: containerVariables(nova), volumeOwner: 0 });
  await assert.rejects(container.exec(...image.entrypoint, ...image.cmd), /cannot write to \/data.*RAILWAY_RUN_UID=0/);
  assert.ok(!existsSync(join(container.volume, "home")));
});
