import { shorten } from "../../../../mcp/results/size.ts";
import { isOwner } from "../../../api/actor.ts";
import { requireAudience } from "../../../api/command.ts";
import type { Feature, Notes } from "../../../api/feature.ts";
import type { MemoryContext, MemoryPart } from "../api/part.ts";
import { noteCommands } from "./commands.ts";
import { type MemoryFile, memoryFileOf } from "./memory_file.ts";

const MAX_LENGTH_SHOWN = 32_000;

export function notesPart(context: MemoryContext): MemoryPart & Pick<Feature, "notesFor"> {
  return {
    commands: noteCommands(context),
    actions: [{
      name: "show",
      description: "Show this conversation's notes",
      run: (call) => ({
        text: shorten(memoryFileOf(context, requireAudience(call)).read(), 17_000) ||
          "I have no notes for this conversation.",
      }),
    }],
    notesFor: (conversation) => isOwner(conversation.actor) ? notesIn(memoryFileOf(context, conversation)) : undefined,
  };
}

function notesIn(memory: MemoryFile): Notes {
  const text = memory.read();
  const warning = `This conversation's memory.md has ${text.length} characters, and I read only the first ` +
    `${MAX_LENGTH_SHOWN}. The notes at its end are left out until you shorten it.`;
  return { text: shorten(text, MAX_LENGTH_SHOWN), warning: text.length > MAX_LENGTH_SHOWN ? warning : undefined };
}
