import { AgentError, ContentError } from "../../../../agents/mod.ts";
import { UserError } from "../../../../host/user_error.ts";
import instructions from "../../../../instructions/video-script.md" with { type: "text" };
import type { Job } from "../jobs/job.ts";
import { ServiceRefusal } from "../services/errors.ts";
import type { GenerateContext } from "../settings/plan.ts";
import { readScript, type Script } from "./script.ts";

/** Stored with a job, so its fields keep their names. */
export interface VideoInput {
  about: string;
  scenes: number;
}

/** Has a model with no tools write the script. An answer that cannot be used gets one more try. */
export async function writeScript(context: GenerateContext, input: VideoInput, job: Job): Promise<Script> {
  const first = readScript(await ask(context, input, job), input.scenes);
  const script = "problem" in first ? readScript(await ask(context, { ...input, ...first }, job), input.scenes) : first;
  if ("problem" in script) throw new UserError("The model did not write a script that I can use.");
  return script;
}

async function ask({ models, host }: GenerateContext, data: object, { actor, spender, signal }: Job): Promise<string> {
  const forMembersOf = actor.kind === "member" ? actor.guildId : undefined;
  try {
    return host.redact(await models.ask({ instructions, data, forMembersOf, spender, signal }));
  } catch (cause) {
    if (cause instanceof ContentError) throw new ServiceRefusal(undefined, false);
    // A back end's own words may tell a server of the owner's account.
    if (cause instanceof AgentError && forMembersOf) throw new UserError("The model did not answer.", { cause });
    throw cause;
  }
}
