import type { Command } from "../../api/command.ts";
import { askAboutCommands } from "./ask_about.ts";
import type { CommandDependencies } from "./dependencies.ts";
import { helpCommand } from "./help_command.ts";
import { modelCommands } from "./model_commands.ts";
import { preferenceCommands } from "./preference_commands.ts";
import { reloadCommand } from "./reload_command.ts";
import { reportCommands } from "./report_commands.ts";
import { settingCommands } from "./setting_commands.ts";
import { turnCommands } from "./turn_commands.ts";
import { whyCommand } from "./why.ts";

/** Puts commands under a topic of `nova help`, unless they name their own. */
export function inTopic(topic: string, commands: Command[]): Command[] {
  for (const command of commands) command.topic ??= topic;
  return commands;
}

/** The commands that exist whichever features are on, in the order that `nova help all` lists them. */
export function coreCommands(core: CommandDependencies): Command[] {
  return [
    ...inTopic("chat", [...turnCommands(core), ...askAboutCommands(core)]),
    ...inTopic("models", modelCommands(core)),
    ...inTopic("settings", [...settingCommands(core), ...preferenceCommands(core), reloadCommand(core)]),
    ...inTopic("status", [...reportCommands(core), whyCommand(core), helpCommand(core)]),
  ];
}
