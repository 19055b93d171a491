import process from "node:process";
import { runInSandbox } from "../../host/sandbox/mode_worker.ts";
import { UserError } from "../../host/user_error.ts";
import type { SetupTask } from "../setup/command.ts";

runInSandbox<SetupTask>(async ({ configuration, task, askHelper }) => {
  // The prompt library reads many variables as it loads, and would fail on the permission error.
  process.env = {};
  const { setUp } = await import("../setup/setup.ts");
  return setUp(configuration, task, (job) => askHelper("model", job, new AbortController().signal)).catch((error) => {
    const isForPeople = error instanceof UserError || error instanceof Deno.errors.PermissionDenied;
    if (!isForPeople) throw error;
    console.error(`discord-nova: ${error.message}`);
    return 1;
  });
});
