import { mkdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { UserError } from "../../host/user_error.ts";
import { RETRY_SECONDS } from "./entry.ts";
import { escapeXml, type ManagerOptions, mustRun, type ServiceManager } from "./manager.ts";

/** How long launchd waits before it kills a job that it has asked to stop. Recent systems would wait only 5 s. */
const EXIT_SECONDS = 20;
const UNLOAD_TIMEOUT_MS = (EXIT_SECONDS + 10) * 1000;

/**
 * A launch agent in the user's desktop session, which is where the keychain with an agent's login is open. launchd
 * throttles the CPU and disk of any job that is not `Interactive`, and a voice call has to keep time.
 */
export function launchd({ name, home, run }: ManagerOptions): ServiceManager {
  const path = join(home, "Library/LaunchAgents", `${name}.plist`);
  const log = join(home, "Library/Logs", `${name}.log`);
  const domain = `gui/${statSync(home).uid}`;
  const target = `${domain}/${name}`;
  const launchctl = (...args: string[]): Promise<string> => mustRun(run, "launchctl", ...args);
  const isLoaded = async (): Promise<boolean> => Boolean((await run("launchctl", "print", target))?.ok);
  const string = (text: string): string => `<string>${escapeXml(text)}</string>`;
  return {
    label: "launchd",
    log,
    path,
    define: ({ command, variables = {} }) =>
      `<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
  <key>Label</key>${string(name)}
  <key>ProgramArguments</key>
  <array>${command.map((word) => `\n    ${string(word)}`).join("")}
  </array>
  <key>EnvironmentVariables</key>
  <dict>${Object.entries(variables).map(([key, value]) => `\n    <key>${key}</key>${string(value)}`).join("")}
  </dict>
  <key>WorkingDirectory</key>${string(home)}
  <key>StandardOutPath</key>${string(log)}
  <key>StandardErrorPath</key>${string(log)}
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ProcessType</key><string>Interactive</string>
  <key>ExitTimeOut</key><integer>${EXIT_SECONDS}</integer>
  <key>ThrottleInterval</key><integer>${RETRY_SECONDS}</integer>
</dict>
</plist>
`,
    async state() {
      const printed = await run("launchctl", "print", target);
      if (!printed?.ok) {
        if ((await run("launchctl", "print", domain))?.ok) return { isInstalled: false };
        throw new UserError("Cannot reach your launchd session. Log in at this Mac's desktop first.");
      }
      const detail = /^\s*state = (.*)$/m.exec(printed.output)?.[1];
      const hasFailed = detail !== "running" && /^\s*last exit code = [1-9]/m.test(printed.output);
      return { isInstalled: true, hasFailed, detail };
    },
    async start() {
      mkdirSync(dirname(log), { recursive: true });
      await launchctl("enable", target);
      await launchctl("bootstrap", domain, path);
    },
    async remove() {
      // This can return, even with an error, while the job is still ending. Until then it cannot be loaded again.
      const ending = await run("launchctl", "bootout", target);
      for (const until = performance.now() + UNLOAD_TIMEOUT_MS; await isLoaded(); await delay(100)) {
        if (performance.now() > until) throw new UserError(`launchd has not unloaded ${target}. ${ending?.output}`);
      }
    },
    describeLifetime: () => "It starts when you log in.",
  };
}
