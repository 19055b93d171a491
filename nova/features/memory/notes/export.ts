import { messageOf } from "../../../../host/user_error.ts";
import type { NotesContext } from "./context.ts";
import { sourceOf } from "./markdown.ts";
import { DM, EVERYWHERE, type Note, type NoteEdit, type Place } from "./note.ts";
import { AUTHORS } from "./wording.ts";

/** Every note with its details, and every version and offer, as sections of Markdown. */
export async function exportNotes(notes: NotesContext): Promise<string[]> {
  const { notebook } = notes;
  const names = new Map(
    await Promise.all(notebook.places().map(async (place) => [place, await nameOf(notes, place)] as const)),
  );
  const sections = [...names].flatMap(([place, name]) => {
    const text = listNotes(notes, place);
    return text ? [`## Notes: ${name}\n\n${text}`] : [];
  });
  const history = notebook.versions.all().map(({ id, at, author, state, edits }) => {
    const lines = edits.map((edit) => sourceOf({ text: `${names.get(edit.place) ?? edit.place}: ${whole(edit)}` }));
    return sourceOf({ text: `${id}, ${dateOf(at)}, ${AUTHORS[author]}, ${state}\n${lines.join("").trimEnd()}` });
  });
  return history.length > 0 ? [...sections, `## History of notes\n\n${history.join("")}`] : sections;
}

function listNotes({ notebook }: NotesContext, place: Place): string {
  try {
    return notebook.read(place).notes.map((note) => sourceOf({ text: note.text + detailsOf(note) })).join("");
  } catch (error) {
    return `Left out. ${messageOf(error)}\n`;
  }
}

function detailsOf({ heading, at, author, sureness, link }: Note): string {
  const topic = heading?.startsWith("##") && `under ${heading.replace(/^#+\s*/, "")}`;
  const details = [topic, at && dateOf(at), author && `by ${AUTHORS[author]}`, sureness, link].filter(Boolean);
  return details.length > 0 ? `\n(${details.join(", ")})` : "";
}

function whole({ before, after }: NoteEdit): string {
  const [old, fresh] = [before, after].map((note) => note && (note.text ? `"${note.text}"` : "an erased note"));
  return old && fresh ? `changed ${old} to ${fresh}` : old ? `removed ${old}` : `saved ${fresh}`;
}

function dateOf(time: number): string {
  return `${new Date(time).toISOString().slice(0, 16).replace("T", " ")} UTC`;
}

async function nameOf({ context }: NotesContext, place: Place): Promise<string> {
  if (place === DM || place === EVERYWHERE) return place === DM ? "your DM" : "everywhere";
  const channel = await context.discord.bot.cached.channel(place).catch(() => undefined);
  return channel?.name ? `#${channel.name} (${place})` : `channel ${place}`;
}
