import type { Feature } from "../../../api/feature.ts";
import type { MemoryContext, MemoryPart } from "../api/part.ts";
import type { Log } from "../log/log.ts";
import { noteCommands } from "./commands.ts";
import type { NotesContext } from "./context.ts";
import { NoteEditor } from "./editor.ts";
import { deleteFilesOf, wipeNotes } from "./erase.ts";
import { exportNotes } from "./export.ts";
import type { ForgetOffer } from "./forget_command.ts";
import { historyActions } from "./history_actions.ts";
import { Notebook } from "./notebook.ts";
import { offerCommands } from "./offer_commands.ts";
import { placeActions } from "./place_actions.ts";
import { rememberTool } from "./remember_tool.ts";
import { NoteSelection } from "./selection.ts";

export interface NotesPart extends MemoryPart, NotesContext, Pick<Feature, "notesFor"> {
  selection: NoteSelection;
}

export function notesPart(context: MemoryContext, log: Log, forgetOffer?: ForgetOffer): NotesPart {
  const notebook = new Notebook(context);
  const editor = new NoteEditor(context, notebook);
  const selection = new NoteSelection(notebook);
  const notes: NotesContext = { context, log, notebook, editor };
  const history = historyActions(notes);
  // Both come before any file is read, which would take what it finds for an edit by hand.
  notebook.adoptFiles();
  editor.finishPending();
  editor.dropOldOffers();
  context.on("userErase", (userId) => deleteFilesOf(notes, userId));

  return {
    ...notes,
    selection,
    commands: [...noteCommands(notes, forgetOffer), ...history.buttons, ...offerCommands(notes)],
    actions: [...placeActions(notes), ...history.actions],
    tools: [rememberTool(notes)],
    notesFor: (conversation) => selection.forPrompt(conversation),
    promptFields({ request: { audience, actor }, exposure }) {
      // The owner has approved each of these notes, so they limit where text may go but are nobody else's words.
      exposure.inherit({ sources: selection.sourcesInPrompt({ ...audience, actor }), hasReadOthers: false });
      return {};
    },
    wipe: () => wipeNotes(notes),
    exportMarkdown: () => exportNotes(notes),
  };
}
