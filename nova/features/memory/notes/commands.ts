import type { APIMessage } from "discord-api-types/v10";
import { messageText } from "../../../../gateway/text/message_text.ts";
import { UserError } from "../../../../host/user_error.ts";
import { shorten } from "../../../../mcp/results/size.ts";
import { isOwner } from "../../../api/actor.ts";
import { type Command, type CommandCall, type Reply, requireAudience } from "../../../api/command.ts";
import type { MemoryContext } from "../api/part.ts";
import { type MemoryFile, memoryFileOf } from "./memory_file.ts";

const MAX_MATCHES_SHOWN = 5;

/** Removes double quotes and straightens single ones, so that text matches even if a phone has curled its quotes. */
function unquoted(text: string): string {
  return text.replace(/[‘’]/g, "'").replace(/["“”]/g, "");
}

function save(memory: MemoryFile, note: string): Reply {
  return { text: memory.add(note) ? "Saved." : "I have that note already." };
}

function textOf(message: APIMessage): string {
  return messageText({ ...message, components: [], reactions: [], edited_timestamp: null });
}

/**
 * The commands that show and change notes. Nothing else writes memory: the model has no tool for it, and chat is never
 * saved.
 */
export function noteCommands(context: MemoryContext): Command[] {
  const memoryOf = (call: CommandCall): MemoryFile => memoryFileOf(context, requireAudience(call));
  /** Replaces the channel's agent session, which would otherwise go on using the old notes. */
  const refresh = ({ channelId }: CommandCall): void =>
    context.conversations.refresh((one) => one.channelId === channelId && isOwner(one.actor));
  return [
    {
      name: "remember",
      description: "Save a note for this conversation",
      surfaces: ["slash"],
      typedAs: /^(?:remember(?: this)? ?[:：]|\/remember(?!\S)|remember this[.!]?$)([^]*)/i,
      usage: "remember: <note>",
      argument: { name: "note", required: true },
      run(call) {
        const note = call.value ||
          (call.about && textOf(call.about));
        if (!note) throw new UserError("Write `remember: <note>`, or reply to a message with `remember this`.");
        return save(memoryOf(call), note);
      },
    },
    {
      name: "remember-answer",
      description: "Remember message",
      surfaces: [],
      usage: "remember: <note>",
      async run(call) {
        const { discord: { bot }, messenger } = context;
        const { channelId } = requireAudience(call);
        const parts = await Promise.all(
          messenger.messagesOf(call.value, "answer").map((id) => bot.message(channelId, id)),
        );
        return save(memoryOf(call), parts.map(textOf).join("\n\n"));
      },
    },
    {
      name: "forget",
      description: "Remove the note that has these words",
      surfaces: ["slash"],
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
          const shown = matches.slice(0, MAX_MATCHES_SHOWN).map((one) =>
            `- ${shorten(one.replaceAll("\n", " "), 200)}`
          );
          throw new UserError(
            `${matches.length} notes have those words, so I removed none. Give more of one:\n${shown.join("\n")}`,
          );
        }
        if (memory.notes().filter((one) => one === note).length > 1) {
          throw new UserError("That note is there more than once. Use `consolidate memory`, or edit memory.md.");
        }
        memory.remove(note);
        refresh(call);
        return { text: `Forgotten:\n>>> ${note}` };
      },
    },
    {
      name: "edit-memory",
      description: "Replace this conversation's notes",
      surfaces: [],
      anywhere: true,
      run(call) {
        const { channelId = "", guildId, fields: { text = "", version } } = call;
        const memory = memoryFileOf(context, { channelId, guildId });
        memory.replace(`${text}`, `${version}`);
        refresh(call);
        return { text: "Saved.", data: { version: memory.whole().version } };
      },
    },
    {
      name: "consolidate-memory",
      description: "Remove repeated notes, changing no word",
      surfaces: ["slash"],
      typedAs: /^(?:consolidate memory|\/consolidate-memory)[.!]?$/i,
      usage: "consolidate memory",
      run(call) {
        const memory = memoryOf(call);
        return { text: `Removed ${memory.consolidate()} repeated or empty note(s); ${memory.notes().length} left.` };
      },
    },
  ];
}
