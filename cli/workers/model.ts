import { type JobOutcome, parentPort } from "../../host/sandbox/messages.ts";
import { UserError } from "../../host/user_error.ts";
import { runModelTask } from "../setup/model_checks.ts";
import type { ModelTask } from "../setup/model_jobs.ts";

const launcher = parentPort<ModelTask, JobOutcome>();

launcher.onmessage = async ({ data }) => {
  try {
    launcher.postMessage({ output: JSON.stringify(await runModelTask(data)) });
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    launcher.postMessage({ error: error.message });
  }
};
