import { UserError } from "../../../host/user_error.ts";
import type { Command } from "../../api/command.ts";
import type { MemoryAction } from "./api/part.ts";

const usageOf = ({ name, argument }: MemoryAction): string => argument ? `${name} ${argument}` : name;
const takesWords = ({ argument }: MemoryAction): boolean => argument === "<words>";

const OTHER_COMMANDS = [
  "- `remember: <note>` Save a note for this conversation",
  "- `remember everywhere: <note>` Save a note for all your conversations",
  "- `forget <words>` Remove the note, or erase the exchanges, that have these words",
];
const LOG_SWITCH = '-# `"memory": { "log": false }` in nova.json turns the log off.';

/** `nova memory <action>` and `/memory`. With no action, it runs the one named `show`. */
export function memoryCommand(given: MemoryAction[]): Command {
  const help: MemoryAction = {
    name: "help",
    description: "List these commands",
    run: () => ({
      text: [
        ...OTHER_COMMANDS,
        ...actions.map((one) => `- \`nova memory ${usageOf(one)}\` ${one.description}`),
        LOG_SWITCH,
      ].join("\n"),
    }),
  };
  const actions = [...given, help];
  const withWords = actions.filter(takesWords).flatMap(({ name, alias = name }) => [name, alias]);
  const withOneWord = actions.filter(({ argument }) => argument).map(({ name }) => name);
  // One word that is no action gets the help. A sentence is chat, unless its first word takes one.
  const forms = [`(${["forget", ...withWords].join("|")})\\s[^]*`, `(${withOneWord.join("|")})\\s+\\S+`, "\\w+[.!]?"];
  return {
    name: "memory",
    description: "Show this conversation's notes; `help` lists what else it does",
    surfaces: ["text", "slash"],
    typedAs: /^(?:show (?:my )?memory[.!]?$|\/memory(?:[.!]?$|\s+([^]*)))/i,
    usage: "nova memory [action]",
    argument: {
      name: "action",
      looksLike: new RegExp(`^(${forms.join("|")})$`, "i"),
      isFreeText: true,
      suggest: () => actions.map(({ name }) => name),
    },
    async run(call) {
      const [, name = "show", value = ""] = /^(\w+)[.!]?\s*([^]*)$/.exec(call.value) ?? [];
      const action = actions.find((one) => [one.name, one.alias].includes(name.toLowerCase()));
      if (action) return action.run({ ...call, value: takesWords(action) ? value : value.replace(/[.!]$/, "") });
      throw new UserError(`I have no such action. These are the commands for memory:\n${(await help.run(call)).text}`);
    },
  };
}
