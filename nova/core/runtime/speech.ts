import PQueue from "p-queue";
import { audioFolder, type Plan } from "../../../host/listener/plan.ts";
import type { WorkingSpeech } from "../../../host/listener/speech_plan.ts";
import { transcriptionOf } from "../../../host/listener/voice_plan.ts";
import { UserError } from "../../../host/user_error.ts";
import { transcribeUtterance } from "../../../media/voice.ts";
import type { Host } from "../../api/context.ts";
import { type Meter, meterFor } from "../../api/meter.ts";
import { transcribeFile } from "../chat/attachments.ts";

/** Each run of a local transcriber loads its model anew, and takes several cores. */
const MAX_LOCAL_RUNS = 2;

export type SpeechHost = Pick<Host, "transcribe" | "transcribeSpeech" | "canSpeak" | "speak" | "recordVoiceMessage">;

/** Gives the host's ways to hear and to speak, for each feature's meter. Their work ends when the listener does. */
export function speechFor(plan: Plan, stopping: AbortSignal): (meter: Meter) => SpeechHost {
  const { voice, speech } = plan;
  const localRuns = new PQueue({ concurrency: MAX_LOCAL_RUNS });
  const workingSpeech = (): WorkingSpeech => {
    if ("missing" in speech) {
      throw new UserError(
        speech.backend === "disabled"
          ? "nova.json has no `speech`"
          : "speech is not set up, and `nova voice` says what is missing",
      );
    }
    return speech;
  };
  const hostFor = (meter: Meter): SpeechHost => ({
    transcribe: (file, signal, spender) =>
      transcribeFile(file, plan, signal, meterFor(meter, { ...spender, kind: "transcription" })),
    async transcribeSpeech(pcm, cancelled, spender) {
      const transcription = transcriptionOf(voice);
      if (!transcription) throw new UserError("voice is not set up, and `nova voice` says what is missing");
      const signal = AbortSignal.any([cancelled, stopping]);
      const calls = meterFor(meter, { ...spender, kind: "transcription" });
      const run = (): Promise<string> => transcribeUtterance(pcm, transcription, audioFolder(plan), signal, calls);
      if ("endpoint" in transcription.transcriber) return await run();
      // The shortest goes first, since it may be a stop. The caller bounds how many wait.
      return await localRuns.add(run, { signal, priority: -pcm.length });
    },
    canSpeak: !("missing" in speech),
    async *speak(text, signal, spender) {
      const working = workingSpeech();
      const { speak } = await import("../../../media/speech.ts");
      const calls = meterFor(meter, { ...spender, kind: "speech" });
      yield* speak(text, working, audioFolder(plan), AbortSignal.any([signal, stopping]), calls);
    },
    async recordVoiceMessage(text, signal, spender) {
      const working = workingSpeech();
      const { toVoiceRecording } = await import("../../../media/voice_message.ts");
      return await toVoiceRecording(
        hostFor(meter).speak(text, signal, spender),
        working,
        AbortSignal.any([signal, stopping]),
      );
    },
  });
  return hostFor;
}
