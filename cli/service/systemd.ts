import { join } from "node:path";
import { UserError } from "../../host/user_error.ts";
import { type ManagerOptions, mustRun, type ServiceManager } from "./manager.ts";
import { systemdUnit } from "./systemd_unit.ts";

/** A unit of the user's own systemd. It takes the place of the one that a deb or an rpm has installed. */
export function systemd({ name, home, variables, run }: ManagerOptions): ServiceManager {
  const unit = `${name}.service`;
  const path = join(home, ".config/systemd/user", unit);
  const systemctl = async (...args: string[]): Promise<void> => void await mustRun(run, "systemctl", "--user", ...args);
  return {
    label: "systemd",
    log: `journalctl --user -u ${name}`,
    path,
    define: systemdUnit,
    async state() {
      const shown = await run("systemctl", "--user", "show", unit, "--property=UnitFileState,ActiveState,SubState");
      if (!shown?.ok) {
        const why = shown
          ? `Cannot reach your systemd: ${
            shown.output.replace(/\.$/, "")
          }. Log in as this user, not through su or sudo.`
          : "This machine has no systemd.";
        throw new UserError(`${why} Without systemd, run "discord-nova listen" from your own service manager.`);
      }
      const [file, active, sub] = ["UnitFileState", "ActiveState", "SubState"]
        .map((key) => new RegExp(`^${key}=(.*)$`, "m").exec(shown.output)?.[1]);
      return {
        isInstalled: file === "enabled",
        isActive: active === "active" || active === "activating",
        hasFailed: active === "failed" || sub === "auto-restart",
        detail: sub === "auto-restart" ? "waiting to try again" : active,
      };
    },
    async start() {
      await systemctl("daemon-reload");
      // By its path, since systemd looks elsewhere if it was started with XDG_CONFIG_HOME.
      await systemctl("enable", path);
      await systemctl("restart", unit);
    },
    remove: () => systemctl("disable", "--now", unit),
    afterDelete: () => systemctl("daemon-reload"),
    async describeLifetime() {
      const user = variables.USER ?? variables.LOGNAME;
      const linger = user ? await run("loginctl", "show-user", user, "--property=Linger") : undefined;
      return linger?.output === "Linger=yes"
        ? "It starts with the machine."
        : "It runs while you are logged in. To have it start with the machine, run: loginctl enable-linger";
    },
  };
}
