import { resolve } from "node:path";
import { RUNTIME_FLAGS } from "../../host/sandbox/self.ts";
import { VERSION } from "../../host/version.ts";
import { fail, workerEntries } from "./bundle.ts";

const TRIAL_TIMEOUT_MS = 30_000;

/** The targets of a release, each with Node's name for that platform. */
export const TARGETS: Record<string, string> = {
  "x86_64-unknown-linux-gnu": "linux-x64",
  "aarch64-unknown-linux-gnu": "linux-arm64",
  "x86_64-apple-darwin": "darwin-x64",
  "aarch64-apple-darwin": "darwin-arm64",
  "x86_64-pc-windows-msvc": "win32-x64",
};

/** The targets that the `--target` flags name: by default, this platform. */
export function chooseTargets(named: string[] = [Deno.build.target]): string[] {
  const all = Object.keys(TARGETS);
  const targets = named.flatMap((name) => name === "all" ? all : [name]);
  if (targets.some((target) => !all.includes(target))) fail(`--target takes all, or one of: ${all.join(", ")}`);
  return targets;
}

/**
 * Compiles the built bundle, whose prompts and WebAssembly are already inside its modules. Throws with Deno's own
 * error.
 */
export async function compile(target: string, output: string): Promise<void> {
  const workers = workerEntries(".js").flatMap((entry) => ["--include", `dist/lib/${entry}`]);
  const args = [
    "compile",
    "--no-config",
    "--no-npm",
    "--no-check",
    ...RUNTIME_FLAGS,
    ...workers,
    "--target",
    target,
    "--output",
    output,
  ];
  const { success, stderr } = await new Deno.Command(Deno.execPath(), {
    args: [...args, "dist/lib/main.js"],
    env: { NO_COLOR: "1", RUST_BACKTRACE: "0" },
  }).output();
  if (success) return;
  const said = new TextDecoder().decode(stderr).replace(/^[^]*?(?=^error:)/m, "");
  const isDownload = /https:\S*denort|download(ing)? .*denort/i.test(said);
  throw new Error(
    isDownload
      ? `Cannot compile for ${target}: Deno's base runtime (denort) could not be downloaded. Compile on a machine that ` +
        'can reach it, or use "deno task install" or "deno task pack", which need no download.'
      : `Cannot compile for ${target}:\n${said}`,
  );
}

/** Whether an executable prints the version and answers an MCP handshake. Deletes it if not. */
export async function verifyOrDelete(file: string): Promise<boolean> {
  const home = await Deno.makeTempDir();
  const run = async (command: string, input: string): Promise<string> => {
    const env = { HOME: home, USERPROFILE: home, SYSTEMROOT: Deno.env.get("SYSTEMROOT") ?? "" };
    const pipes = { stdin: "piped", stdout: "piped", stderr: "null" } as const;
    const child = new Deno.Command(resolve(file), {
      args: [command],
      cwd: home,
      clearEnv: true,
      env,
      ...pipes,
      signal: AbortSignal.timeout(TRIAL_TIMEOUT_MS),
    }).spawn();
    const [{ stdout }] = await Promise.all([
      child.output(),
      new Blob([input]).stream().pipeTo(child.stdin).catch(() => {}),
    ]);
    return new TextDecoder().decode(stdout);
  };
  const params = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "compile", version: VERSION } };
  const handshake = `${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params })}\n`;
  const verify = async (): Promise<boolean> =>
    (await run("version", "")).trim() === VERSION &&
    JSON.parse(await run("mcp", handshake)).result.serverInfo.name === "discord-nova";
  const works = await verify().catch(() => false);
  await Deno.remove(home, { recursive: true });
  if (!works) await Deno.remove(file);
  return works;
}
