import project from "../../package.json" with { type: "json" };
import { archiveName, COMPLETION_FILES } from "./tree.ts";

export interface FormulaDetails {
  description: string;
  homepage: string;
  /** The address of the folder that has this release's archives. */
  url: string;
  /** The SHA-256 of each target's archive. */
  checksums: Record<string, string>;
}

const SYSTEMS = { on_macos: "apple-darwin", on_linux: "unknown-linux-gnu" };
const PROCESSORS = { on_arm: "aarch64", on_intel: "x86_64" };

/** A Ruby string, in which `#` starts no code. */
const quote = (text: string): string => JSON.stringify(text).replaceAll("#", "\\#");

const block = (name: string, lines: string[]): string[] =>
  lines.length > 0 ? [`${name} do`, ...lines.map((line) => `  ${line}`), "end"] : [];

/** The formula that installs a release's archives. */
export function homebrewFormula({ description, homepage, url, checksums }: FormulaDetails): string {
  const download = (target: string): string[] =>
    checksums[target] ? [`url ${quote(`${url}/${archiveName(target)}`)}`, `sha256 ${quote(checksums[target])}`] : [];
  const downloads = Object.entries(SYSTEMS).flatMap(([onSystem, system]) =>
    block(onSystem, Object.entries(PROCESSORS).flatMap(([on, name]) => block(on, download(`${name}-${system}`))))
  );
  return `class DiscordNova < Formula
  desc ${quote(description)}
  homepage ${quote(homepage)}
  version ${quote(project.version)}
  license ${quote(project.license)}

  ${downloads.join("\n  ")}

  def install
    bash_completion.install "completions/${COMPLETION_FILES.bash}" => "discord-nova"
    zsh_completion.install "completions/${COMPLETION_FILES.zsh}"
    fish_completion.install "completions/${COMPLETION_FILES.fish}"
    libexec.install "discord-nova", "deno", "lib", "nova.schema.json"
    bin.install_symlink libexec/"discord-nova"
  end

  def caveats
    <<~EOS
      Next: discord-nova setup
      To start Nova when you log in: discord-nova service install
    EOS
  end

  test do
    assert_equal version.to_s, shell_output("#{bin}/discord-nova version").strip
    assert_match "discord_read", shell_output("#{bin}/discord-nova call")
  end
end
`;
}
