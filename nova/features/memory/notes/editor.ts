import { DAY_MS } from "../../../../gateway/time/time.ts";
import type { Timer } from "../../../../host/clock.ts";
import { purgeErased, rewriteTable } from "../../../../host/database.ts";
import { UserError } from "../../../../host/user_error.ts";
import { isOwner } from "../../../api/actor.ts";
import type { Button } from "../../../api/messenger.ts";
import { capitalised } from "../../../api/wording.ts";
import type { MemoryContext } from "../api/part.ts";
import { DM, EVERYWHERE, type Note, type NoteEdit, type Place, placeOf } from "./note.ts";
import type { Notebook } from "./notebook.ts";
import type { Change, Version } from "./versions.ts";
import { describeEdit, describeOffer, MAX_MODEL_NOTE_LENGTH } from "./wording.ts";

const OFFER_KEPT_MS = 7 * DAY_MS;

/** A button that runs `nova memory <action> <number>`. */
export function versionButton(label: string, action: "undo" | "save" | "erase", { id }: Version): Button {
  return { label, command: `nova memory ${action}`, value: `${id}` };
}

/** The ID of the notification that tells of a version. */
export const lineIdOf = (versionId: number): string => `note-${versionId}`;

/**
 * Changes notes, each change once. A file and the database cannot change together, so a change is stored as pending,
 * then made in the file, and then marked as applied. After a crash, `finishPending` does the last two again.
 */
export class NoteEditor {
  #nextExpiry?: Timer;

  constructor(private readonly context: MemoryContext, private readonly notebook: Notebook) {}

  /** Throws, and changes nothing, if the file cannot be read or is full. Never call it in a transaction. */
  apply(change: Change): Version {
    return this.#finish(this.decide(change));
  }

  /** Stores a change for `finishPending`, so that it can be decided in a transaction with something else. */
  decide(change: Change): Version {
    // An edit by hand that came first gets its own version first.
    for (const place of placesOf(change)) this.notebook.read(place);
    return this.notebook.versions.add({ ...change, at: this.context.clock.now(), state: "pending" });
  }

  finishPending(): void {
    for (const version of this.notebook.versions.inState("pending")) {
      try {
        this.#finish(version);
      } catch {
        this.context.log.warn("a change of notes could not be written", { id: version.id });
      }
    }
  }

  /** Shows the owner a change of one note, with a button that makes it. */
  offer(change: Change): Version {
    const { store, clock, messenger } = this.context;
    return store.transaction(() => {
      const offer = this.notebook.versions.add({ ...change, at: clock.now(), state: "offered" });
      this.dropOldOffers();
      messenger.notifications.add(lineIdOf(offer.id), {
        channelId: offer.channelId,
        text: `-# ${
          offer.edits.map(describeOffer).join(" ")
        } (I ask because this conversation has read other people's text.)`,
        buttons: [versionButton(offer.edits.some(({ after }) => after) ? "Save" : "Remove", "save", offer), {
          label: "No",
          command: "decline-note",
          value: `${offer.id}`,
        }],
      });
      return offer;
    });
  }

  /** Ends the offers whose time is up, and waits for the next one's. */
  dropOldOffers(): void {
    const { context: { clock }, notebook: { versions } } = this;
    for (const offer of versions.inState("offered")) {
      if (clock.now() - offer.at >= OFFER_KEPT_MS) this.dropOffer(offer, "Expired");
    }
    const next = Math.min(...versions.inState("offered").map(({ at }) => at + OFFER_KEPT_MS));
    this.#nextExpiry?.cancel();
    this.#nextExpiry = next < Infinity ? clock.at(next, () => this.dropOldOffers()) : undefined;
  }

  dropOffer({ id, edits }: Version, outcome: "Declined" | "Expired"): void {
    const { store, messenger } = this.context;
    store.transaction(() => {
      this.notebook.versions.delete(id);
      messenger.notifications.close(lineIdOf(id), `-# ${outcome}. ~~${edits.map(describeOffer).join(" ")}~~`);
    });
  }

  accept({ id, place, author, channelId, origin, edits: offered }: Version): Version {
    const edits = this.#stillPossible(offered)
      .map(({ after, ...edit }): NoteEdit => ({ ...edit, after: after && { ...after, sureness: "certain" } }));
    if (edits.length === 0) throw new UserError("Those notes have changed since, so I changed nothing.");
    return this.apply({ place, author, channelId, origin, edits, accepts: id });
  }

  /** Of a change of several notes, it undoes what has not changed again since. */
  undo(version: Version): Version {
    if (version.state === "undone") throw new UserError("That change has been undone already.");
    const reversed = version.edits.map(({ place, before, after }) => ({ place, before: after, after: before }));
    const edits = this.#stillPossible(reversed);
    // Half of a move would leave the note in both places, or in neither.
    const isHalfMove = placesOf({ edits: reversed }).length > 1 && edits.length < reversed.length;
    if (edits.length === 0 || isHalfMove) {
      throw new UserError(`I cannot undo change ${version.id}: its notes have since been changed or erased.`);
    }
    return this.apply({ place: version.place, author: "owner", edits, undoes: version.id });
  }

