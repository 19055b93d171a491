import type { CommandDependencies } from "../commands/dependencies.ts";
import type { CommandRegistry } from "../commands/registry.ts";

/** What turning Discord's events into commands and turns needs. */
export interface IntakeDependencies extends CommandDependencies {
  commands: CommandRegistry;
}
