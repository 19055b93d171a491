import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { setStage, started } from "./nova.ts";

const STAND_IN = fileURLToPath(new URL("./codex_stand_in.js", import.meta.url));
export const STAND_IN_SCRIPT =
  `#!/bin/sh\nexec "${Deno.execPath()}" run -q --no-config --allow-read --allow-write --allow-env "${STAND_IN}"\n`;

/** Whether a message matches, with or without the line of figures that ends an answer. */
export const matchesAnswer = (pattern, content) =>
  pattern.test(content) || pattern.test(content.replace(/\n-# (<@\d+>|Changed: |\d+ (s|min)\b).*$/, ""));

/** Makes a repository with one commit of what is in the folder. */
export function commitAll(root, { env: { PATH } }) {
  const commit = "-c user.name=t -c user.email=t@example.invalid commit -qm Start --allow-empty";
  for (const args of ["init -q", "add .", commit]) execFileSync("git", args.split(" "), { cwd: root, env: { PATH } });
}

/**
 * A listener whose DM is attached to the workspace `app`, with `codex_stand_in.js` as its coding agent. Outside
 * tests/real, where git may be missing, `isRepository` must be false.
 */
export async function openWithStandIn({ coding, settings, flags = [], isRepository = true, ...options } = {}) {
  const nova = await setStage({
    ...options,
    settings: (stage) => ({
      coding: { workspaces: [{ id: "app", root: "~/app" }], codex: { command: "~/codex" }, ...coding },
      ...settings?.(stage),
    }),
    files: {
      "~/prompts.jsonl": "",
      "~/app/README.md": "# App\n",
      "~/codex": STAND_IN_SCRIPT,
    },
  });
  nova.root = `${nova.home.path}/app`;
  /** The first message of Nova's that matches, even a preview, which `told` passes over as a progress message. */
  nova.answered = (pattern, channel = nova.dm) =>
    nova.discord.until(
      () => channel.messages.find(({ author, content }) => author.bot && matchesAnswer(pattern, content)),
      `${pattern}`,
    );
  /** All that the coding agents have been asked. */
  nova.prompts = () =>
    Deno.readTextFileSync(`${nova.home.path}/prompts.jsonl`).split("\n").filter(Boolean).map((line) =>
      JSON.parse(line)
    );
  nova.turnsLeft = (count) =>
    nova.statusWhen(({ details }) => details?.places.dms.coding.turns === count, `${count} coding turns`);
  Deno.chmodSync(`${nova.home.path}/codex`, 0o755);
  if (isRepository) commitAll(nova.root, nova.home);
  await started(nova, ...flags);
  await nova.dm.command(nova.owner, nova.bot, "code attach").reply;
  return nova;
}

/** An entry of `coding.agents` that runs `acp_stand_in.js`. */
export const acpStandIn = (...traits) => ({
  command: Deno.execPath(),
  args: ["run", "-q", "--no-config", "-A", fileURLToPath(new URL("./acp_stand_in.js", import.meta.url)), ...traits],
});
