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

const MAX_LENGTH_IN_SERVER = { own: 17_000, everywhere: 8000 };
/** About two messages. Longer notes go as a file. */
const MAX_LENGTH_AS_TEXT = 3800;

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
  const own = withoutTitle(notebook.read(placeOf(requireAudience(call))).text);
  const everywhere = withoutTitle(notebook.readAll([EVERYWHERE])[0]?.text ?? "");
  const max = call.guildId ? MAX_LENGTH_IN_SERVER : { own: Infinity, everywhere: Infinity };
  const showsEverywhere = everywhere !== "" && !call.isPublic;
  const notes = joined(
    shorten(own, max.own) || "I have no notes for this conversation.",
    showsEverywhere && `## Everywhere\n${shorten(everywhere, max.everywhere)}`,
  );
  const hint = everywhere && call.isPublic && "-# `/memory` also shows your notes for everywhere, and only to you.";
  if (notes.length <= MAX_LENGTH_AS_TEXT) return { text: joined(notes, hint) };
  const isCut = own.length > max.own || (showsEverywhere && everywhere.length > max.everywhere);
  const text = isCut
    ? "This file has only the first part of the notes. `nova memory export` sends all of them to your DM."
    : "The notes are long, so they are in this file.";
  return { text: joined(text, hint), file: { name: isCut ? "notes-first-part.md" : "notes.md", text: `${notes}\n` } };
}

function joined(...paragraphs: (string | false)[]): string {
  return paragraphs.filter(Boolean).join("\n\n");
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