  /** Takes a version's notes, and their other wordings, out of every version. False if all of them are in use. */
  erase(version: Version): boolean {
    const { context: { store, messenger }, notebook } = this;
    const inUse = new Set(notebook.readAll().flatMap(({ notes }) => notes.map(({ text }) => text)));
    const all = notebook.versions.all();
    const textsOf = ({ before, after }: NoteEdit): string[] =>
      [before, after].flatMap((note) => note?.text && !inUse.has(note.text) ? [note.text] : []);
    const rewordings = all.flatMap(({ edits }) => edits.map(textsOf)).filter(({ length }) => length > 1);
    const erased = new Set(version.edits.flatMap(textsOf));
    for (const text of erased) {
      for (const one of rewordings.filter((pair) => pair.includes(text)).flat()) erased.add(one);
    }
    if (erased.size === 0) return false;

    // The link stays, so that the learner does not learn the same again from that message.
    const blanked = (note?: Note): Note | undefined =>
      note && erased.has(note.text) ? { text: "", link: note.link } : note;
    store.transaction(() => {
      for (const one of all.filter(({ edits }) => edits.flatMap(textsOf).some((text) => erased.has(text)))) {
        const edits = one.edits.map(({ place, before, after }) => (
          { place, before: blanked(before), after: blanked(after) }
        ));
        notebook.versions.update({ ...one, edits });
        messenger.notifications.withdraw(lineIdOf(one.id));
      }
      for (const table of ["memory_notes", "memory_note_versions"]) rewriteTable(store.database, table);
    });
    purgeErased(store.database);
    return true;
  }

  /** Replaces the agent sessions that may have been shown a place's notes, and would go on using the old ones. */
  refresh(place: Place): void {
    this.context.conversations.refresh((one) =>
      isOwner(one.actor) && (place === EVERYWHERE || [place, DM].includes(placeOf(one)))
    );
  }

  /** The edits whose notes are still as they expect, each with the present details of the note that it takes away. */
  #stillPossible(edits: NoteEdit[]): NoteEdit[] {
    const notesByPlace = new Map(
      placesOf({ edits }).map((
        place,
      ) => [place, new Map(this.notebook.read(place).notes.map((one) => [one.text, one]))]),
    );
    return edits.flatMap(({ place, before, after }) => {
      const notes = notesByPlace.get(place);
      const present = before && notes?.get(before.text);
      const isPossible = before ? present !== undefined : !notes?.has(after?.text ?? "");
      return isPossible && after?.text !== "" ? [{ place, before: present, after }] : [];
    });
  }

  #finish(pending: Version): Version {
    const { context: { store }, notebook, notebook: { versions } } = this;
    // Additions first, so that a move that fails half way loses no note.
    const edits = pending.edits.toSorted((a, b) => Number(!a.after) - Number(!b.after));
    try {
      for (const [place, ofPlace] of Map.groupBy(edits, (edit) => edit.place)) notebook.fileOf(place).edit(ofPlace);
    } catch (error) {
      versions.delete(pending.id);
      throw error;
    }
    const version: Version = { ...pending, state: "applied" };
    store.transaction(() => {
      notebook.record(edits);
      versions.update(version);
      if (version.accepts) versions.delete(version.accepts);
      const undone = version.undoes && versions.get(version.undoes);
      if (undone) this.#markUndone(undone);
      if (version.channelId) this.#tell(version);
    });
    if (version.author === "owner") { for (const { place, before } of edits) if (before) this.refresh(place); }
    return version;
  }

  #tell(version: Version): void {
    const { id, channelId, accepts } = version;
    this.context.messenger.notifications.add(lineIdOf(id), {
      channelId,
      text: `-# ${lineOf(version)}`,
      buttons: [versionButton("Undo", "undo", version)],
      replaces: accepts ? this.#takeLine(accepts) : undefined,
    });
  }

  #markUndone(version: Version): void {
    const { id, channelId, accepts } = version;
    this.notebook.versions.update({ ...version, state: "undone" });
    const replaces = this.#takeLine(id) ?? (accepts ? this.#takeLine(accepts) : undefined);
    const notice = { channelId, replaces, text: `-# Undone. ~~${lineOf(version)}~~` };
    if (replaces) this.context.messenger.notifications.add(`${lineIdOf(id)}-undone`, notice);
  }

  /** The message of a line that is no longer true. If it has not been posted yet, it never will be. */
  #takeLine(versionId: number): string | undefined {
    const { messenger } = this.context;
    messenger.notifications.withdraw(lineIdOf(versionId));
    return messenger.messagesOf(lineIdOf(versionId), "notice")[0];
  }
}

function lineOf({ author, edits }: Version): string {
  const what = edits.map((edit) => describeEdit(edit, MAX_MODEL_NOTE_LENGTH)).join(", ");
  return author === "learner" ? `From what you said, I ${what}` : capitalised(what);
}

function placesOf({ edits }: Pick<Change, "edits">): Place[] {
  return [...new Set(edits.map(({ place }) => place))];
}
