import { Buffer } from "node:buffer";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../host/user_error.ts";
import { RETRY_SECONDS } from "./entry.ts";
import { escapeXml, type ManagerOptions, mustRun, type ServiceManager } from "./manager.ts";

const BYTE_ORDER_MARK = "\ufeff";

/**
 * A task that runs a PowerShell script at logon. A task can neither set variables nor try again after an exit code, and
 * it expands `%name%` in its paths with no way to escape that. So all of those are left to the script.
 */
export function taskScheduler({ name, home, variables, run }: ManagerOptions): ServiceManager {
  const path = join(variables.LOCALAPPDATA ?? join(home, "AppData/Local"), "discord-mcp", `${name}.ps1`);
  const user = [variables.USERDOMAIN, variables.USERNAME].filter(Boolean).join("\\");
  // All users' tasks share one list of names.
  const task = `${name} (${variables.USERNAME})`;
  const schtasks = (action: string, ...args: string[]): Promise<string> =>
    mustRun(run, "schtasks", action, "/TN", task, ...args);
  return {
    label: "Task Scheduler",
    log: 'the log that "discord-nova status" names',
    path,
    isDetached: true,
    // Without the mark, Windows PowerShell reads the file in the system's code page. A detached listener has no window
    // that could be closed.
    define: ({ command, variables = {} }) =>
      BYTE_ORDER_MARK + [
        ...Object.entries(variables).map(([key, value]) => `$env:${key} = ${quote(value)}`),
        "Set-Location -LiteralPath $HOME",
        "while ($true) {",
        `  & ${[...command, "--detach"].map(quote).join(" ")}`,
        "  if ($LASTEXITCODE -eq 0) { break }",
        `  Start-Sleep -Seconds ${RETRY_SECONDS}`,
        "}",
        "",
      ].join("\r\n"),
    async state() {
      // Only the exit code is read, since the output is in the user's language.
      const found = await run("schtasks", "/Query", "/TN", task);
      if (!found) throw new UserError("Cannot find schtasks.");
      return { isInstalled: found.ok };
    },
    async start() {
      const file = `${path}.xml`;
      writeFileSync(file, Buffer.from(BYTE_ORDER_MARK + taskXml(name, user), "utf16le"));
      await schtasks("/Create", "/XML", file, "/F").finally(() => rmSync(file));
      await schtasks("/Run");
    },
    async remove() {
      await run("schtasks", "/End", "/TN", task);
      await schtasks("/Delete", "/F");
    },
    describeLifetime: () => "It starts when you log in.",
  };
}

/** A PowerShell string in which nothing is expanded. Curly quotes would end one too. */
function quote(text: string): string {
  return `'${text.replace(/['‘’‚‛]/g, "$&$&")}'`;
}

/** By default a task does not start on battery, is ended after three days, and runs at a low priority. */
function taskXml(name: string, user: string): string {
  const userId = `<UserId>${escapeXml(user)}</UserId>`;
  const script = `%LOCALAPPDATA%\\discord-mcp\\${name}.ps1`;
  return `<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo><Description>Nova, an assistant in Discord</Description></RegistrationInfo>
  <Triggers><LogonTrigger>${userId}</LogonTrigger></Triggers>
  <Principals>
    <Principal id="Author">${userId}<LogonType>InteractiveToken</LogonType><RunLevel>LeastPrivilege</RunLevel></Principal>
  </Principals>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <Priority>5</Priority>
  </Settings>
  <Actions Context="Author">
    <Exec>
      <Command>%SystemRoot%\\System32\\WindowsPowerShell\\v1.0\\powershell.exe</Command>
      <Arguments>-NoProfile -NonInteractive -WindowStyle Hidden -ExecutionPolicy Bypass -File "${script}"</Arguments>
    </Exec>
  </Actions>
</Task>
`;
}
