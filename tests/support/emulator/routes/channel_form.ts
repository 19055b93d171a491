// The rules that making a channel and changing one have in common.
import { z } from "zod";
import { refuseField } from "../http/errors.ts";
import { CHANNEL_TYPES } from "../state/channel.ts";
import { id, permissionSet } from "./fields.ts";

const MAX_TOPIC_OUTSIDE_FORUMS = 1024;
const { voice, stage, category, forum, media } = CHANNEL_TYPES;

export const overwrite = z.object({
  id,
  type: z.literal([0, 1]),
  allow: permissionSet.default(0n),
  deny: permissionSet.default(0n),
});

export function channelName(name, type) {
  return [voice, stage, category].includes(type) ? name : name.toLowerCase().replaceAll(/\s+/g, "-");
}

export function checkTopic(topic, type) {
  if (topic?.length > MAX_TOPIC_OUTSIDE_FORUMS && type !== forum && type !== media) {
    refuseField("topic", "BASE_TYPE_MAX_LENGTH", "Must be 1024 or fewer in length.");
  }
}
