/**
 * Each shell's completion script. None names a command or a flag: at each Tab it asks `discord-nova complete`, so a
 * saved script stays right after an upgrade. The words go in a variable, with tabs between them, since PowerShell
 * drops an empty argument.
 */
export const COMPLETION_SCRIPTS = {
  bash: `# Completions for discord-nova in bash.
_discord_nova() {
  local IFS=$'\\t' value rest
  local words="\${COMP_WORDS[*]:0:COMP_CWORD+1}"
  COMPREPLY=()
  while read -r value rest; do
    case $value in
      :files) compopt -o default 2>/dev/null ;;
      ?*) COMPREPLY+=("$value") ;;
    esac
  done <<<"$(NOVA_WORDS=$words discord-nova complete 2>/dev/null)"
}
# The bash 3 of macOS has no compopt.
if type compopt >/dev/null 2>&1; then
  complete -F _discord_nova discord-nova
else
  complete -o default -F _discord_nova discord-nova
fi
`,
  zsh: `#compdef discord-nova
_discord-nova() {
  local -a lines
  lines=(\${(f)"$(NOVA_WORDS=\${(pj:\\t:)words[1,CURRENT]} discord-nova complete 2>/dev/null)"})
  if [[ $lines[1] == :files ]]; then
    compset -P '--*='
    _files
  else
    lines=(\${lines/$'\\t'/:})
    _describe discord-nova lines
  fi
}
# From a folder in fpath this file is the function's body, and otherwise it is being sourced.
if [[ $funcstack[1] == _discord-nova ]]; then _discord-nova "$@"; else compdef _discord-nova discord-nova; fi
`,
  fish: `# Completions for discord-nova in fish.
function __discord_nova_complete
    set -l current (commandline -ct)
    set -lx NOVA_WORDS (string join \\t -- (commandline -opc) "$current")
    set -l lines (discord-nova complete 2>/dev/null)
    if test "$lines[1]" = :files
        __fish_complete_path "$current"
    else
        string join \\n -- $lines
    end
end
complete -c discord-nova -f -a '(__discord_nova_complete)'
`,
  powershell: `# Completions for discord-nova in PowerShell.
Register-ArgumentCompleter -Native -CommandName discord-nova -ScriptBlock {
    param($current, $command, $cursor)
    $words = @($command.CommandElements | Where-Object { $_.Extent.EndOffset -lt $cursor } | ForEach-Object { "$_" })
    $env:NOVA_WORDS = ($words + "$current") -join [char]9
    try { $lines = @(discord-nova complete 2>$null) } finally { $env:NOVA_WORDS = $null }
    # Given no result, PowerShell offers files.
    foreach ($line in $lines -ne ':files') {
        $value, $description = $line -split [char]9
        if (-not $description) { $description = $value }
        [System.Management.Automation.CompletionResult]::new($value, $value, 'ParameterValue', $description)
    }
}
`,
};

export type Shell = keyof typeof COMPLETION_SCRIPTS;
