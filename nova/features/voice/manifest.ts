import * as z from "zod/mini";
import { planVoice, transcriptionOf } from "../../../host/listener/voice_plan.ts";
import { CALL_GRANTS } from "../../../host/sandbox/policy.ts";
import { described } from "../../../host/setting_values.ts";
import { defineManifest } from "../../api/manifest.ts";
import type { CallsPlan } from "./settings/context.ts";
import { SETTING_LABELS } from "./settings/setting_labels.ts";
import { SERVER_KEYS } from "./settings/settings.ts";
import { eraseFromTranscripts, hasTranscripts, MIGRATIONS, repeatOptOuts } from "./settings/tables.ts";

/** Lets Nova join a voice channel, hear each speaker and answer aloud. */
export default defineManifest({
  name: "voice",
  keys: () => ({
    calls: described(
      "Whether Nova can join voice channels. Default: only if `speech` is set, or nova.json sets a server's " +
        "`voice` to `invited` or `auto`.",
      z.optional(z.boolean()),
      true,
    ),
  }),
  serverKeys: SERVER_KEYS,
  serverKeyLabels: SETTING_LABELS,
  // A transcriber alone turns nothing on: a call needs a process that may reach any host.
  plan({ written, servers, machine }): CallsPlan | undefined {
    const { backend = "disabled" } = machine.configuration.settings.speech ?? {};
    const isImplied = backend !== "disabled" ||
      Object.values(servers).some(({ voice = "off" }) => voice !== "off");
    if (!(written.calls ?? isImplied)) return undefined;
    const transcriber = planVoice(machine);
    return { missing: "missing" in transcriber && !transcriptionOf(transcriber) ? transcriber.missing : [] };
  },
  grants: () => CALL_GRANTS,
  migrations: MIGRATIONS,
  eraseUser: eraseFromTranscripts,
  repeatChoices: repeatOptOuts,
  hasWorkLeft: hasTranscripts,
  checkMachine: ({ missing }) =>
    missing.length === 0 ? [] : [{
      check: "calls",
      status: "fail",
      detail: "Nova joins no call, since it has no transcriber.",
      fix: `Provide ${missing.join("; ")}. Or set "calls": false in nova.json.`,
    }],
  checkDiscord: async (input) =>
    input.isOn || input.uses.includes("calls") || Object.keys(input.servers).length > 0
      ? (await import("./checks.ts")).checkServers(input)
      : [],
  whenOff: "Voice calls are off. Nova's owner can set `voice` and `speech` in nova.json, and type `nova reload`. " +
    '`"calls": false` there keeps them off.',
  load: (settings) => settings ? import("./feature.ts") : import("./transcripts/while_off.ts"),
});
