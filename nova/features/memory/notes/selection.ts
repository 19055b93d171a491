import { UserError } from "../../../../host/user_error.ts";
import { shorten } from "../../../../mcp/results/size.ts";
import { isOwner } from "../../../api/actor.ts";
import type { ConversationInfo } from "../../../api/conversations.ts";
import type { Source } from "../../../api/exposure.ts";
import type { Notes } from "../../../api/feature.ts";
import { joinLines } from "../../../api/wording.ts";
import { sectionsOf, withoutTitle } from "./markdown.ts";
import { DM, EVERYWHERE, type Note, type Place, placeOf } from "./note.ts";
import type { Notebook, PlaceNotes } from "./notebook.ts";

/** How many characters of a file go into every prompt. Each has its own share, so neither pushes the other out. */
const MAX_LENGTH_SHOWN = { own: 32_000, everywhere: 8000 };

/** A note that a conversation may be reminded of. Add its `sources` to the exposure of one that is shown it. */
export interface RecallableNote extends Note {
  place: Place;
}

/** How one file divides into what every prompt has and what is recalled. */
interface Division {
  shown: string;
  /** The sources of the notes that are shown. */
  sources: Source[];
  warning?: string;
  all: RecallableNote[];
  notShown: RecallableNote[];
}

/** Decides which notes a conversation always sees, and which it may recall. Members get neither. */
export class NoteSelection {
  readonly #divisions = new WeakMap<PlaceNotes, Division>();
  readonly #recallable = new Map<Place, { files: PlaceNotes[]; notes: RecallableNote[] }>();

  constructor(private readonly notebook: Notebook) {}

  /** Throws a `UserError` if the conversation's own file cannot be read. */
  forPrompt(conversation: ConversationInfo): Notes | undefined {
    if (!isOwner(conversation.actor)) return undefined;
    const own = this.#divide(this.notebook.read(placeOf(conversation)));
    const everywhere = this.#forEverywhere();
    const warnings = [own.warning, everywhere.warning];
    return {
      text: [own.shown, everywhere.shown && `## Everywhere\n${everywhere.shown}`].filter(Boolean).join("\n\n"),
      warning: joinLines(...warnings) || undefined,
    };
  }

  /** What a conversation has read by being shown `forPrompt`. */
  sourcesInPrompt(conversation: ConversationInfo): Source[] {
    const places = isOwner(conversation.actor) ? [placeOf(conversation), EVERYWHERE] : [];
    return this.notebook.readAll(places).flatMap((file) => this.#divide(file).sources);
  }

  /**
   * Every note that a conversation may recall and that its prompt does not have. The owner's DM may recall every
   * place's, and a channel its own and those for everywhere. While no file changes, this is the same array.
   */
  recallable(conversation: ConversationInfo): readonly RecallableNote[] {
    return this.#gather(conversation, this.#recallable, "notShown");
  }

  /** The same with the notes that the prompt has, for a search by a person. */
  searchable(conversation: ConversationInfo): readonly RecallableNote[] {
    return this.#gather(conversation, new Map(), "all");
  }

  /** If that file cannot be read, the conversation still has its own notes. */
  #forEverywhere(): Pick<Division, "shown" | "warning"> {
    try {
      return this.#divide(this.notebook.read(EVERYWHERE));
    } catch (error) {
      if (error instanceof UserError) return { shown: "", warning: error.message };
      throw error;
    }
  }

  #gather(
    conversation: ConversationInfo,
    cache: Map<Place, { files: PlaceNotes[]; notes: RecallableNote[] }>,
    ofOwnFiles: "all" | "notShown",
  ): readonly RecallableNote[] {
    if (!isOwner(conversation.actor)) return NONE;
    const place = placeOf(conversation);
    const own = [place, EVERYWHERE];
    const files = this.notebook.readAll(place === DM ? this.notebook.places() : own);
    const last = cache.get(place);
    if (last?.files.length === files.length && files.every((file, at) => file === last.files[at])) return last.notes;
    const notes = files.flatMap((file) => this.#divide(file)[own.includes(file.place) ? ofOwnFiles : "all"]);
    cache.set(place, { files, notes });
    return notes;
  }

  #divide(file: PlaceNotes): Division {
    return this.#divisions.getOrInsertComputed(file, divide);
  }
}

const NONE: readonly RecallableNote[] = [];

function divide({ place, text, notes }: PlaceNotes): Division {
  // A note for everywhere may have come from the DM, whose links are nothing for a server.
  const all = notes.map((note) => ({ ...note, place, link: place === EVERYWHERE ? undefined : note.link }));
  const sourcesOf = (some: Note[]): Source[] => [...new Set(some.flatMap(({ sources = [] }) => sources))];
  const max = MAX_LENGTH_SHOWN[place === EVERYWHERE ? "everywhere" : "own"];
  const body = withoutTitle(text);
  if (body.length <= max) return { shown: body, sources: sourcesOf(all), all, notShown: [] };

  const sections = sectionsOf(`${body}\n`);
  const core = sections.filter(({ isCore }) => isCore).flatMap(({ blocks }) => blocks);
  const ordered = [...core, ...sections.filter(({ isCore }) => !isCore).flatMap(({ blocks }) => blocks)];
  const [begun, whole] = [new Set<string | undefined>(), new Set<string | undefined>()];
  let length = 0;
  for (const { source, note } of ordered) {
    if (length >= max) break;
    begun.add(note?.text);
    if ((length += source.length) <= max) whole.add(note?.text);
  }
  const file = place === EVERYWHERE ? "The memory.md for everywhere" : "This conversation's memory.md";
  const advice = core.length === 0
    ? "Put those that I always need under a heading `## Core`."
    : core.some(({ note }) => note && !whole.has(note.text)) && "Its `## Core` alone is longer than that.";
  return {
    shown: shorten(ordered.map(({ source }) => source).join("").trimEnd(), max),
    sources: sourcesOf(all.filter((note) => begun.has(note.text))),
    warning: advice
      ? `${file} is longer than the ${max} characters that I always read, so I recall the other notes only when ` +
        `they are relevant. ${advice}`
      : undefined,
    all,
    notShown: all.filter((note) => !whole.has(note.text)),
  };
}
