import { UserError } from "../../../host/user_error.ts";
import type { Command } from "../../api/command.ts";
import type { MemoryAction } from "./api/part.ts";

const usageOf = ({ name, argument }: MemoryAction): string => argument ? `${name} ${argument}` : name;

/** `nova memory <action>` and `/memory`. With no action, it runs the one named `show`. */
export function memoryCommand(given: MemoryAction[]): Command {
  const help: MemoryAction = {
    name: "help",
    description: "List these commands",
    run: () => ({ text: actions.map((one) => `- \`nova memory ${usageOf(one)}\` ${one.description}`).join("\n") }),
  };
  const actions = [...given, help];
  const forms = actions.map(({ name, argument }) => argument ? `${name}(\\s[^]*)?` : `${name}[.!]?`);
  return {
    name: "memory",
    description: "Show this conversation's notes; `help` lists what else it does",
    surfaces: ["text", "slash"],
    typedAs: /^(?:show (?:my )?memory[.!]?$|\/memory(?:[.!]?$|\s+([^]*)))/i,
    usage: "nova memory [action]",
    argument: {
      name: "action",
      // One word that is no action gets the list of actions. A sentence is chat.
      looksLike: new RegExp(`^(${forms.join("|")}|\\w+)$`, "i"),
      isFreeText: true,
      worksAfterMention: true,
      suggest: () => actions.map(({ name }) => name),
    },
    run(call) {
      const [, name = "show", value = ""] = /^(\w+)[.!]?\s*([^]*)$/.exec(call.value) ?? [];
      const action = actions.find((one) => one.name === name.toLowerCase());
      if (action) return action.run({ ...call, value });
      throw new UserError(`After \`nova memory\`, write one of: ${actions.map((one) => one.name).join(", ")}.`);
    },
  };
}
