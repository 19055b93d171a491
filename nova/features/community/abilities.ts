import persona from "../../../instructions/community/persona.md" with { type: "text" };
import rules from "../../../instructions/community/rules.md" with { type: "text" };
import type { Command } from "../../api/command.ts";
import { commandsIn, commandsOf } from "../../core/commands/registry.ts";
import type { Nova } from "../../core/environment.ts";
import { may, type Person } from "../../api/actor.ts";

/** From the same table and the same decision that let a command run. */
export function commandsFor(nova: Nova, person: Person): Command[] {
  return [...commandsIn(nova, person.guildId), ...commandsOf(nova, "own")].filter((command) => may(person, command));
}

/** A member's thread gets these in place of the owner's instructions. */
export function briefingFor(nova: Nova, person: Person): string {
  return [
    nova.community.of(person.guildId)?.persona || persona,
    rules,
    "You cannot run slash commands. This person can use these, and no others:",
    commandsFor(nova, person).map(({ name, description }) => `/${name}: ${description}`).join("\n"),
  ].map((text) => text.trim()).join("\n\n");
}
