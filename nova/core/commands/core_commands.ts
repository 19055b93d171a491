import { type Command, isGrouped, listCommands, USUAL_SURFACES } from "../../api/command.ts";
import { askAboutCommands } from "./ask_about.ts";
import type { CommandDependencies } from "./dependencies.ts";
import { modelCommands } from "./model_commands.ts";
import { preferenceCommands } from "./preference_commands.ts";
import { reloadCommand } from "./reload_command.ts";
import { reportCommands } from "./report_commands.ts";
import { settingCommands } from "./setting_commands.ts";
import { turnCommands } from "./turn_commands.ts";
import { whyCommand } from "./why.ts";

const help: Command = {
  name: "help",
  description: "List these commands",
  surfaces: USUAL_SURFACES,
  anywhere: true,
  run({ context, byTool }) {
    const usable = context.commands.list().filter(({ surfaces }) => surfaces.some((one) => byTool || one !== "tool"));
    // A group of commands has a help of its own.
    return { text: listCommands(usable.filter(({ name }) => !isGrouped(name) || name.endsWith(" help"))) };
  },
};

/** The commands that exist whichever features are on, in the order that `nova help` lists them. */
export function coreCommands(core: CommandDependencies): Command[] {
  return [
    ...turnCommands(core),
    ...askAboutCommands(core),
    ...modelCommands(core),
    ...settingCommands(core),
    ...preferenceCommands(core),
    reloadCommand(core),
    ...reportCommands(core),
    whyCommand(core),
    help,
  ];
}
