import { condaProgram } from "../local_models/downloads.ts";

export const pinnedZsh = () => condaProgram("zsh", "zsh", "5.9");
export const pinnedFish = () => condaProgram("fish", "fish", "4.6.0");
export const pinnedPowerShell = () => condaProgram("pwsh", "powershell", "7.6.6");
export const pinnedActionlint = () => condaProgram("actionlint", "actionlint", "1.7.12");
export const pinnedShellcheck = () => condaProgram("shellcheck", "shellcheck", "0.11.0");
export const pinnedCompose = () => condaProgram("docker-compose", "docker-compose", "5.5.1");

export const PACKAGING_PROGRAMS = [
  pinnedZsh,
  pinnedFish,
  pinnedPowerShell,
  pinnedActionlint,
  pinnedShellcheck,
  pinnedCompose,
];

/** Keeps PowerShell from reporting its use and from looking for a newer version. */
export const POWERSHELL_VARIABLES = {
  POWERSHELL_TELEMETRY_OPTOUT: "1",
  POWERSHELL_UPDATECHECK: "Off",
  DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: "1",
};
