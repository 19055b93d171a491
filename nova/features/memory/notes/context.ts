import type { MemoryContext } from "../api/part.ts";
import type { Log } from "../log/log.ts";
import type { NoteEditor } from "./editor.ts";
import type { Notebook } from "./notebook.ts";

/** What a command, a tool or the learner needs to read and change notes. */
export interface NotesContext {
  context: MemoryContext;
  log: Log;
  notebook: Notebook;
  editor: NoteEditor;
}
