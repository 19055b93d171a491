import { environmentFor, findProgram, type MachineInfo, readKey } from "../../../../host/listener/programs.ts";
import { planSpeech } from "../../../../host/listener/speech_plan.ts";
import { grant, hostOf, type Policy } from "../../../../host/sandbox/policy.ts";
import type { FeatureContext } from "../../../api/context.ts";
import { type GenerateServerSettings, OPENROUTER, type WrittenSettings } from "./settings.ts";
import { ffmpegGrants } from "./ffmpeg_plan.ts";

export type Shape = "square" | "landscape" | "portrait";

export interface ServicePlan {
  api: "openrouter" | "openai";
  baseUrl: string;
  apiKey?: string;
  /** The variable that the key came from, for `doctor` to name. */
  apiKeyEnv?: string;
}

export interface ImagePlan {
  service: ServicePlan;
  model: string;
  quality?: string;
  /** For an OpenAI-compatible service. */
  sizes: Record<Shape, string>;
}

export interface MusicPlan {
  service: ServicePlan;
  /** For a whole song. */
  model: string;
  clipModel: string;
}

export interface VideoPlan {
  maxScenes: number;
  /** What has to be provided before a video can be made. It does not stop Nova. */
  missing: string[];
  /** The service that narrates, for a video's estimate. Undefined if a program does. */
  speechService?: { endpoint: string; model: string };
}

/** A part that is undefined is off. */
export interface GeneratePlan {
  image?: ImagePlan;
  video?: VideoPlan;
  music?: MusicPlan;
  /** Undefined if neither video nor music is on, or if it was not found. */
  ffmpeg?: { command: string; environment: Record<string, string> };
}

export type GenerateContext = FeatureContext<GeneratePlan, GenerateServerSettings>;

const USUAL_SIZES = { square: "1024x1024", landscape: "1536x1024", portrait: "1024x1536" };

export function planGenerate(written: WrittenSettings, machine: MachineInfo): GeneratePlan {
  const { image, video, music } = written;
  const { speech, voice } = machine.configuration.settings;
  const apiKeyEnv = written.apiKeyEnv ?? OPENROUTER.apiKeyEnv;
  const openRouter = (): ServicePlan => ({
    api: "openrouter",
    baseUrl: baseOf(written.baseUrl ?? OPENROUTER.baseUrl),
    apiKey: readKey("generate.apiKeyEnv", apiKeyEnv, machine),
    apiKeyEnv,
  });
  const command = video || music
    ? findProgram(written.ffmpeg ?? speech?.ffmpeg ?? voice?.ffmpeg ?? "ffmpeg", machine)
    : undefined;
  return {
    image: image && {
      service: image.baseUrl
        ? {
          api: "openai",
          baseUrl: baseOf(image.baseUrl),
          apiKey: readKey("generate.image.apiKeyEnv", image.apiKeyEnv, machine),
          apiKeyEnv: image.apiKeyEnv,
        }
        : openRouter(),
      model: image.model,
      quality: image.quality,
      sizes: { ...USUAL_SIZES, ...image.sizes },
    },
    video: video && { ...video, ...needsOfVideo(command, machine) },
    music: music && { ...music, service: openRouter() },
    ffmpeg: command ? { command, environment: environmentFor(machine) } : undefined,
  };
}

export function generateGrants({ image, video, music, ffmpeg }: GeneratePlan): Partial<Policy> {
  return {
    net: [
      ...grant(image && hostOf(image.service.baseUrl), "makes pictures"),
      ...grant(music && hostOf(music.service.baseUrl), "makes songs"),
    ],
    run: [
      ...grant(music && ffmpeg?.command, "converts songs"),
      ...video && ffmpeg ? ffmpegGrants(ffmpeg.command, ffmpeg.environment) : [],
    ],
    helpers: image ? [{ target: "decode", why: "scales pictures" }] : [],
  };
}

/** People paste the address of an endpoint, so cut it back to the base. */
function baseOf(address: string): string {
  return address.replace(/(?<!\/)(\/images(\/generations|\/edits)?|\/chat\/completions)?\/*$/, "");
}

function needsOfVideo(ffmpeg: string | undefined, machine: MachineInfo): Omit<VideoPlan, "maxScenes"> {
  const speech = planSpeech(machine);
  const service = "synthesiser" in speech && "endpoint" in speech.synthesiser ? speech.synthesiser : undefined;
  const speechService = service &&
    { endpoint: service.endpoint, model: service.headers.model ?? `${service.fields.model}` };
  const missing = [
    ...ffmpeg ? [] : ["FFmpeg: install it, or put its correct path in generate.ffmpeg"],
    ..."missing" in speech ? speech.missing : [],
  ];
  return { missing, speechService };
}
