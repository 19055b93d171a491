import { UserError } from "../../../../host/user_error.ts";
import type { Command, CommandCall } from "../../../api/command.ts";
import type { Asker, AskerOf, SongAction, SongArguments } from "./action.ts";

/** The core cannot tell a song's name from the rest of a sentence, so it leaves both to `recognise`. */
const NOTHING = /(?!)/;
/** One short line that is no question. */
const VALUE = /^[^\n]{0,199}[^\n?]$/;

/** An action as `/songs <name>`. Anyone can give it, so that whoever is refused is told why. */
export function commandOf(action: SongAction, askerOf: AskerOf): Command {
  const { name, description, usage, options, hasLastingButtons, plainWords } = action;
  const typed = new RegExp(String.raw`^(?:(/)|nova\W+)?songs ${name}(?: (.+))?$`, "i");
  return {
    name: `songs ${name}`,
    description,
    topic: "songs",
    usage,
    surfaces: ["slash", "text"],
    level: "anyone",
    isForEveryone: true,
    anywhere: true,
    hasLastingButtons,
    typedAs: name === "list" ? /^\/songs$/i : undefined,
    options,
    argument: options && { name: "words", looksLike: NOTHING, isFreeText: true },
    recognise(message) {
      const [isTyped, slash, value = ""] = typed.exec(message.written) ?? [];
      if (!isTyped) {
        const isPlain = plainWords?.test(message.text.replace(/[.!?]+$/, ""));
        return isPlain && isMeant(action, "", askerOf(message)) ? "" : undefined;
      }
      const isCommand = slash || !value || (options && VALUE.test(value) && isMeant(action, value, askerOf(message)));
      return isCommand ? value : undefined;
    },
    async run(call) {
      const asker = askerOf(call);
      const value = call.value.trim();
      const given = value ? parse(action, value, asker) : argumentsOf(call.fields);
      const reply = await action.run({ ...given, asker });
      // A pressed message that others can see may be the song itself.
      const isOwnPrompt = call.about?.attachments.length === 0;
      return { ...reply, replacesPressed: reply.replacesPressed && isOwnPrompt };
    },
  };
}

function parse(action: SongAction, value: string, asker: Asker): SongArguments {
  return action.parse?.(value, asker) ?? { song: value };
}

function isMeant(action: SongAction, value: string, asker: Asker): boolean {
  try {
    const given = value ? parse(action, value, asker) : {};
    return action.isMeant?.({ ...given, asker }, value) ?? true;
  } catch (error) {
    if (error instanceof UserError) return false;
    throw error;
  }
}

function argumentsOf(fields: CommandCall["fields"]): SongArguments {
  const [song, name, library, on] = [fields.song, fields.name, fields.library, fields.on]
    .map((value) => value ? `${value}` : undefined);
  return { song, name, library, on: on === undefined ? undefined : /^(?:true|on|yes)$/i.test(on) };
}
