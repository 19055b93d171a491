import { Argument, Command } from "commander";
import { dropPermissions } from "../../host/sandbox/drop_permissions.ts";
import type { Shell } from "./scripts.ts";

const SHELLS: Shell[] = ["bash", "zsh", "fish", "powershell"];

const HELP = `
To turn completions on, add your shell's line to its start-up file:
  ~/.bashrc                   eval "$(discord-nova completions bash)"
  ~/.zshrc, after compinit    eval "$(discord-nova completions zsh)"
  ~/.config/fish/config.fish  discord-nova completions fish | source
  $PROFILE                    discord-nova completions powershell | Out-String | Invoke-Expression`;

export function completionsCommand(): Command {
  return new Command("completions")
    .description("print the script that completes commands and flags in a shell")
    .addArgument(new Argument("<shell>", "the shell").choices(SHELLS))
    .addHelpText("after", HELP)
    .showHelpAfterError()
    .action(async (shell: Shell) => console.log((await import("./scripts.ts")).COMPLETION_SCRIPTS[shell].trimEnd()));
}

/** The hidden command that those scripts run. It prints each suggestion as its value, a tab and its description. */
export function completeCommand(program: Command): Command {
  return new Command("complete").action(async () => {
    const words = (Deno.env.get("NOVA_WORDS") ?? "").split("\t").slice(1);
    const { suggest } = await import("./suggest.ts");
    dropPermissions();
    const found = suggest(program, words);
    if (found === "files") return console.log(":files");
    for (const { value, description } of found) console.log(description ? `${value}\t${description}` : value);
  });
}
