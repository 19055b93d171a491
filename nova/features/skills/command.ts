import { UserError } from "../../../host/user_error.ts";
import type { Command, Commands } from "../../api/command.ts";
import { plainExcerpt } from "../../api/plain_text.ts";
import type { Skill, Skills } from "./catalogue.ts";
import { isCommand } from "./invocation.ts";

/** A longer list comes as a file. */
const MAX_TEXT_LENGTH = 3800;
const DESCRIPTION_LENGTH = 120;

export function skillsCommand(scan: () => Skills): Command {
  return {
    name: "skills",
    description: "List your skills, which `nova <skill> <request>` runs",
    surfaces: ["text", "slash"],
    run({ isPublic, context: { commands } }) {
      if (isPublic) throw new UserError("Everyone here would see that list. Use `/skills`, or ask in your DM with me.");
      const { usable, problems } = scan();
      const lead = usable.length > 0
        ? `You have ${usable.length} skill(s). Run one with \`nova <skill> <request>\`, or just ask in our DM.`
        : "I found no skill. Each is a folder with a `SKILL.md`, inside one of `skillRoots`.";
      const text = [
        lead,
        ...usable.map((skill) => describe(skill, commands)),
        ...problems.length > 0 ? ["", "**Cannot be used**"] : [],
        ...problems.map(({ path, why }) => `- \`${path.replaceAll("`", "'")}\` ${why}`),
      ].join("\n");
      if (text.length <= MAX_TEXT_LENGTH) return { text };
      const broken = problems.length > 0 ? ` ${problems.length} more cannot be used.` : "";
      return { text: `${lead}${broken} The list is in this file.`, file: { name: "skills.md", text } };
    },
  };
}

function describe({ name, description, isOnlyByName }: Skill, commands: Commands): string {
  const remark = isCommand(name, commands)
    ? " **A command has this name, so rename the skill to run it by name.**"
    : isOnlyByName
    ? " (only by name)"
    : "";
  return `- \`${name}\` ${plainExcerpt(description, DESCRIPTION_LENGTH)}${remark}`;
}
