import persona from "../../../instructions/community/persona.md" with { type: "text" };
import rules from "../../../instructions/community/rules.md" with { type: "text" };
import { may, type Member, type Person } from "../../api/actor.ts";
import type { Command } from "../../api/command.ts";
import type { CommunityContext } from "./context.ts";

/** The slash commands that a person can use, by the same decision that lets a command run. */
export function commandsFor({ commands }: CommunityContext, person: Person): Command[] {
  return [...commands.inServer(person.guildId), ...commands.list("slash")].filter((command) => may(person, command));
}

/** What a member's model is told in place of the owner's instructions. */
export function memberInstructions(context: CommunityContext, member: Member): string {
  return [
    context.servers.settingsOf(member.guildId)?.persona || persona,
    rules,
    "You cannot run slash commands. This person can use these, and no others:",
    commandsFor(context, member).map(({ name, description }) => `/${name}: ${description}`).join("\n"),
  ].map((text) => text.trim()).join("\n\n");
}
