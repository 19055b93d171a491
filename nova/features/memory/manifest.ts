import * as z from "zod/mini";
import { memoryFolder } from "../../../host/folders.ts";
import { grant } from "../../../host/sandbox/policy.ts";
import { described } from "../../../host/setting_values.ts";
import { defineManifest } from "../../api/manifest.ts";
import { MEMORY_KEY, type MemorySettings, SERVER_KEYS } from "./api/settings.ts";
import { CARD_TABLES, eraseCardsOf, repeatCardErasures } from "./cards/tables.ts";
import { eraseLearningOf, LEARNER_TABLES } from "./learner/tables.ts";
import { eraseLogOf, LOG_TABLES } from "./log/tables.ts";
import { eraseNotesOf, NOTE_TABLES } from "./notes/tables.ts";
import { eraseSummariesOf, WORKING_TABLES } from "./working/tables.ts";
import { embeddingsGrants, planEmbeddings } from "./vectors/plan.ts";
import { eraseVectorsOf, VECTOR_TABLES } from "./vectors/tables.ts";

/** What Nova remembers: the log of requests, the owner's notes, and what is made from those. */
export default defineManifest({
  name: "memory",
  help: { everyday: { remember: "`remember: I like tea` Save a note", memory: "`nova memory` Show the notes" } },
  keys: () => ({ memory: described("What Nova remembers, and for how long.", z.prefault(MEMORY_KEY, {})) }),
  serverKeys: SERVER_KEYS,
  serverKeyLabels: [{
    title: "How Nova answers",
    order: 20,
    labels: { memory: { label: "Remember members' requests for 90 days" } },
  }],
  plan: ({ written, machine, firstAccountId }): MemorySettings => ({
    ...written.memory,
    embeddings: written.memory.embeddings && planEmbeddings(written.memory.embeddings, machine),
    memoryFolder: memoryFolder(machine.configuration.folders),
    accountId: firstAccountId,
  }),
  grants({ memoryFolder, embeddings }) {
    const notes = grant(memoryFolder, "saved notes");
    return { read: notes, write: notes, ...embeddingsGrants(embeddings) };
  },
  migrations: [
    LOG_TABLES,
    NOTE_TABLES,
    LEARNER_TABLES,
    CARD_TABLES,
    WORKING_TABLES,
    VECTOR_TABLES,
  ],
  eraseUser(database, userId) {
    eraseLogOf(database, userId);
    eraseNotesOf(database, userId);
    eraseLearningOf(database, userId);
    eraseCardsOf(database, userId);
    eraseSummariesOf(database, userId);
    eraseVectorsOf(database, userId);
  },
  repeatChoices: repeatCardErasures,
  checkServices: async ({ embeddings }) =>
    embeddings ? (await import("./vectors/check.ts")).checkEmbeddings(embeddings) : [],
  async load(settings) {
    const [feature, vectors] = await Promise.all([
      import("./feature.ts"),
      settings?.embeddings && import("./vectors/part.ts"),
    ]);
    return { open: (context) => feature.open(context, vectors?.vectorsPart) };
  },
});
