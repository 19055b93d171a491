import { UserError } from "../../../../host/user_error.ts";
import { shorten } from "../../../../mcp/results/size.ts";
import { type CommandCall, type Reply, requireAudience } from "../../../api/command.ts";
import type { MemoryAction } from "../api/part.ts";
import type { NotesContext } from "./context.ts";
import { versionButton } from "./editor.ts";
import { onlyMatch } from "./find_note.ts";
import { withoutTitle } from "./markdown.ts";
import { EVERYWHERE, findSame, type NoteEdit, placeOf } from "./note.ts";
import { quoted } from "./wording.ts";

const MAX_LENGTH_SHOWN = { own: 17_000, everywhere: 8000 };

/** The actions that show a place's notes, and that move one between there and everywhere. */
export function placeActions(notes: NotesContext): MemoryAction[] {
  return [
    { name: "show", description: "Show this conversation's notes", run: (call) => show(notes, call) },
    {
      name: "everywhere",
      argument: "<words>",
      description: "Use the note with these words in all of your conversations, servers included",
      run: (call) => move(notes, call, "everywhere"),
    },
    {
      name: "here",
      argument: "<words>",
      description: "Take the note with these words from everywhere, and keep it only in this conversation",
      run: (call) => move(notes, call, "here"),
    },
  ];
}

function show({ notebook }: NotesContext, call: CommandCall): Reply {
  const own = shorten(withoutTitle(notebook.read(placeOf(requireAudience(call))).text), MAX_LENGTH_SHOWN.own);
  const everywhere = withoutTitle(notebook.readAll([EVERYWHERE])[0]?.text ?? "");
  const more = call.isPublic
    ? "-# `/memory` also shows your notes for everywhere, and only to you."
    : `## Everywhere\n${shorten(everywhere, MAX_LENGTH_SHOWN.everywhere)}`;
  return { text: [own || "I have no notes for this conversation.", everywhere && more].filter(Boolean).join("\n\n") };
}

function move({ notebook, editor }: NotesContext, call: CommandCall, action: "everywhere" | "here"): Reply {
  if (!call.value) throw new UserError(`Write \`nova memory ${action} <words>\`, with words from the note.`);
  const here = placeOf(requireAudience(call));
  const [from, to] = action === "here" ? [EVERYWHERE, here] : [here, EVERYWHERE];
  const before = onlyMatch(notebook, call, notebook.read(from).notes, "moved");
  if (to === EVERYWHERE && before.sources?.length) {
    throw new UserError(
      "I worded that note after reading a server, a project or an app, so it stays here. " +
        "To have it everywhere, write it yourself: `remember everywhere: <note>`.",
    );
  }
  const isThere = findSame(notebook.read(to).notes, before.text);
  const added: NoteEdit[] = isThere ? [] : [{ place: to, after: { ...before, heading: undefined } }];
  const version = editor.apply({ place: here, author: "owner", edits: [...added, { place: from, before }] });
  const where = to === EVERYWHERE ? "for your conversations in every place, servers included" : "only for here";
  return { text: `${quoted(before)} is now ${where}.`, buttons: [versionButton("Undo", "undo", version)] };
}
