import type { Feature } from "../../api/feature.ts";
import { jobCommands } from "./jobs/commands.ts";
import { Jobs } from "./jobs/jobs.ts";
import type { OpenPart } from "./jobs/part.ts";
import { closeLeftMessages } from "./playback/open_messages.ts";
import type { GenerateContext, GeneratePlan } from "./settings/plan.ts";

/** Imports the parts that are on, and joins them. */
export async function load(plan: GeneratePlan): Promise<{ open(context: GenerateContext): Feature }> {
  const modules: ({ open: OpenPart } | undefined)[] = await Promise.all([
    plan.image && import("./images/part.ts"),
    plan.video && import("./video/part.ts"),
    plan.music && import("./music/part.ts"),
  ]);
  return {
    open(context) {
      const jobs = new Jobs(context);
      const parts = modules.flatMap((module) => module?.open(context, jobs) ?? []);
      return {
        commands: [...parts.flatMap(({ commands = [] }) => commands), ...jobCommands(jobs)],
        tools: parts.flatMap(({ tools = [] }) => tools),
        isBusy: () => jobs.isPaying,
        problems: () => parts.flatMap((part) => part.problems?.() ?? []),
        statusRows: () => parts.flatMap((part) => part.statusRows?.() ?? []),
        stopAnswersIn: (channelId) =>
          [jobs.stopIn(channelId), ...parts.map((part) => part.stopAnswersIn?.(channelId))].includes(true),
        async promptFields(turn) {
          return Object.assign({}, ...await Promise.all(parts.map((part) => part.promptFields?.(turn))));
        },
        async start() {
          for (const part of parts) await part.start?.();
          jobs.resumeAll();
          closeLeftMessages(context);
        },
        async [Symbol.asyncDispose]() {
          await Promise.all([jobs.ended(), ...parts.map((part) => part[Symbol.asyncDispose]?.())]);
        },
      };
    },
  };
}
