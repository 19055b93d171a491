import * as z from "zod/mini";
import {
  anyPath,
  count,
  described,
  discordIds,
  serviceAddress,
  text,
  variableName,
} from "../../../../host/setting_values.ts";
import type { SettingGroup } from "../../../api/dashboard.ts";
import type { ValuesOf } from "../../../api/manifest.ts";
import { withTraits } from "../../../api/server_keys.ts";

export const OPENROUTER = { baseUrl: "https://openrouter.ai/api/v1", apiKeyEnv: "OPENROUTER_API_KEY" };
const MAX_SCENES = 12;
const EXAMPLE_MODEL = "google/gemini-2.5-flash-image";

const modelName = z.string().check(z.regex(/^\S{1,128}$/, "must be a model's name, with no spaces"));

const IMAGE_KEY = z.strictObject({
  model: described(`The model that makes and edits pictures, such as \`${EXAMPLE_MODEL}\`.`, modelName),
  baseUrl: described(
    "The address of an OpenAI-compatible service with `/images/generations`, to use in place of OpenRouter.",
    z.optional(serviceAddress),
  ),
  apiKeyEnv: described("The variable that holds that service's key, if it needs one.", z.optional(variableName)),
  quality: described("The quality to ask for, such as `low` or `high`. Default: the service's own.", text(20)),
  sizes: described(
    "For that service, the size to ask for in each shape. Default: `1024x1024`, `1536x1024` and `1024x1536`.",
    z.optional(z.partialRecord(
      z.enum(["square", "landscape", "portrait"]),
      z.string().check(z.regex(/^\d{2,5}x\d{2,5}$/, "must be a size such as 1024x1024")),
    )),
  ),
}).check(z.refine(({ baseUrl, apiKeyEnv, sizes }) => baseUrl || !(apiKeyEnv || sizes), {
  path: ["baseUrl"],
  message: "is required with apiKeyEnv or sizes. OpenRouter's key is named by generate.apiKeyEnv",
}));

const MUSIC_KEY = z.strictObject({
  model: described("The model for a whole song.", z._default(modelName, "google/lyria-3-pro-preview")),
  clipModel: described("The model for a clip of about 30 s.", z._default(modelName, "google/lyria-3-clip-preview")),
});

const VIDEO_KEY = z.strictObject({
  maxScenes: described("The most scenes that a video may have.", count(1, MAX_SCENES, MAX_SCENES)),
});

export const generateKey = (home: string) =>
  z.strictObject({
    baseUrl: described(
      `The address of OpenRouter's API. Default: \`${OPENROUTER.baseUrl}\`.`,
      z.optional(serviceAddress),
    ),
    apiKeyEnv: described(
      `The variable that holds your OpenRouter key. Default: \`${OPENROUTER.apiKeyEnv}\`.`,
      z.optional(variableName),
    ),
    image: described("Turns on `/imagine`, and the model's tool for pictures.", z.optional(IMAGE_KEY)),
    video: described("Turns on `/video`. It needs `image`, `speech` and FFmpeg.", z.optional(VIDEO_KEY)),
    music: described("Turns on `/song` and the song libraries.", z.optional(MUSIC_KEY)),
    ffmpeg: described(
      "Where FFmpeg is, for video and music. Default: `speech.ffmpeg`, `voice.ffmpeg`, or the one on PATH.",
      z.optional(anyPath(home)),
    ),
  }).check(
    z.refine(
      ({ image, video, music }) => image || video || music,
      `makes nothing without "image": { "model": "${EXAMPLE_MODEL}" } or "music": {}`,
    ),
    z.refine(({ image, video }) => image || !video, {
      path: ["image"],
      message: "is required with video, whose scenes it illustrates",
    }),
  );

export type WrittenSettings = z.output<ReturnType<typeof generateKey>>;

const access = withTraits(z._default(z.enum(["owner", "members", "everyone"]), "owner"), {
  changedBy: "owner",
  needsFeature: true,
});
const roles = withTraits(discordIds(10), { names: "role", changedBy: "owner" });

export const SERVER_KEYS = {
  imageAccess: described("Who may have pictures made: only Nova's owner, also its members, or everyone.", access),
  imagesPerHour: described(
    "How many pictures one person may ask for in any hour. Nova's owner has no limit.",
    withTraits(count(1, 1000, 10), { changedBy: "owner" }),
  ),
  videoAccess: described("The same as `imageAccess`, for videos.", access),
  videosPerHour: described(
    "How many videos the server's people together may ask for in any hour. Nova's owner has no limit.",
    withTraits(count(1, 100, 2), { changedBy: "owner" }),
  ),
  musicRoles: described(
    "The roles that may make, keep and play songs. If this and `musicCuratorRoles` are empty, only admins may.",
    roles,
  ),
  musicCuratorRoles: described("The roles that may also change the server's song library.", roles),
};

export type GenerateServerSettings = ValuesOf<typeof SERVER_KEYS>;

const ACCESS_CHOICES = { owner: "Only Nova's owner", members: "Members", everyone: "Everyone" };

export const SETTING_LABELS: SettingGroup[] = [{
  title: "Pictures, videos and songs",
  order: 65,
  labels: {
    imageAccess: { label: "Who may make pictures", choices: ACCESS_CHOICES },
    imagesPerHour: { label: "Pictures an hour, for each person" },
    videoAccess: { label: "Who may make videos", choices: ACCESS_CHOICES },
    videosPerHour: { label: "Videos an hour, for the server" },
    musicRoles: { label: "Roles that may make and play songs", hint: "With no roles here or below, only admins may." },
    musicCuratorRoles: { label: "Roles that keep the server's songs" },
  },
}];
