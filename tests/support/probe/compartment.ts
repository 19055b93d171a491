import { runInSandbox } from "../../../host/sandbox/mode_worker.ts";
import { attempt } from "./attempts.ts";

runInSandbox(async ({ task, askHelper }) => {
  const outcomes = task.helper
    ? await askHelper(task.helper, {}, new AbortController().signal).catch((error) => error.message)
    : await attempt(task);
  console.log(JSON.stringify(outcomes));
  return 0;
});
