import type { Member, Owner } from "../../../api/actor.ts";
import type { Reply } from "../../../api/command.ts";
import type { JobStarter } from "../jobs/jobs.ts";
import type { GenerateContext } from "../settings/plan.ts";
import type { Brief } from "./brief.ts";
import type { Draft, Drafts } from "./drafts.ts";

/** What `/song` and the model's tool share. */
export interface Songwriting {
  context: GenerateContext;
  drafts: Drafts;
  starter: JobStarter<Brief>;
  cardFor(draft: Draft, actor: Owner | Member): Pick<Reply, "text" | "buttons">;
}
