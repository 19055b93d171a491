// Runs a Dockerfile's own steps with no container engine. Each base image is played by a fresh Debian, and an
// instruction that is not known here fails.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { dirname, join, matchesGlob } from "node:path";
import { RUNTIME_VARIABLES } from "../product.ts";
import { DEBIAN, debianRoot } from "./debian_root.ts";

/** Gives the last stage: its files as `root`, and its `env`, `user`, `entrypoint`, `cmd` and `healthcheck`. */
export async function buildImage(context) {
  using cleanUp = new DisposableStack();
  const stages = new Map();
  let stage;
  const steps = {
    FROM(text) {
      const [image, , name] = text.split(" ");
      stage = { root: cleanUp.use(debianRoot()), env: {}, cwd: "/", user: "0:0", mounts: {} };
      stages.set(name, stage);
      if (image === `debian:${DEBIAN}-slim`) return;
      assert.equal(image, `denoland/deno:${Deno.version.deno}`);
      // That image is Debian with Deno. This machine's cache saves fetching the libraries again.
      const { PATH: _, DENO_DIR, ...registry } = RUNTIME_VARIABLES;
      stage.mounts = { "/usr/bin/deno": Deno.execPath(), "/deno-dir": DENO_DIR };
      stage.env = { ...registry, DENO_DIR: "/deno-dir" };
    },
    WORKDIR: (path) => stage.root.sh(`mkdir -p ${path}`).then(() => stage.cwd = path),
    RUN: (script) => stage.root.sh(script, stage),
    COPY(text) {
      const [, from, source, target] = /^(?:--from=(\S+) )?([^-\s]\S*) (\S+)$/.exec(text);
      const destination = join(stage.root.changes, target.startsWith("/") ? target : join(stage.cwd, target));
      mkdirSync(dirname(destination), { recursive: true });
      if (from) return cpSync(join(stages.get(from).root.changes, source), destination, { recursive: true });
      const files = contextFiles(context).filter((file) => source === "." || file === source);
      assert.ok(files.length > 0, `${source} is not in the build's context`);
      for (const file of files) cpSync(join(context, file), source === "." ? join(destination, file) : destination);
    },
    ENV: (text) => Object.assign(stage.env, Object.fromEntries(text.split(" ").map((one) => one.split("=")))),
    USER: (user) => stage.user = user,
    EXPOSE() {},
    HEALTHCHECK: (text) => stage.healthcheck = JSON.parse(text.split(" CMD ")[1]),
    ENTRYPOINT: (text) => stage.entrypoint = JSON.parse(text),
    CMD: (text) => stage.cmd = JSON.parse(text),
  };
  const lines = readFileSync(join(context, "Dockerfile"), "utf8").replaceAll("\\\n", "");
  for (const [, instruction, text] of lines.matchAll(/^([^#\s]+) (.*)$/gm)) await steps[instruction](text);
  const kept = cleanUp.move();
  return { ...stage, [Symbol.dispose]: () => kept.dispose() };
}

/** The files of a clone that .dockerignore lets through. */
function contextFiles(context) {
  const ignored = readFileSync(join(context, ".dockerignore"), "utf8").trim().split("\n");
  return execFileSync("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], { cwd: context })
    .toString().split("\0").filter((file) => file && existsSync(join(context, file)))
    .filter((file) => !ignored.some((pattern) => matchesGlob(file, `{${pattern},${pattern}/**}`)));
}
