import { UNMETERED } from "../../host/metering.ts";
import { type JobOutcome, parentPort } from "../../host/sandbox/messages.ts";
import { messageOf } from "../../host/user_error.ts";
import { transcribe } from "../../media/voice.ts";
import type { VoiceTask } from "../voice_jobs.ts";

const launcher = parentPort<VoiceTask | "cancel", JobOutcome>();
const job = new AbortController();

launcher.onmessage = async ({ data: task }) => {
  if (task === "cancel") return job.abort();
  try {
    const bytes = Uint8Array.fromBase64(task.data);
    launcher.postMessage({ output: await transcribe(bytes, task.voice, task.scratch, job.signal, UNMETERED) });
  } catch (error) {
    launcher.postMessage({ error: messageOf(error) });
  }
};
