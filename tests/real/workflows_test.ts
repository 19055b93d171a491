// The files that only GitHub or a container engine runs, checked by the programs that know their formats.
import assert from "node:assert/strict";
import { cpSync, globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import project from "../../deno.json" with { type: "json" };
import { pinnedActionlint, pinnedCompose, pinnedShellcheck } from "../support/packaging/programs.ts";
import { makeHome, runInHome } from "../support/product.ts";

const ROOT = join(import.meta.dirname, "../..");
const WORKFLOWS = globSync(join(ROOT, ".github/workflows/*.yml"));

async function check(command, args, home) {
  const { code, stdout, stderr } = await runInHome(args, home, "", { command, args: [] });
  assert.equal(code, 0, stdout + stderr);
  return stdout;
}

Deno.test("actionlint accepts the workflows, and ShellCheck their scripts and the packages'", async () => {
  using home = makeHome();
  assert.equal(WORKFLOWS.length, 2);
  await check(pinnedActionlint(), ["-shellcheck", pinnedShellcheck(), ...WORKFLOWS], home);
  await check(pinnedShellcheck(), globSync(join(ROOT, "scripts/packaging/*.sh")), home);
});

Deno.test("the workflows and the Dockerfile name this Deno, and only tasks and scripts that exist", () => {
  const text = [...WORKFLOWS, join(ROOT, "Dockerfile")].map((file) => readFileSync(file, "utf8")).join("\n");
  const named = (pattern) => [...new Set(text.match(pattern))];
  assert.deepEqual(named(/(?<=deno-version: |denoland\/deno:)\S+/g), [Deno.version.deno]);
  assert.deepEqual(named(/(?<=deno task )[\w:]+/g).filter((name) => !project.tasks[name]), []);
  assert.deepEqual(named(/\b(scripts|tests)\/[\w/.]+/g).filter((path) => !globSync(join(ROOT, path))[0]), []);
});

Deno.test("Compose reads compose.yaml: a volume, the variables of .env, and the dashboard on loopback", async () => {
  using home = makeHome({ files: { "~/.env": `NOVA_DASHBOARD_PORT=9000\nNOVA_JSON='{"$schema": "a # b"}'\n` } });
  cpSync(join(ROOT, "compose.yaml"), join(home.path, "compose.yaml"));
  const { nova } = JSON.parse(await check(pinnedCompose(), ["config", "--format", "json"], home)).services;
  assert.deepEqual(nova.ports.map((one) => [one.host_ip, one.published, one.target]), [["127.0.0.1", "9000", 9000]]);
  assert.deepEqual(nova.volumes.map(({ type, target }) => [type, target]), [["volume", "/data"]]);
  // Compose prints a dollar sign twice.
  assert.equal(nova.environment.NOVA_JSON, '{"$$schema": "a # b"}');
});
