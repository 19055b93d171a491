import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { SERVICE_NAME } from "../../cli/service/entry.ts";
import { systemdUnit } from "../../cli/service/systemd_unit.ts";
import project from "../../package.json" with { type: "json" };
import { LICENCES } from "./bundle.ts";
import { COMPLETION_FILES } from "./tree.ts";

/** Go checks the module against its checksum database, and keeps the build for the next run. */
const NFPM = ["run", "github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.45.2"];

const COMMAND = "/usr/bin/discord-nova";
const FOLDER = "/usr/lib/discord-nova";

const AFTER_INSTALL = `#!/bin/sh
# dpkg gives "configure" and any earlier version, and rpm the number of versions that are installed.
case $1:\${2-} in
  configure: | 1:) echo "Next, as the user who will run Nova: discord-nova setup" ;;
  configure:* | [2-9]:) echo "Restart Nova and your MCP clients to use this version of discord-nova." ;;
esac
`;

export interface PackageDetails {
  description: string;
  maintainer: string;
  homepage?: string;
}

/** Writes a Linux target's deb and rpm into `folder`, and gives their paths. */
export function writeLinuxPackages(
  target: string,
  { tree, work, folder }: { tree: string; work: string; folder: string },
  details: PackageDetails,
): string[] {
  const write = (name: string, text: string): string => {
    Deno.writeTextFileSync(join(work, name), text);
    return join(work, name);
  };
  const file = (src: string, dst: string, packager?: string) => ({ src, dst, packager, file_info: { mode: 0o644 } });
  const completions = (shell: keyof typeof COMPLETION_FILES): string =>
    join(tree, "completions", COMPLETION_FILES[shell]);
  const [processor] = target.split("-");
  const arch = processor === "x86_64" ? "amd64" : "arm64";

  // JSON is YAML too.
  const config = write(
    "nfpm.yaml",
    JSON.stringify({
      name: "discord-nova",
      version: project.version,
      license: project.license,
      section: "net",
      arch,
      ...details,
      contents: [
        { src: tree, dst: FOLDER, type: "tree" },
        { src: "../lib/discord-nova/discord-nova", dst: COMMAND, type: "symlink" },
        // A user's unit, since Nova works with one person's settings, logins and projects.
        file(
          write("unit", systemdUnit({ command: [COMMAND, "listen"] })),
          `/usr/lib/systemd/user/${SERVICE_NAME}.service`,
        ),
        file(completions("bash"), "/usr/share/bash-completion/completions/discord-nova"),
        file(completions("fish"), "/usr/share/fish/vendor_completions.d/discord-nova.fish"),
        file(completions("zsh"), "/usr/share/zsh/vendor-completions/_discord-nova", "deb"),
        file(completions("zsh"), "/usr/share/zsh/site-functions/_discord-nova", "rpm"),
        file(join(tree, "lib", LICENCES), "/usr/share/doc/discord-nova/copyright", "deb"),
      ],
      scripts: { postinstall: write("postinstall", AFTER_INSTALL) },
      overrides: {
        deb: { depends: ["libc6 (>= 2.27)", "libgcc-s1"], recommends: ["procps"], suggests: ["ffmpeg", "git"] },
        rpm: { depends: ["glibc"], recommends: ["/usr/bin/ps"], suggests: ["/usr/bin/ffmpeg", "git"] },
      },
    }),
  );
  return [`discord-nova_${project.version}_${arch}.deb`, `discord-nova-${project.version}-1.${processor}.rpm`].map(
    (name) => {
      execFileSync("go", [...NFPM, "package", "--config", config, "--target", join(folder, name)]);
      return join(folder, name);
    },
  );
}
