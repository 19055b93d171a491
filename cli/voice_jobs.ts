import type { Configuration } from "../host/configuration.ts";
import type { Variables } from "../host/folders.ts";
import { removeFolder } from "../host/held_files.ts";
import { readMachineInfo } from "../host/listener/programs.ts";
import { planVoice, voicePolicy, type WorkingVoice } from "../host/listener/voice_plan.ts";
import type { JobOutcome } from "../host/sandbox/messages.ts";
import { toPermissions } from "../host/sandbox/policy.ts";
import { workerUrl } from "../host/sandbox/self.ts";
import { UserError } from "../host/user_error.ts";

/** All that the `voice` worker is given. It has no bot token and no settings. */
export interface VoiceTask {
  /** The audio in Base64. */
  data: string;
  voice: WorkingVoice;
  scratch: string;
}

/** Transcribes audio in a new worker. The caller gives only the audio: the programs and the host come from nova.json. */
export async function runVoiceJob(
  data: string,
  configuration: Configuration,
  inherited: Variables,
  signal: AbortSignal,
): Promise<string> {
  const voice = planVoice(readMachineInfo(configuration, inherited));
  if ("missing" in voice) throw new UserError(`transcribing needs ${voice.missing.join("; and ").replace(/\.$/, "")}`);
  signal.throwIfAborted();
  const scratch = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "discord-nova-" }));
  const permissions = toPermissions(voicePolicy(voice, scratch));
  const worker = new Worker(workerUrl("voice"), { type: "module", deno: { permissions } });
  const removeScratch = (): void => removeFolder(scratch);
  addEventListener("unload", removeScratch);
  try {
    return await new Promise((resolve, reject) => {
      worker.onmessage = ({ data }: MessageEvent<JobOutcome>) =>
        "error" in data ? reject(new UserError(data.error)) : resolve(data.output);
      worker.onerror = (event) => (event.preventDefault(), reject(new UserError("transcribing crashed")));
      worker.postMessage({ data, voice, scratch } satisfies VoiceTask);
      // The worker has to end its own programs, which would outlive it.
      signal.addEventListener("abort", () => worker.postMessage("cancel"));
    });
  } finally {
    worker.terminate();
    removeEventListener("unload", removeScratch);
    removeScratch();
  }
}
