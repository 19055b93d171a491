import { UserError } from "../../../../host/user_error.ts";
import { isOwner } from "../../../api/actor.ts";
import { type CommandCall, type Reply, requireAudience } from "../../../api/command.ts";
import { serverCommands } from "../../../api/server_command.ts";
import { joinLines } from "../../../api/wording.ts";
import type { MemoryContext, MemoryPart } from "../api/part.ts";
import { recallBeforeTurn } from "./before_turn.ts";
import { describeFound } from "./listing.ts";
import { expose } from "./passages.ts";
import { Reach } from "./reach.ts";
import type { Recall } from "./recall.ts";
import { recallTool } from "./tool.ts";

const MAX_LISTED = 5;
const DESCRIPTION = "Search earlier requests to Nova, and its answers";

/** The three ways to recall: before each turn, by the model's tool, and by a person's command. */
export function recallPart(context: MemoryContext, recall: Recall): MemoryPart {
  async function list(call: CommandCall, words: string): Promise<Reply> {
    if (!words) throw new UserError("Write `nova recall <words>`, with words or a question.");
    const { actor } = call;
    const conversation = { ...requireAudience(call), actor };
    const reach = new Reach(context, conversation, context.conversations.readingRule(conversation, words));
    const found = await recall.find(reach, { words, limit: MAX_LISTED + 1, isOnlyMatching: true, withCoreNotes: true });
    const shown = found.slice(0, MAX_LISTED);
    // The model in the DM is shown this reply as background.
    if (!conversation.guildId) { for (const one of shown) expose(one, actor.id, context.conversations.directExposure); }
    const remarks = [
      shown.length === 0 && "I recall nothing with those words.",
      found.length > MAX_LISTED && "-# There is more. Add a word or a date, such as `in March`.",
      isOwner(actor) && !context.settings.log && "-# The log is off, so I searched only your notes.",
      isOwner(actor) && conversation.guildId && "-# Here I recall only what all here can read. Your DM recalls all.",
    ];
    return {
      text: joinLines(...shown.map((one) => describeFound(one, words, actor.id)), ...remarks),
    };
  }

  return {
    promptFields: (turn) => recallBeforeTurn(context, recall, turn),
    tools: [recallTool(context, recall)],
    actions: [{
      name: "recall",
      alias: "search",
      argument: "<words>",
      description: DESCRIPTION,
      run: (call) => list(call, call.value),
    }],
    commands: [
      {
        name: "recall",
        description: DESCRIPTION,
        surfaces: ["text"],
        // "Recall that I said…" is a sentence.
        argument: { name: "words", required: true, looksLike: /^(?!that (I|we|you)\b)./i, isFreeText: true },
        run: (call) => list(call, call.value),
      },
      ...serverCommands(context, [{
        name: "recall",
        description: DESCRIPTION,
        level: "guest",
        needsChat: true,
        isOnIn: (guildId) => context.servers.settingsOf(guildId)?.memory === true,
        options: [{ name: "words", description: "Words, or a whole question", required: true }],
        run: (call) => list(call, call.given.words ?? ""),
      }]),
    ],
  };
}
