import type { Command, CommandCall } from "../../../api/command.ts";
import type { Asker, SongAction, SongArguments } from "./action.ts";

/** Other text after `songs play` may be a sentence about songs, so it is left to the model. */
const VALUE = /^(?!.*[.,!?] )[^\n]{0,199}[^\n?]$/;

/** An action as `/songs <name>`. Anyone can give it, so that whoever is refused is told why. */
export function commandOf(action: SongAction, askerOf: (call: CommandCall) => Asker): Command {
  const { name, description, usage, options, hasLastingButtons, plainWords } = action;
  const typed = new RegExp(String.raw`^(?:nova\W+|/)?songs ${name}(?: (.+))?$`, "i");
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
    // Otherwise `nova songs` is taken for a mistyped `nova song`.
    typedAs: name === "list" ? /^\/?songs$/i : undefined,
    options,
    argument: options && { name: "words", looksLike: VALUE, isFreeText: true },
    // The core parses only the owner's typed commands.
    recognise({ text, written }) {
      const [isTyped, value] = typed.exec(written) ?? [];
      if (isTyped) return !value ? "" : options && VALUE.test(value) ? value : undefined;
      return plainWords?.test(text.replace(/[.!?]+$/, "")) ? "" : undefined;
    },
    async run(call) {
      const asker = askerOf(call);
      const value = call.value.trim();
      const given = value ? action.parse?.(value, asker) ?? { song: value } : argumentsOf(call.fields);
      const reply = await action.run({ ...given, asker });
      // A pressed message that others can see may be the song itself.
      const isOwnPrompt = call.about?.attachments.length === 0;
      return { ...reply, replacesPressed: reply.replacesPressed && isOwnPrompt };
    },
  };
}

function argumentsOf(fields: CommandCall["fields"]): SongArguments {
  const [song, name, library, on] = [fields.song, fields.name, fields.library, fields.on]
    .map((value) => value ? `${value}` : undefined);
  return { song, name, library, on: on === undefined ? undefined : /^(?:true|on|yes)$/i.test(on) };
}
