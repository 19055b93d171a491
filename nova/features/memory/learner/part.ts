import { modelLabel } from "../../../../agents/mod.ts";
import { UserError } from "../../../../host/user_error.ts";
import type { Reply } from "../../../api/command.ts";
import type { MemoryPart } from "../api/part.ts";
import type { NotesContext } from "../notes/context.ts";
import { Learner, PAUSE_MS } from "./learner.ts";
import { noteTask } from "./note_task.ts";

/** The learner, and the owner's switch for learning notes. */
export function learnerPart(notes: NotesContext): MemoryPart & { learner: Learner } {
  const { context, context: { store, store: { database }, owner, settings, models } } = notes;
  const learner = new Learner(context, notes.log);
  const isOn = (): boolean => {
    const choice = database.prepare("SELECT is_on FROM memory_learn_choices WHERE owner_id = ?").get(owner.id);
    return choice ? choice.is_on === 1 : settings.learn;
  };
  /** A choice that agrees with nova.json is not kept, so that a later change there takes effect. */
  const choose = (isWanted: boolean): void =>
    store.transaction(() => {
      database.prepare("DELETE FROM memory_learn_choices WHERE owner_id = ?").run(owner.id);
      if (isWanted === settings.learn) return;
      database.prepare("INSERT INTO memory_learn_choices VALUES (?, ?)").run(owner.id, Number(isWanted));
    });

  function learn(value: string): Reply {
    const word = value.toLowerCase().replace(/[.!]$/, "");
    if (!["", "on", "off"].includes(word)) throw new UserError("Write `nova memory learn on`, or `off`.");
    if (word !== "off" && !settings.log) {
      throw new UserError("I learn from the log, and `memory.log` is off in nova.json. So I learn nothing.");
    }
    if (word) choose(word === "on");
    if (word === "off") learner.dropWordsOf(owner.id);
    const { utility } = models.plan;
    return {
      text: isOn()
        ? `Learning is on. When a conversation has paused for ${PAUSE_MS / 60_000} minutes, ` +
          `${utility ? modelLabel(utility) : "your DM's model"} reads your new words there, and I show what I save.`
        : "Learning is off. The notes that I have learned stay.",
    };
  }

  learner.addTarget({
    accepts: ({ personId, isMember }) => personId === owner.id && !isMember && settings.log && isOn(),
    prepare: (entry, said) => noteTask(notes, entry, said),
  });
  return {
    learner,
    actions: [{
      name: "learn",
      argument: "on|off",
      description: "Whether I learn notes from what you say, which spends quota",
      run: ({ value }) => learn(value),
    }],
    start() {
      choose(isOn());
      learner.start();
    },
    wipe: () => learner.dropWordsOf(owner.id),
  };
}
