import { shorten } from "../../../mcp/results/size.ts";
import { isOwner } from "../../api/actor.ts";
import type { FeatureContext } from "../../api/context.ts";
import type { Feature, Notes } from "../../api/feature.ts";
import { memoryCommands } from "./commands.ts";
import type { MemorySettings } from "./manifest.ts";
import { type MemoryFile, memoryFileOf } from "./memory_file.ts";

const MAX_LENGTH_SHOWN = 32_000;

/** Keeps the owner's notes for each conversation, and shows them to the model. */
export function open(context: FeatureContext<MemorySettings>): Feature {
  return {
    commands: memoryCommands(context),
    answerButtons: [{ label: "Remember message", command: "remember-answer" }],
    notesFor: (conversation) => isOwner(conversation.actor) ? notesIn(memoryFileOf(context, conversation)) : undefined,
    pages: () => import("./dashboard.tsx").then(({ dashboardContent }) => dashboardContent(context)),
    describeScope: ({ channelId, guildId }) => (
      { memoryFile: channelId && memoryFileOf(context, { channelId, guildId }).path }
    ),
  };
}

function notesIn(memory: MemoryFile): Notes {
  const text = memory.read();
  const warning = `This conversation's memory.md has ${text.length} characters, and I read only the first ` +
    `${MAX_LENGTH_SHOWN}. The notes at its end are left out until you shorten it.`;
  return { text: shorten(text, MAX_LENGTH_SHOWN), warning: text.length > MAX_LENGTH_SHOWN ? warning : undefined };
}
