/** Writes Claude Desktop's extension to dist/: the bundle with one platform's Deno, validated and packed by `mcpb`. */
import { execSync } from "node:child_process";
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { runFlags } from "../host/sandbox/self.ts";
import { VERSION } from "../host/version.ts";
import source from "../package.json" with { type: "json" };
import { fail, readFlags } from "./packaging/bundle.ts";
import { fetchDeno, PLATFORMS } from "./packaging/fetch_deno.ts";

const MCPB = "npx --yes @anthropic-ai/mcpb@2.1.2";
const FOLDER = "dist/mcpb";

/**
 * Makes the program that follows runnable, and runs it. Claude Desktop may unpack every file with the mode 600:
 * https://github.com/modelcontextprotocol/mcpb/issues/294
 */
const MAKE_RUNNABLE = ["/bin/sh", "-c", '[ -x "$0" ] || /bin/chmod u+x "$0"; exec "$0" "$@"'];

function manifestFor(platform: string, deno: string): object {
  const denoLine = [`\${__dirname}/${deno}`, "run", ...runFlags("main.js"), "${__dirname}/lib/main.js", "mcp"];
  const [command, ...args] = platform === "win32" ? denoLine : [...MAKE_RUNNABLE, ...denoLine];
  return {
    manifest_version: "0.3",
    name: source.name,
    display_name: "Discord",
    version: VERSION,
    description: "Read, search and write Discord through your own bot.",
    author: { name: source.name },
    license: source.license,
    server: {
      type: "binary",
      entry_point: deno,
      mcp_config: {
        command,
        args,
        env: { DISCORD_TOKEN: "${user_config.token}" },
      },
    },
    tools_generated: true,
    prompts_generated: true,
    compatibility: { platforms: [platform] },
    user_config: {
      token: {
        type: "string",
        title: "Bot token",
        description: "From the Bot page of your application at https://discord.com/developers/applications. " +
          "Turn on Message Content Intent there too.",
        sensitive: true,
        required: true,
      },
    },
  };
}

function run(command: string): void {
  try {
    execSync(command, { cwd: FOLDER, stdio: ["ignore", "pipe", "inherit"] });
  } catch (error) {
    fail(`"${command}" failed.\n${Object(error).stdout}`);
  }
}

function pack(target: string): void {
  if (!PLATFORMS.includes(target)) fail(`--target takes all, or one of ${PLATFORMS.join(", ")}.`);
  const [platform = ""] = target.split("-");
  const deno = platform === "win32" ? "deno.exe" : "deno";
  const file = `${source.name}-${VERSION}-${target}.mcpb`;
  rmSync(FOLDER, { recursive: true, force: true });
  cpSync("dist/lib", join(FOLDER, "extension/lib"), { recursive: true });
  cpSync("LICENSE", join(FOLDER, "extension/LICENSE"));
  Deno.renameSync(fetchDeno(target, FOLDER), join(FOLDER, "extension", deno));
  Deno.writeTextFileSync(join(FOLDER, "extension/manifest.json"), JSON.stringify(manifestFor(platform, deno), null, 2));
  run(`${MCPB} validate extension/manifest.json`);
  run(`${MCPB} pack extension ../${file}`);
  rmSync(FOLDER, { recursive: true });
  console.log(`Built dist/${file}`);
}

const { target = `${process.platform}-${process.arch}` } = readFlags({ target: { type: "string" } });
// A manifest cannot name a CPU, so each gets its own file.
for (const one of target === "all" ? PLATFORMS : [target]) pack(one);
