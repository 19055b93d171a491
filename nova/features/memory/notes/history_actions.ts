import { UserError } from "../../../../host/user_error.ts";
import { type Command, type CommandCall, type Reply, requireAudience } from "../../../api/command.ts";
import type { MemoryAction } from "../api/part.ts";
import type { NotesContext } from "./context.ts";
import { DM, type NoteEdit, type Place } from "./note.ts";
import type { Version } from "./versions.ts";
import { AUTHORS, describeEdit, describePlace } from "./wording.ts";

const VERSIONS_SHOWN = 10;
const MAX_VERSIONS_SHOWN = 40;
const EDITS_SHOWN = 3;

/** The actions on versions and offers. Each but `history` is also a button. */
export function historyActions(notes: NotesContext): { actions: MemoryAction[]; buttons: Command[] } {
  const { notebook, editor } = notes;
  const onVersions: MemoryAction[] = [
    {
      name: "undo",
      argument: "[number]",
      description: "Undo the latest change of notes, or the one with that number",
      run(call) {
        const place = readPlaces(notes, call);
        const version = call.value ? versionFor(notes, call) : notebook.versions.lastToUndo(place);
        if (!version || version.state === "offered") throw new UserError("There is no change to undo.");
        const { edits } = editor.undo(version);
        const left = version.edits.length - edits.length;
        const rest = left > 0 ? ` ${left} other note(s) had changed again, and stay as they are.` : "";
        return { text: `Undone: I ${describeEdits(edits, place)}.${rest}` };
      },
    },
    {
      name: "save",
      argument: "<number>",
      description: "Make the change that I offered, if its button has expired",
      run(call) {
        const offer = versionFor(notes, call);
        if (offer.state !== "offered") throw new UserError("That change is not waiting for you.");
        return { text: editor.accept(offer).edits.some(({ after }) => after) ? "Saved." : "Removed." };
      },
    },
    {
      name: "erase",
      argument: "<number>",
      description: "Erase the notes that this change removed from the history too, for good",
      run(call) {
        if (editor.erase(versionFor(notes, call))) return { text: "Erased from the history." };
        throw new UserError("That change has nothing to erase. To erase a note that is in use, `forget` it first.");
      },
    },
  ];
  const history: MemoryAction = {
    name: "history",
    argument: "[count]",
    description: "List the latest changes of notes",
    run: (call) => listHistory(notes, call),
  };
  return {
    actions: [history, ...onVersions],
    // An expired button says to type its command's name and value.
    buttons: onVersions.map(({ name, description, run }) => (
      { name: `nova memory ${name}`, description, surfaces: [], argument: { name: "number", required: true }, run }
    )),
  };
}

function listHistory(notes: NotesContext, call: CommandCall): Reply {
  const place = readPlaces(notes, call);
  const count = Math.min(numberIn(call.value) ?? VERSIONS_SHOWN, MAX_VERSIONS_SHOWN);
  const lines = notes.notebook.versions.latest(count, place).map(({ id, at, author, edits, undoes, state }) => {
    const source = edits.length === 1 && author !== "owner" && edits[0]?.after?.link;
    const by = undoes ? `undoing ${undoes}` : AUTHORS[author];
    const remarks = [state === "undone" && "undone", source].filter(Boolean).map((remark) => ` (${remark})`).join("");
    return `**${id}** <t:${Math.floor(at / 1000)}:f>, ${by}: ${describeEdits(edits, place)}${remarks}`;
  });
  if (lines.length === 0) return { text: "No note has changed yet." };
  return { text: `${lines.join("\n")}\n\`nova memory undo <number>\` undoes one.` };
}

/**
 * Gives the one place whose changes a call may see, or undefined in the DM, which sees all. It reads their files
 * first, so that edits by hand have their versions.
 */
function readPlaces({ notebook }: NotesContext, call: CommandCall): Place | undefined {
  const { channelId, guildId } = requireAudience(call);
  notebook.readAll(guildId ? [channelId] : undefined);
  return guildId ? channelId : undefined;
}

function versionFor(notes: NotesContext, call: CommandCall): Version {
  const place = readPlaces(notes, call);
  const version = notes.notebook.versions.get(numberIn(call.value) ?? 0);
  if (version && (!place || version.place === place)) return version;
  throw new UserError("No change here has that number. `nova memory history` lists them.");
}

function numberIn(text: string): number | undefined {
  return Number(/^#?(\d{1,15})[.!]?$/.exec(text.trim())?.[1]) || undefined;
}

/** In a server, `only` is its channel, and no other place's note is quoted. */
function describeEdits(edits: NoteEdit[], only?: Place): string {
  const shown = edits.slice(0, EDITS_SHOWN).map((edit) => {
    if (edit.place === (only ?? DM)) return describeEdit(edit);
    const what = only ? `${edit.after ? "saved" : "removed"} a note` : describeEdit(edit);
    return `${what} ${describePlace(edit.place)}`;
  });
  return shown.join(", ") + (edits.length > EDITS_SHOWN ? `, and changed ${edits.length - EDITS_SHOWN} more` : "");
}
