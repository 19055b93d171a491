import { Command } from "commander";
import { dropPermissions } from "../../host/sandbox/drop_permissions.ts";

/**
 * The hidden command that the container's start script runs once, before Nova starts. It prints nova.json, and cannot
 * write it.
 */
export function containerSettingsCommand(): Command {
  return new Command("container-settings").action(async () => {
    const variables = Deno.env.toObject();
    const { settingsFromVariables } = await import("./settings.ts");
    dropPermissions();
    const settings = settingsFromVariables(variables);
    if (settings) console.log(JSON.stringify(settings, null, 2));
  });
}
