import type { APIMessage } from "discord-api-types/v10";
import { messageText } from "../../../gateway/text/message_text.ts";
import { UserError } from "../../../host/user_error.ts";
import { shorten } from "../../../mcp/results/size.ts";
import { type Command, inOneConversation, type Invocation, type Reply } from "../../api/command.ts";
import { type MemoryFile, memoryFileOf } from "./memory_file.ts";

const MAX_MATCHES_SHOWN = 5;

function memoryOf(call: Invocation): MemoryFile {
  return memoryFileOf(call.nova, inOneConversation(call));
}

/** Phones curl quotes as they are typed. */
function unquoted(text: string): string {
  return text.replace(/[‘’]/g, "'").replace(/["“”]/g, "");
}

function save(call: Invocation, note: string): Reply {
  return { text: memoryOf(call).add(note) ? "Saved." : "I have that note already." };
}

function wordsIn(message: APIMessage): string {
  return messageText({ ...message, components: [], reactions: [], edited_timestamp: null });
}

/** Nothing else writes memory: the model has no tool for it, and chat is never saved. */
export const MEMORY_COMMANDS: Command[] = [
  {
    name: "remember",
    description: "Save a note for this conversation",
    ways: ["own"],
    typedAs: /^(?:remember(?: this)? ?[:：]|\/remember(?!\S)|remember this[.!]?$)([^]*)/i,
    usage: "remember: <note>",
    argument: { name: "note", required: true },
    run(call) {
      const note = call.value ||
        (call.about && wordsIn(call.about));
      if (!note) throw new UserError("Write `remember: <note>`, or reply to a message with `remember this`.");
      return save(call, note);
    },
  },
  {
    name: "remember-answer",
    description: "Remember message",
    ways: [],
    usage: "remember: <note>",
    async run(call) {
      const { bot, outbox } = call.nova;
      const { channelId } = inOneConversation(call);
      const parts = await Promise.all(outbox.messagesOf(call.value, "answer").map((id) => bot.message(channelId, id)));
      return save(call, parts.map(wordsIn).join("\n\n"));
    },
  },
  {
    name: "memory",
    description: "Show this conversation's notes",
    ways: ["own"],
    typedAs: /^(?:show (?:my )?memory|\/memory)[.!]?$/i,
    usage: "show memory",
    run: (call) => ({ text: shorten(memoryOf(call).read(), 17_000) || "I have no notes for this conversation." }),
  },
  {
    name: "forget",
    description: "Remove the note that has these words",
    ways: ["own"],
    // "Forget it", or a sentence that goes on, is chat.
    typedAs:
      /^(?:\/forget(?!\S)|forget[:：]|forget (?!.*(?:[?,]|\. )|(?:\S+ +){5}|I )(?!(?:about )?(?:it|me|that|this|all|everything|what|the above|my last)\b))(.*)$/i,
    usage: "forget <words>",
    argument: { name: "words", required: true },
    run(call) {
      const memory = memoryOf(call);
      const words = unquoted(call.value.replace(/^about |[.!]$/gi, "")).split(/\s+/).filter(Boolean);
      if (words.length === 0) throw new UserError("Write `forget <words>`, with words from the note.");
      const has = (note: string, word: string): boolean =>
        new RegExp(`(?<![a-z\\d])${RegExp.escape(word)}(?![a-z\\d])`, "iu").test(unquoted(note));
      const matches = [...new Set(memory.notes().filter((note) => words.every((word) => has(note, word))))];
      const [note, another] = matches.includes(call.value) ? [call.value] : matches;
      if (note === undefined) throw new UserError("No note has those words. `show memory` lists them.");
      if (another !== undefined) {
        const shown = matches.slice(0, MAX_MATCHES_SHOWN).map((one) => `- ${shorten(one.replaceAll("\n", " "), 200)}`);
        throw new UserError(
          `${matches.length} notes have those words, so I removed none. Give more of one:\n${shown.join("\n")}`,
        );
      }
      if (memory.notes().filter((one) => one === note).length > 1) {
        throw new UserError("That note is there more than once. Use `consolidate memory`, or edit memory.md.");
      }
      memory.remove(note);
      // Its thread has been shown the note.
      for (const conversation of call.conversations) conversation.retireWhenIdle();
      return { text: `Forgotten:\n>>> ${note}` };
    },
  },
  {
    name: "edit-memory",
    description: "Replace this conversation's notes",
    ways: [],
    anywhere: true,
    run({ nova, channelId = "", guildId, fields: { text = "", version }, conversations }) {
      const memory = memoryFileOf(nova, { channelId, guildId });
      memory.replace(`${text}`, `${version}`);
      for (const conversation of conversations) conversation.retireWhenIdle();
      return { text: "Saved.", data: { version: memory.whole().version } };
    },
  },
  {
    name: "consolidate-memory",
    description: "Remove repeated notes, changing no word",
    ways: ["own"],
    typedAs: /^(?:consolidate memory|\/consolidate-memory)[.!]?$/i,
    usage: "consolidate memory",
    run(call) {
      const memory = memoryOf(call);
      return { text: `Removed ${memory.consolidate()} repeated or empty note(s); ${memory.notes().length} left.` };
    },
  },
];
