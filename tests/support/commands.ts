import { BINDING_COMMANDS } from "../../nova/features/coding/commands/binding.ts";
import { SESSION_COMMANDS } from "../../nova/features/coding/commands/session.ts";
import { taskCommands } from "../../nova/features/coding/commands/tasks.ts";
import { commandsOf } from "../../nova/core/commands/registry.ts";
import { MEMORY_COMMANDS } from "../../nova/features/memory/commands.ts";
import { scheduleCommand } from "../../nova/features/schedules/commands.ts";

const coding = [...BINDING_COMMANDS, ...SESSION_COMMANDS, ...taskCommands()].map((one) => ({ ...one, ways: ["text"] }));

/** Commands of every shape, for reading text with no listener. They cannot be run. */
export const TYPED_COMMANDS = commandsOf({
  features: [{ commands: [...MEMORY_COMMANDS, scheduleCommand("alert"), ...coding] }],
});
