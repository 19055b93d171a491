import { idAt } from "../../../gateway/protocol/snowflake.ts";
import { may } from "../actor.ts";
import type { Command, CommandInput, Reply } from "../command.ts";
import type { FeatureContext } from "../context.ts";
import type { ServerPageRequest } from "../dashboard.ts";

/** A server's command, if the signed-in person could use it in Discord. */
export function commandFor(
  { context, guildId, person }: ServerPageRequest,
  name: string | undefined,
): Command | undefined {
  return context.commands.inServer(guildId).find((command) => command.name === name && may(person, command));
}

/** Runs a command for a form, as a slash command would be run. The caller has checked that the actor may. */
export function runCommand(
  { commands, clock }: FeatureContext,
  command: Command,
  input: Pick<CommandInput, "actor" | "fields"> & Partial<CommandInput>,
): Promise<Reply> {
  // A form has no interaction, so it gets an ID of the same form: this millisecond, and 22 random bits.
  const id = `${BigInt(idAt(clock.now())) + BigInt(Math.floor(Math.random() * 2 ** 22))}`;
  return commands.run(command, { id, value: "", isPublic: false, ...input });
}
