import { UserError } from "../../../../host/user_error.ts";
import { shorten } from "../../../../mcp/results/size.ts";
import { type Command, type CommandCall, type Reply, requireAudience } from "../../../api/command.ts";
import type { NotesContext } from "./context.ts";
import { versionButton } from "./editor.ts";
import { keyWordsOf, onlyMatch } from "./find_note.ts";
import { EVERYWHERE, placeOf } from "./note.ts";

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
      const words = keyWordsOf(call.value);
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
  const before = onlyMatch(notebook, call, [...own, ...everywhere], "removed");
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
