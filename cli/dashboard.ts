import { Command } from "commander";
import { askSupervisor } from "../host/listener/client.ts";
import { UserError } from "../host/user_error.ts";
import { listenerFoldersOf } from "./status.ts";

export function dashboardCommand(): Command {
  return new Command("dashboard")
    .description("print a link that signs you in to the listener's web page, once")
    .option("--account <id>", "which bot, if there are several")
    .action(async ({ account }: { account?: string }) => {
      const asking = listenerFoldersOf(account).map((folder) =>
        askSupervisor<string | null>(folder, "terminal", { action: "dashboard" })
      );
      const outcomes = await Promise.allSettled(asking);
      const link = outcomes.map((one) => one.status === "fulfilled" && one.value).find(Boolean);
      if (!link) {
        throw outcomes.find((one) => one.status === "rejected")?.reason ??
          new UserError("Nova is not running. Run: discord-nova listen");
      }
      console.log(link);
      console.error("It works once, within ten minutes.");
      Deno.exit(0);
    });
}
