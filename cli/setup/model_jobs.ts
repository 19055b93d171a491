import { removeFolder } from "../../host/held_files.ts";
import { type OpenAiPlan, planAgent, type ProgramPlan } from "../../host/listener/agent_plan.ts";
import type { MachineInfo } from "../../host/listener/programs.ts";
import type { JobOutcome } from "../../host/sandbox/messages.ts";
import { toPermissions } from "../../host/sandbox/policy.ts";
import { workerUrl } from "../../host/sandbox/self.ts";
import { UserError } from "../../host/user_error.ts";
import { modelPolicy } from "../policies/first_run.ts";
import { isSameService, savedAddress, type ServiceAddress } from "./services.ts";

/** What `setup` wants of a model's service, which its own sandbox cannot reach. */
export interface ModelJob extends ServiceAddress {
  action: "list" | "try";
  apiKey?: string;
  /** By default, the one that Nova would use. */
  model?: string;
}

/** All that the `model` worker is given. It has no bot token and no settings. */
export interface ModelTask {
  action: ModelJob["action"];
  backEnd: ProgramPlan | OpenAiPlan;
  model: string;
  /** An empty temporary folder for the agent to start in. */
  scratch: string;
}

/** The launcher's side of those jobs. Each runs in a new worker that reaches only the service of the first job. */
export function modelJobRunner(machine: MachineInfo): (job: unknown) => Promise<unknown> {
  let chosen: ServiceAddress | undefined;
  let scratch: string | undefined;
  return (given) => {
    const job = given as ModelJob;
    if (!isSameService(chosen ??= job, job)) throw new UserError("One run of setup reaches only one service.");
    const task: ModelTask = { ...planJob(job, machine), action: job.action, scratch: scratch ??= makeScratch() };
    const permissions = toPermissions(modelPolicy({ [job.backend]: task.backEnd }, scratch));
    const worker = new Worker(workerUrl("model"), { type: "module", deno: { permissions } });
    return new Promise((resolve, reject) => {
      worker.onmessage = ({ data }: MessageEvent<JobOutcome>) =>
        "error" in data ? reject(new UserError(data.error)) : resolve(JSON.parse(data.output));
      worker.onerror = (event) => (event.preventDefault(), reject(new UserError("The check of the model crashed.")));
      worker.postMessage(task);
    }).finally(() => worker.terminate());
  };
}

/** Plans as `listen` would. A job never names a program: that comes from nova.json or from PATH. */
function planJob(job: ModelJob, machine: MachineInfo): Pick<ModelTask, "backEnd" | "model"> {
  const { backend, baseUrl, apiKey } = job;
  const { agent } = machine.configuration.settings;
  const saved = isSameService(savedAddress(agent), job) ? agent : undefined;
  const written = { ...saved, backend, baseUrl, model: job.model ?? saved?.model };
  if (backend !== "openai") {
    const { plan, model } = planAgent(written, "agent", machine);
    return { backEnd: plan, model };
  }
  // A list needs no model, and the key may not be saved yet.
  const { plan, model } = planAgent(
    { ...written, model: written.model || "-", apiKeyEnv: undefined },
    "agent",
    machine,
  );
  return { backEnd: { ...plan, ...apiKey && { apiKey } }, model };
}

function makeScratch(): string {
  const folder = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "discord-nova-" }));
  // On Windows an agent that is still ending holds its folder for a moment.
  addEventListener("unload", () => removeFolder(folder));
  return folder;
}
