import { UserError } from "../../../../host/user_error.ts";
import { type Command, type CommandCall, type Reply, requireAudience } from "../../../api/command.ts";
import { timestampTag } from "../../../api/timestamp_tag.ts";
import { countOf } from "../../../api/wording.ts";
import type { MemoryAction } from "../api/part.ts";
import type { NotesContext } from "./context.ts";
import { DM, type Place, placeOf } from "./note.ts";
import type { Version } from "./versions.ts";
import { AUTHORS, describeEdit, describeOffer, describePlace, moveIn, placeName, quoted } from "./wording.ts";

const VERSIONS_SHOWN = 10;
const MAX_VERSIONS_SHOWN = 40;
const EDITS_SHOWN = 3;
const OFFERS_SHOWN = 5;
const LATEST = /^(?:(?:the |my )?(?:last|latest)(?: one| change)?|that|it)?[.!]?$/i;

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
        const version = LATEST.test(call.value) ? notebook.versions.lastToUndo(place) : versionFor(notes, call);
        if (!version && LATEST.test(call.value)) throw new UserError("There is no change to undo.");
        if (!version) throw new UserError("No change here has that number. `nova memory history` lists them.");
        if (version.state === "offered") {
          throw new UserError("I only offered that change, so there is nothing to undo.");
        }
        const undoing = editor.undo(version);
        const left = version.edits.length - undoing.edits.length;
        const rest = left > 0 ? ` I left ${countOf(left, "other note")} that had changed again.` : "";
        return { text: `Undone: I ${describeChange(undoing, place)}.${rest}` };
      },
    },
    {
      name: "save",
      argument: "<number>",
      description: "Make the change that I offered",
      run(call) {
        const offer = versionFor(notes, call);
        if (offer?.state !== "offered") throw new UserError(listOffers(notes, call));
        return { text: editor.accept(offer).edits.some(({ after }) => after) ? "Saved." : "Removed." };
      },
    },
    {
      name: "erase",
      argument: "<number>",
      description: "Erase the notes that this change removed from the history too, for good",
      run(call) {
        const version = versionFor(notes, call);
        if (!version) throw new UserError(listErasable(notes, call));
        if (editor.erase(version)) return { text: "Erased from the history." };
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
      {
        name: `nova memory ${name}`,
        description,
        surfaces: [],
        argument: { name: "number", required: true },
        hasLastingButtons: name === "save",
        run,
      }
    )),
  };
}

function listHistory(notes: NotesContext, call: CommandCall): Reply {
  const place = readPlaces(notes, call);
  const count = Math.min(numberIn(call.value) ?? VERSIONS_SHOWN, MAX_VERSIONS_SHOWN);
  const lines = notes.notebook.versions.latest(count, place).map((version) => lineOf(version, place));
  lines.push(lines.length > 0 ? "`nova memory undo <number>` undoes one." : "No note has changed yet.");
  const { length } = offersIn(notes, place);
  if (length > 0) lines.push(`\`nova memory save\` lists ${countOf(length, "offer")} that you have not accepted.`);
  return { text: lines.join("\n") };
}

function lineOf(version: Version, place?: Place): string {
  const { id, at, author, edits, undoes, state } = version;
  const source = edits.length === 1 && author !== "owner" && edits[0]?.after?.link;
  const by = undoes ? `undoing ${undoes}` : AUTHORS[author];
  const remarks = [state === "undone" && "undone", source].filter(Boolean).map((remark) => ` (${remark})`).join("");
  return `**${id}** ${timestampTag(at, "f")}, ${by}: ${describeChange(version, place)}${remarks}`;
}

/** The latest first. */
function offersIn({ notebook }: NotesContext, place?: Place): Version[] {
  return notebook.versions.inState("offered").filter((offer) => !place || offer.place === place).reverse();
}

function listOffers(notes: NotesContext, call: CommandCall): string {
  const offers = offersIn(notes, readPlaces(notes, call));
  if (offers.length === 0) return "No offer is waiting here. To save a note, write `remember: <note>`.";
  const here = placeOf(requireAudience(call));
  // An offer may have other people's words, so it is quoted only in the conversation that has read those.
  const lines = offers.slice(0, OFFERS_SHOWN).map(({ id, place, edits }) =>
    `**${id}** ${place === here ? edits.map(describeOffer).join(" ") : `An offer ${describePlace(place)}`}`
  );
  const which = offers.length > OFFERS_SHOWN ? `the latest of ${offers.length} offers` : "waiting";
  return `Write \`nova memory save <number>\`. These are ${which}:\n${lines.join("\n")}`;
}

function listErasable(notes: NotesContext, call: CommandCall): string {
  const place = readPlaces(notes, call);
  const inUse = new Set(notes.notebook.readAll().flatMap((file) => file.notes.map(({ text }) => text)));
  const lines = notes.notebook.versions.all()
    .filter((one) => one.state !== "offered" && (!place || one.place === place))
    .filter(({ edits }) => edits.some(({ before }) => before?.text && !inUse.has(before.text)))
    .slice(-VERSIONS_SHOWN).reverse().map((version) => lineOf(version, place));
  if (lines.length === 0) {
    return "The history here has no removed note. To erase one that is in use, `forget` it first.";
  }
  return `Write \`nova memory erase <number>\`. These are the latest changes that took a note away:\n${
    lines.join("\n")
  }`;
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

function versionFor(notes: NotesContext, call: CommandCall): Version | undefined {
  const place = readPlaces(notes, call);
  const version = notes.notebook.versions.get(numberIn(call.value) ?? 0);
  return !place || version?.place === place ? version : undefined;
}

function numberIn(text: string): number | undefined {
  return Number(/^#?(\d{1,15})[.!]?$/.exec(text.trim())?.[1]) || undefined;
}

/** In a server, `only` is its channel, and no other place's note is quoted. */
function describeChange({ edits, undoes }: Version, only?: Place): string {
  const move = moveIn(edits);
  if (move) return `moved ${quoted(move.note)} from ${placeName(move.from)} to ${placeName(move.to)}`;
  const added = undoes ? "restored" : "saved";
  const shown = edits.slice(0, EDITS_SHOWN).map((edit) => {
    const what = edit.after && !edit.before ? `${added} ${quoted(edit.after)}` : describeEdit(edit);
    if (edit.place === (only ?? DM)) return what;
    return `${only ? `${edit.after ? added : "removed"} a note` : what} ${describePlace(edit.place)}`;
  });
  return shown.join(", ") + (edits.length > EDITS_SHOWN ? `, and changed ${edits.length - EDITS_SHOWN} more` : "");
}
