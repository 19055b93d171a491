import type { Feature } from "../../api/feature.ts";
import type { MemoryContext, MemoryPart } from "./api/part.ts";
import { cardsPart } from "./cards/part.ts";
import { wholeMemoryPart } from "./forgetting/actions.ts";
import { Eraser } from "./forgetting/eraser.ts";
import { eraseCommand, offerToErase } from "./forgetting/log_offer.ts";
import { learnerPart } from "./learner/part.ts";
import { Log } from "./log/log.ts";
import { logPart } from "./log/part.ts";
import { Recorder } from "./log/recorder.ts";
import { memoryCommand } from "./memory_command.ts";
import { memoryFileOf } from "./notes/memory_file.ts";
import { notesPart } from "./notes/part.ts";
import { prepareRecall } from "./recall/before_turn.ts";
import { recallPart } from "./recall/part.ts";
import { Recall } from "./recall/recall.ts";
import { workingPart } from "./working/part.ts";
import type { vectorsPart } from "./vectors/part.ts";
import { discardVectors } from "./vectors/tables.ts";

/** Joins the kinds of memory. Each is a folder, and docs/memory.md says what it holds. */
export function open(context: MemoryContext, openVectors?: typeof vectorsPart): Feature {
  const log = new Log(context.store);
  const recorder = new Recorder(context, log);
  const eraser = new Eraser(context, log);
  const notes = notesPart(context, log, (call, words) => offerToErase(context, log, call, words));
  const vectors = openVectors?.(context, log, notes.notebook);
  const recall = new Recall(context, log, notes.selection, vectors);
  const learning = learnerPart(notes);
  const working = workingPart(context, log);
  const parts: MemoryPart[] = [
    notes,
    learning,
    cardsPart(context, log, learning.learner),
    working,
    recallPart(context, recall),
    logPart(context, log),
    { commands: [eraseCommand(context, log, eraser)], start: () => eraser.start() },
    vectors ?? { start: () => discardVectors(context.store.database) },
  ];

  const whole = wholeMemoryPart(context, parts);

  return {
    commands: [
      ...whole.commands ?? [],
      ...parts.flatMap(({ commands = [] }) => commands),
      memoryCommand([...parts.flatMap(({ actions = [] }) => actions), ...whole.actions ?? []]),
    ],
    tools: parts.flatMap(({ tools = [] }) => tools),
    answerButtons: [{ label: "Remember message", command: "remember-answer" }],
    notesFor: notes.notesFor,
    summarise: working.summarise,
    prepareTurn: (turn) => prepareRecall(context, recall, turn, recorder.entryFor(turn)),
    async promptFields(turn) {
      recorder.saveRequest(turn);
      const fields = {};
      // In turn, so that a later part can leave out what an earlier one shows.
      for (const part of parts) Object.assign(fields, await part.promptFields?.(turn));
      return fields;
    },
    async start() {
      for (const part of parts) await part.start?.();
    },
    pages: () =>
      import("./pages/content.ts").then(({ dashboardContent }) => dashboardContent(context, { log, eraser, recall })),
    describeScope: ({ channelId, guildId }) => (
      { memoryFile: channelId && memoryFileOf(context, { channelId, guildId }).path }
    ),
  };
}
