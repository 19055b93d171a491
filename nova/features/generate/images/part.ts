import type { OpenPart } from "../jobs/part.ts";
import { imagineCommand } from "./command.ts";
import { imageJob } from "./image_job.ts";
import { imageTool } from "./tool.ts";

/** `/imagine`, and the model's tool for pictures. */
export const open: OpenPart = (context, jobs) => {
  const { image } = context.settings;
  if (!image) return {};
  const starter = jobs.define(imageJob(context, image));
  return { commands: [imagineCommand(context, starter)], tools: [imageTool(context, starter)] };
};
