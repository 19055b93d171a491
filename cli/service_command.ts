import { Command } from "commander";
import { type PlaceFlags, withPlaceOptions } from "./places.ts";

export function serviceCommand(): Command {
  const service = new Command("service").description("keep Nova running with systemd, launchd or Task Scheduler");
  const add = (action: "install" | "status" | "uninstall", description: string): Command =>
    service.command(action).description(description)
      .action(async (flags: PlaceFlags) => (await import("./service_actions.ts"))[action](flags));
  withPlaceOptions(
    add("install", "write the service and start it, or restart it; it takes its scopes as listen does"),
    {
      takesMode: true,
    },
  );
  const account = ["--account <id>", "the service that was installed with this --account"] as const;
  add("status", "show it; the exit code is 0 only if it is installed and Nova is running").option(...account);
  add("uninstall", "stop it and remove it; settings and data stay").option(...account);
  return service;
}
