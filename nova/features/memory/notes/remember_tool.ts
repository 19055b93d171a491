import * as z from "zod";
import { linkTo } from "../../../../gateway/protocol/links.ts";
import { UserError } from "../../../../host/user_error.ts";
import { sha256 } from "../../../api/digest.ts";
import type { RequestPart } from "../../../api/prompt.ts";
import { defineModelTool, type ModelTool, type ToolContext } from "../../../api/tool.ts";
import type { NotesContext } from "./context.ts";
import { EVERYWHERE, findSame, type Note, type NoteEdit, notesWith, type Place, placeOf } from "./note.ts";
import { dictatedNote, findQuote, isOwnWording, ownWordsIn } from "./own_words.ts";
import type { Version } from "./versions.ts";
import { MAX_MODEL_NOTE_LENGTH, oneLine } from "./wording.ts";

const MAX_CALLS_PER_TURN = 5;
const OFFERED = "Nothing has changed yet. This conversation has read other people's text, so the owner is shown " +
  "the change with a button, and only that makes it. Do not say that it is done.";

const INPUT = z.strictObject({
  note: z.string().max(MAX_MODEL_NOTE_LENGTH).optional(),
  quote: z.string().max(4000),
  replaces: z.string().max(2000).optional(),
});

/** `nova_remember`, with which the model saves, corrects or removes a note that the owner's own words support. */
export function rememberTool(notes: NotesContext): ModelTool<typeof INPUT> {
  /** By attempt, the versions of its request that it knows of. Any other is from before an interruption. */
  const knownByAttempt = new WeakMap<RequestPart[], Set<number>>();
  return defineModelTool({
    name: "nova_remember",
    description: "Save a lasting fact, preference or decision that the owner states or asks you to keep. " +
      "note: one short sentence, close to their wording. quote: their exact words in this request that support it. " +
      "replaces: the text of a note that this corrects; leave out note to remove that one.",
    input: INPUT,
    effect: "adds",
    maxCallsPerTurn: MAX_CALLS_PER_TURN,
    isOffered: ({ actor }) => actor.kind === "owner",
    run(input, turn) {
      turn.bot.signal.throwIfAborted();
      return { text: remember(notes, input, turn, knownByAttempt.getOrInsert(turn.parts, new Set())) };
    },
  });
}

function remember(notes: NotesContext, input: z.output<typeof INPUT>, turn: ToolContext, known: Set<number>): string {
  const { notebook, editor } = notes;
  const { request: { id, audience }, parts, exposure } = turn;
  const place = placeOf(audience);
  const replaces = input.replaces?.trim().replace(/^- /, "");
  const dictated = exposure.hasReadOthers && !replaces ? dictatedInPlaceOf(input.note, parts) : undefined;
  const after = noteFor(notes, { ...input, note: dictated ?? input.note }, turn);
  if (!after && !replaces) throw new UserError("Give note, replaces or both.");

  // An edit or a correction makes another request of it, which may well need another note.
  const origin = `${id} ${sha256(JSON.stringify(parts))}`;
  const earlier = notebook.versions.ofOrigin(origin);
  const isSame = ({ edits }: Version): boolean =>
    edits.some((edit) => after && edit.after && findSame([edit.after], after.text));
  const isAlike = ({ id, edits }: Version): boolean =>
    !known.has(id) && edits.some((edit) => !edit.after === !after && edit.after?.link === after?.link);
  const repeated = earlier.find(isSame) ?? earlier.find(isAlike);
  if (repeated) {
    known.add(repeated.id);
    return describeRepeat(repeated);
  }

  const before = replaces ? noteToReplace(notes, place, replaces) : undefined;
  const others = notebook.readAll([place, EVERYWHERE]).flatMap((file) => file.notes);
  const same = after && findSame(others, after.text);
  if (same && (!before || same === before)) return "That note is saved already. Nothing has changed.";
  const edit: NoteEdit = { place, before, after: same ? undefined : after };
  const change = { place, author: "model" as const, edits: [edit], channelId: audience.channelId, origin };
  const version = exposure.hasReadOthers && !dictated ? editor.offer(change) : editor.apply(change);
  known.add(version.id);
  if (version.state === "offered") return OFFERED;
  return `${edit.after ? "Saved" : "Removed"}. The owner is shown that, with Undo.`;
}

/**
 * The sentence that the owner has dictated, if the model's note says no more than it does. Saving that sentence whole
 * needs no button, whatever the model has read, since the model has chosen none of its words.
 */
function dictatedInPlaceOf(note: string | undefined, parts: RequestPart[]): string | undefined {
  const text = dictatedNote(parts);
  const isUsable = text && text.length <= MAX_MODEL_NOTE_LENGTH && note?.trim() && isOwnWording(note, [{ text }]);
  return isUsable ? text : undefined;
}

/** Throws unless the quote is the owner's. Undefined if the call only removes a note. */
function noteFor(
  { context }: NotesContext,
  { note = "", quote }: z.output<typeof INPUT>,
  { request: { audience, live }, parts, isTyped, exposure }: ToolContext,
): Note | undefined {
  if (!isTyped && !live) {
    throw new UserError(
      "Nothing has changed: this is no new message of the owner's. They can write `remember: <note>`.",
    );
  }
  const words = ownWordsIn(parts);
  const passage = findQuote(words, quote);
  if (!passage) {
    throw new UserError(
      "Nothing has changed. quote must be a sentence that the owner typed or spoke in this request, word for word, " +
        "and not one that they quoted, pasted or forwarded. They can also write `remember: <note>`.",
    );
  }
  const text = oneLine(context.host.redact(note)).replace(/^- /, "");
  if (!text) return undefined;
  return {
    text,
    author: "model",
    sureness: "likely",
    at: context.clock.now(),
    link: linkTo(audience.guildId ?? "@me", audience.channelId, passage.messageId),
    sources: exposure.hasReadOthers && !isOwnWording(text, words) ? exposure.record().sources : undefined,
  };
}

function noteToReplace({ notebook }: NotesContext, place: Place, words: string): Note {
  const { notes } = notebook.read(place);
  const same = findSame(notes.filter(({ isProse }) => !isProse), words);
  const [note, another] = same ? [same] : notesWith(notes, words);
  if (another) throw new UserError("Nothing has changed: several notes have those words. Give one's whole text.");
  if (note) return note;
  throw new UserError(
    "Nothing has changed: no note of this conversation has those words. Only the owner can change one that is for " +
      "everywhere or for another place, with `forget <words>` there.",
  );
}

function describeRepeat({ state, edits }: Version): string {
  const { before, after } = edits[0] ?? {};
  const what = `${after ? "saving" : "removing"} ${JSON.stringify((after ?? before)?.text)}`;
  const outcome = state === "offered"
    ? "it waits for the owner's button, so do not say that it is done"
    : state === "undone"
    ? "the owner has undone it"
    : "it is done";
  return `This call changed nothing. You asked for ${what} earlier in this request, and ${outcome}. ` +
    "Call again, in other words, only for a different fact.";
}
