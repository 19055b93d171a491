import { UserError } from "../../../../host/user_error.ts";
import { shorten } from "../../../../mcp/results/size.ts";
import { type Command, type CommandCall, type Reply, requireAudience } from "../../../api/command.ts";
import type { NotesContext } from "./context.ts";
import { versionButton } from "./editor.ts";
import { EVERYWHERE, type Note, notesWith, placeOf, wordsOf } from "./note.ts";

const MAX_MATCHES_SHOWN = 5;

/** What else `forget` could remove for these words, such as log entries. It is added to the reply. */
export type ForgetOffer = (call: CommandCall, words: string[]) => Promise<Reply | undefined> | Reply | undefined;

export function forgetCommand(notes: NotesContext, offerFor?: ForgetOffer): Command {
  return {
    name: "forget",
    description: "Remove the note that has these words",
    surfaces: ["slash"],
    // "Forget it", or a sentence that goes on, is chat.
    typedAs:
      /^(?:\/forget(?!\S)|forget[:：]|forget (?!.*(?:[?,]|\. )|(?:\S+ +){5}|I )(?!(?:about )?(?:it|me|that|this|all|everything|what|the above|my last)\b))(.*)$/i,
    usage: "forget <words>",
    argument: { name: "words", required: true },
    async run(call) {
      const words = wordsOf(call.value);
      if (words.length === 0) throw new UserError("Write `forget <words>`, with words from the note.");
      const offer = await offerFor?.(call, words);
      const withOffer = ({ text, buttons = [] }: Reply): Reply =>
        offer ? { text: `${text}\n\n${offer.text}`, buttons: [...buttons, ...offer.buttons ?? []] } : { text, buttons };
      try {
        return withOffer(forgetNote(notes, call));
      } catch (error) {
        if (offer && error instanceof UserError) return withOffer({ text: error.message });
        throw error;
      }
    },
  };
}

function forgetNote({ notebook, editor }: NotesContext, call: CommandCall): Reply {
  const here = placeOf(requireAudience(call));
  const own = notebook.read(here).notes;
  const everywhere = notebook.readAll([EVERYWHERE]).flatMap(({ notes }) => notes);
  const before = onlyMatch([...own, ...everywhere], call.value, "removed");
  const place = own.includes(before) ? here : EVERYWHERE;
  if (notebook.fileOf(place).notes().filter((text) => text === before.text).length > 1) {
    throw new UserError("That note is there more than once. Use `consolidate memory`, or edit memory.md.");
  }
  const version = editor.apply({ place: here, author: "owner", edits: [{ place, before }] });
  return {
    text: `Forgotten:\n${shorten(before.text, 2000).replace(/^/gm, "> ")}\n` +
      `Its text stays in \`nova memory history\` until you erase it: \`nova memory erase ${version.id}\`.`,
    buttons: [versionButton("Undo", "undo", version), versionButton("Erase from history", "erase", version)],
  };
}

/** The one note that has these words. `verb` says what is done to none if there are several. */
export function onlyMatch(notes: readonly Note[], words: string, verb: string): Note {
  const matches = notesWith(notes, words);
  const [note] = matches;
  if (!note) throw new UserError("No note has those words. `show memory` lists them.");
  // The same note may be both here and everywhere, and no words could tell those apart.
  if (matches.every(({ text }) => text === note.text)) return note;
  const shown = matches.slice(0, MAX_MATCHES_SHOWN).map(({ text }) => `- ${shorten(text.replaceAll("\n", " "), 200)}`);
  throw new UserError(
    `${matches.length} notes have those words, so I ${verb} none. Give more of one:\n${shown.join("\n")}`,
  );
}
