import { spawnSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import source from "../../package.json" with { type: "json" };
import { fail } from "./bundle.ts";

/** The npm packages in which Deno's makers publish its builds, by Node's names for platforms, such as `darwin-arm64`. */
const PACKAGES = new Map(
  Object.entries(source.optionalDependencies)
    .map(([name, version]) => [name.replace(/^@deno\/|-glibc$/g, ""), { name, version }]),
);

export const PLATFORMS: string[] = [...PACKAGES.keys()];

/** Has npm put a platform's build of the pinned Deno in `folder`, and gives the program's path. */
export function fetchDeno(platform: string, folder: string): string {
  const { name, version } = PACKAGES.get(platform) ?? fail(`Deno has no build for ${platform}.`);
  mkdirSync(folder, { recursive: true });
  // npm installs another platform's package only by force. On Windows, only a shell can start npm.
  const command = `npm install --prefix . --force --ignore-scripts --loglevel error ${name}@${version}`;
  const { status } = spawnSync(command, { cwd: folder, shell: true, stdio: ["ignore", "ignore", "inherit"] });
  if (status !== 0) fail(`npm could not fetch ${name}. Check npm and the network, and try again.`);
  return join(folder, "node_modules", name, platform.startsWith("win32") ? "deno.exe" : "deno");
}
