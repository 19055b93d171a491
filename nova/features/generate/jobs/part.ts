import type { Feature } from "../../../api/feature.ts";
import type { GenerateContext } from "../settings/plan.ts";
import type { Jobs } from "./jobs.ts";

/** What images, video or music adds to the feature. */
export type Part = Pick<
  Feature,
  | "commands"
  | "tools"
  | "promptFields"
  | "problems"
  | "statusRows"
  | "stopAnswersIn"
  | "start"
  | typeof Symbol.asyncDispose
>;

/** A part's module exports this as `open`. It defines its kinds of job before it returns. */
export type OpenPart = (context: GenerateContext, jobs: Jobs) => Part;
