import type { APIMessage } from "discord-api-types/v10";
import { linkTo } from "../../../../gateway/protocol/links.ts";
import { isForward, messageText } from "../../../../gateway/text/message_text.ts";
import { UserError } from "../../../../host/user_error.ts";
import { type Command, type CommandCall, type Reply, requireAudience } from "../../../api/command.ts";
import { serverSource } from "../../../api/exposure.ts";
import { countOf } from "../../../api/wording.ts";
import type { NotesContext } from "./context.ts";
import { forgetCommand, type ForgetOffer } from "./forget_command.ts";
import { cleanNote, DM, EVERYWHERE, findSame, type Note, type Place, placeOf } from "./note.ts";

function textOf(message: APIMessage): string {
  return messageText({ ...message, components: [], reactions: [], edited_timestamp: null });
}

/** The owner's commands that change notes. */
export function noteCommands(notes: NotesContext, forgetOffer?: ForgetOffer): Command[] {
  const { context, notebook, editor, log } = notes;

  function save(call: CommandCall, place: Place, note: Pick<Note, "text" | "sources">, messageId?: string): Reply {
    const { channelId = "", guildId } = call;
    const text = cleanNote(note.text);
    if (!text) throw new UserError("That has no text to save.");
    if (findSame(notebook.read(place).notes, text)) return { text: "I have that note already." };
    const link = linkTo(guildId ?? "@me", channelId, messageId);
    const after: Note = { ...note, text, link, author: "owner", sureness: "certain", at: context.clock.now() };
    editor.apply({
      place: place === EVERYWHERE ? placeOf({ channelId, guildId }) : place,
      author: "owner",
      edits: [{ place, after }],
    });
    return { text: place === EVERYWHERE ? "Saved, for your conversations in every place." : "Saved." };
  }

  /** A slash command or a form has no message to link to. */
  const messageIdOf = ({ id }: CommandCall): string | undefined =>
    context.turns.outcomeOf(id) === "command" ? id : undefined;
  /** What the conversation had read when it wrote that answer. */
  const sourcesOfAnswer = (messageId = ""): Note["sources"] => {
    const exposure = log.ofMessage(messageId, "answer")[0]?.exposure;
    return exposure?.hasReadOthers ? exposure.sources : undefined;
  };

  return [
    {
      name: "remember",
      description: "Save a note for this conversation",
      surfaces: ["slash"],
      typedAs: /^(?:remember(?: this)? ?[:：]|\/remember(?!\S)|remember this[.!]?$)([^]*)/i,
      usage: "remember: <note>",
      argument: { name: "note", required: true },
      run(call) {
        const { value, about } = call;
        const place = placeOf(requireAudience(call));
        if (value) return save(call, place, { text: value }, messageIdOf(call));
        if (about) return save(call, place, { text: textOf(about), sources: sourcesOfAnswer(about.id) }, about.id);
        throw new UserError("Write `remember: <note>`, or reply to a message with `remember this`.");
      },
    },
    {
      name: "remember-everywhere",
      description: "Save a note for your conversations in every place, servers included",
      surfaces: ["slash"],
      typedAs: /^(?:remember everywhere ?[:：]|\/remember-everywhere(?!\S))([^]*)/i,
      usage: "remember everywhere: <note>",
      argument: { name: "note", required: true },
      run(call) {
        if (!call.value) throw new UserError("Write `remember everywhere: <note>`.");
        requireAudience(call);
        return save(call, EVERYWHERE, { text: call.value }, messageIdOf(call));
      },
    },
    {
      name: "remember-answer",
      description: "Remember message",
      surfaces: [],
      usage: "remember: <note>",
      async run(call) {
        const { discord: { bot }, messenger } = context;
        const audience = requireAudience(call);
        const ids = messenger.messagesOf(call.value, "answer");
        const parts = await Promise.all(ids.map((id) => bot.message(audience.channelId, id)));
        const note = { text: parts.map(textOf).join("\n\n"), sources: sourcesOfAnswer(ids[0]) };
        return save(call, placeOf(audience), note, ids[0]);
      },
    },
    {
      name: "remember-message",
      description: "Save a message as a note",
      surfaces: [],
      anywhere: true,
      menuLabel: "Remember",
      /** A channel where Nova does not listen has no conversation to use a note, so that one is kept for the DM. */
      run(call) {
        const { about, scope, channelId = "", guildId } = call;
        if (!about) throw new UserError("Choose Remember in a message's menu, under Apps.");
        const place = scope ? placeOf({ channelId, guildId }) : DM;
        const { author, message_reference: reference } = about;
        const words = textOf(about);
        // A model takes a note for the owner's own word, unless the note says whose it is.
        const isOthers = author.id !== context.owner.id && author.id !== context.discord.self.id;
        // Discord does not say who wrote what is forwarded.
        const writer = isForward(about) ? "Someone" : isOthers && author.username;
        const text = writer && words ? `${writer} wrote: ${JSON.stringify(words)}` : words;
        const origins = place === DM ? [{ guild_id: guildId, channel_id: channelId }, reference] : [];
        const channels = origins.flatMap((one) => one?.guild_id ? serverSource(one.guild_id, one.channel_id) : []);
        const sources = [...new Set([...sourcesOfAnswer(about.id) ?? [], ...channels])];
        const reply = save(call, place, { text, sources: sources.length > 0 ? sources : undefined }, about.id);
        if (!guildId || reply.text !== "Saved.") return reply;
        return { text: `Saved, for ${scope ? "your conversation in this channel" : "our DM"}.` };
      },
    },
    forgetCommand(notes, forgetOffer),
    {
      name: "edit-memory",
      description: "Replace this conversation's notes",
      surfaces: [],
      anywhere: true,
      /** With the field `everywhere`, it replaces the notes for everywhere. */
      run({ channelId = "", guildId, fields: { text = "", version, everywhere } }) {
        const place = `${everywhere}` === "true" ? EVERYWHERE : placeOf({ channelId, guildId });
        const file = notebook.fileOf(place);
        notebook.read(place);
        file.replace(`${text}`, `${version}`);
        notebook.read(place, "dashboard");
        editor.refresh(place);
        return { text: "Saved.", data: { version: file.whole().version } };
      },
    },
    {
      name: "consolidate-memory",
      description: "Remove repeated notes, changing no word",
      surfaces: ["slash"],
      typedAs: /^(?:consolidate memory|\/consolidate-memory)[.!]?$/i,
      usage: "consolidate memory",
      run(call) {
        const place = placeOf(requireAudience(call));
        const file = notebook.fileOf(place);
        notebook.read(place);
        const removed = file.consolidate();
        notebook.read(place, "owner");
        if (removed === 0) return { text: "No note is repeated or empty." };
        return { text: `Removed ${countOf(removed, "repeated or empty note")}; ${file.notes().length} left.` };
      },
    },
  ];
}
