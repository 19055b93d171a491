import { rm } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod";
import { UserError } from "../../../../host/user_error.ts";
import type { Command } from "../../../api/command.ts";
import { defineModelTool, type ModelTool } from "../../../api/tool.ts";
import type { JobStarter } from "../jobs/jobs.ts";
import type { OpenPart } from "../jobs/part.ts";
import { whyNot } from "../settings/access.ts";
import type { GenerateContext, VideoPlan } from "../settings/plan.ts";
import { SCRATCH_FOLDER } from "../settings/ffmpeg_plan.ts";
import { sceneCount, scenesAskedFor } from "./script.ts";
import { assertReady, videoJob } from "./video_job.ts";
import { asksForVideo } from "./wishes.ts";
import type { VideoInput } from "./write_script.ts";

/** A model's words are kept to what an offer shows in full. */
const MAX_LENGTH = { command: 4000, tool: 1500 };

/** `/video`, and the model's tool for videos. */
export const open: OpenPart = (context, jobs) => {
  const { video, image } = context.settings;
  if (!video || !image) return {};
  const starter = jobs.define(videoJob(context, video, image));
  return {
    commands: [videoCommand(context, video, starter)],
    tools: [videoTool(context, video, starter)],
    problems: () => video.missing.map((what) => `Videos need ${what}`),
    // A listener that was killed has left its files.
    start: () => rm(join(context.host.folder, SCRATCH_FOLDER), { recursive: true, force: true }),
  };
};

function videoCommand(context: GenerateContext, plan: VideoPlan, starter: JobStarter<VideoInput>): Command {
  return {
    name: "video",
    description: "Make a narrated video with pictures and captions",
    surfaces: ["text", "slash"],
    level: "anyone",
    isListedFor: (person) => !whyNot(context, person, "video"),
    anywhere: true,
    typedAs: /^\/video(?:\s+(?:about:)?([^]*))?$/i,
    usage: "nova video about <subject>",
    // "Nova, video calls keep dropping" is chat.
    argument: { name: "about", required: true, looksLike: /^(?:about|explaining)\s[^?]*$/i, isFreeText: true },
    options: [
      { name: "about", description: "The subject or story, and any language, tone or look", required: true },
      { name: "scenes", description: "How many scenes, each with one picture. By default, five", type: "Integer" },
    ],
    run(call) {
      const refusal = whyNot(context, call.actor, "video");
      if (refusal) throw new UserError(refusal);
      assertReady(plan);
      const about = `${call.fields.about ?? call.value}`.trim();
      if (!about) throw new UserError("Say what it is about, as in `/video why the sea has tides`.");
      if (about.length > MAX_LENGTH.command) throw new UserError(`Say it in up to ${MAX_LENGTH.command} characters.`);
      return starter.fromCommand({ about, scenes: sceneCount(call.fields.scenes, about, plan.maxScenes) }, call);
    },
  };
}

function videoTool(context: GenerateContext, plan: VideoPlan, starter: JobStarter<VideoInput>): ModelTool {
  return defineModelTool({
    name: "nova_make_video",
    description: "Make a narrated video of still pictures with captions, and post it here. It costs money, so call " +
      "it only when asked to.",
    input: z.strictObject({
      about: z.string().trim().min(1).max(MAX_LENGTH.tool)
        .describe("All that the scriptwriter is told: subject, facts to use, language, tone and look."),
      scenes: z.int().min(1).max(plan.maxScenes).optional().describe("Only if they ask for a length. Each is 10-20 s."),
    }),
    effect: "adds",
    level: "anyone",
    maxCallsPerTurn: 1,
    isOffered: ({ actor }) => !whyNot(context, actor, "video"),
    run({ about, scenes }, turn) {
      assertReady(plan);
      const input = { about, scenes: sceneCount(scenes, about, plan.maxScenes) };
      return starter.fromTool(input, turn, {
        asksForIt: (own) => asksForVideo(own) && input.scenes <= scenesAskedFor(own, plan.maxScenes),
      });
    },
  });
}
