import type { Feature } from "../../api/feature.ts";
import type { MemoryContext, MemoryPart } from "./api/part.ts";
import { Log } from "./log/log.ts";
import { Recorder } from "./log/recorder.ts";
import { memoryCommand } from "./memory_command.ts";
import { memoryFileOf } from "./notes/memory_file.ts";
import { notesPart } from "./notes/part.ts";

/** Joins the kinds of memory. Each is a folder, and docs/memory.md says what it holds. */
export function open(context: MemoryContext): Feature {
  const log = new Log(context.store);
  const recorder = new Recorder(context, log);
  const notes = notesPart(context, log);
  const parts: MemoryPart[] = [
    notes,
  ];

  return {
    commands: [
      ...parts.flatMap(({ commands = [] }) => commands),
      memoryCommand(parts.flatMap(({ actions = [] }) => actions)),
    ],
    tools: parts.flatMap(({ tools = [] }) => tools),
    answerButtons: [{ label: "Remember message", command: "remember-answer" }],
    notesFor: notes.notesFor,
    async promptFields(turn) {
      recorder.saveRequest(turn);
      const fields = {};
      // In turn, so that a later part can leave out what an earlier one shows.
      for (const part of parts) Object.assign(fields, await part.promptFields?.(turn));
      return fields;
    },
    async start() {
      for (const part of parts) await part.start?.();
    },
    pages: () => import("./dashboard.tsx").then(({ dashboardContent }) => dashboardContent(context)),
    describeScope: ({ channelId, guildId }) => (
      { memoryFile: channelId && memoryFileOf(context, { channelId, guildId }).path }
    ),
  };
}
