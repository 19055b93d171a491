import { messageOf } from "../../../../host/user_error.ts";
import type { NotesContext } from "./context.ts";
import { sourceOf } from "./markdown.ts";
import { DM, EVERYWHERE, type Note, type Place } from "./note.ts";
import type { Version } from "./versions.ts";
import { AUTHORS, moveIn } from "./wording.ts";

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
  const history = notebook.versions.all().map((version) => {
    const { id, at, author, state } = version;
    const lines = editLines(version, (place) => names.get(place) ?? place).map((text) => sourceOf({ text }));
    const outcome = state === "offered" ? "offered, not accepted" : state;
    return sourceOf({ text: `${id}, ${dateOf(at)}, ${AUTHORS[author]}, ${outcome}\n${lines.join("").trimEnd()}` });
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

function editLines({ edits, state, undoes }: Version, nameOf: (place: Place) => string): string[] {
  const whole = ({ text }: Note): string => text ? `"${text}"` : "an erased note";
  const move = moveIn(edits);
  if (move) return [`${nameOf(move.from)}: moved ${whole(move.note)} to ${nameOf(move.to)}`];
  const [changed, removed, saved] = state === "offered"
    ? ["offered to change", "offered to remove", "offered to save"]
    : ["changed", "removed", undoes ? "restored" : "saved"];
  return edits.map(({ place, before, after }) => {
    const [old, fresh] = [before, after].map((note) => note && whole(note));
    const what = old && fresh ? `${changed} ${old} to ${fresh}` : old ? `${removed} ${old}` : `${saved} ${fresh}`;
    return `${nameOf(place)}: ${what}`;
  });
}

function dateOf(time: number): string {
  return `${new Date(time).toISOString().slice(0, 16).replace("T", " ")} UTC`;
}

async function nameOf({ context }: NotesContext, place: Place): Promise<string> {
  if (place === DM || place === EVERYWHERE) return place === DM ? "your DM" : "everywhere";
  const channel = await context.discord.bot.cached.channel(place).catch(() => undefined);
  return channel?.name ? `#${channel.name} (${place})` : `channel ${place}`;
}
