import * as z from "zod/mini";
import { grant, SERVICE_KEY } from "../../../host/sandbox/policy.ts";
import { described } from "../../../host/setting_values.ts";
import { defineManifest } from "../../api/manifest.ts";
import { eraseSongs, OFFERS_COLUMN, SONGS_TABLE } from "./library/tables.ts";
import { eraseSharing, hasNowPlaying, NOW_PLAYING_TABLE, repeatSharingOff, SHARING_TABLE } from "./playback/tables.ts";
import { generateKey, OPENROUTER, SERVER_KEYS, SETTING_LABELS } from "./settings/settings.ts";
import { generateGrants, type GeneratePlan, planGenerate } from "./settings/plan.ts";
import { endRestoredJobs, eraseJobs, hasRunningJobs, JOB_MIGRATION } from "./settings/tables.ts";

/** Makes pictures, narrated videos and songs. */
export default defineManifest({
  name: "generate",
  keys: (home) => ({
    generate: described("Lets Nova make pictures, narrated videos and songs.", z.optional(generateKey(home)), {
      image: { model: "google/gemini-2.5-flash-image" },
      video: {},
      music: {},
    }),
  }),
  serverKeys: SERVER_KEYS,
  serverKeyLabels: SETTING_LABELS,
  plan: ({ written: { generate }, machine }): GeneratePlan | undefined => generate && planGenerate(generate, machine),
  grants: generateGrants,
  secrets: ({ written: { generate } }) => [
    ...grant(generate && (generate.apiKeyEnv ?? OPENROUTER.apiKeyEnv), SERVICE_KEY),
    ...grant(generate?.image?.apiKeyEnv, SERVICE_KEY),
  ],
  migrations: [JOB_MIGRATION, SONGS_TABLE, SHARING_TABLE, OFFERS_COLUMN, NOW_PLAYING_TABLE],
  // It then opens with no part, only to tell whoever is waiting.
  hasWorkLeft: (database) => hasRunningJobs(database) || hasNowPlaying(database),
  eraseUser(database, userId, folder) {
    eraseJobs(database, userId);
    eraseSongs(database, userId, folder);
    eraseSharing(database, userId);
  },
  afterRestore: endRestoredJobs,
  repeatChoices: repeatSharingOff,
  checkMachine: ({ video }) =>
    video?.missing.length
      ? [{
        check: "video",
        status: "fail",
        detail: "Nova can make no video.",
        fix: `Provide ${video.missing.join("; ")}. Or remove generate.video from nova.json.`,
      }]
      : [],
  checkServices: async (settings, runCommand) => [
    ...await (await import("./services/check.ts")).checkServices(settings),
    ...settings.video && settings.ffmpeg ? [await (await import("./video/check.ts")).checkFfmpeg(runCommand)] : [],
  ],
  help: { otherNames: ["pictures", "images", "videos"] },
  whenOff: "Making pictures, videos and songs is off. Nova's owner can set `generate` in nova.json, and type " +
    "`nova reload`.",
  isChatWhenOff: true,
  load: async (settings) => (await import("./feature.ts")).load(settings ?? {}),
});
