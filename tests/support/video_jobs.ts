import { FRAME_COMMAND, QUALITIES } from "../../nova/features/generate/settings/ffmpeg_plan.ts";
import { IMAGE_MODEL, MEDIA_KEY, startMediaService } from "./media_service.ts";
import { setCommunity } from "./community.ts";
import { setStage, started, turnOf } from "./nova.ts";
import { isOutcome } from "./pictures.ts";
import { apiSpeech } from "./speech.ts";

export const isScriptRequest = ({ instructions }) => instructions?.startsWith("You write the script");

/** A script with as many scenes as were asked for, each of which names its number and the subject. */
export function scriptFor(request) {
  const { about, scenes } = turnOf(request);
  const scene = (_, index) => ({ narration: `Part ${index + 1} of ${about}.`, illustration: `View ${index + 1}` });
  return JSON.stringify({ title: "The tides", style: "Ink", scenes: Array.from({ length: scenes }, scene) });
}

/** Stands in for FFmpeg. Its "video" is the captions' file. `encode` comes first, and may give another ending. */
function standInsFor(ffmpeg) {
  const standIn = (name) => async ({ stdout, folder }, stop) => {
    await stdout.close();
    if (name === FRAME_COMMAND) return { code: 0, errorOutput: "" };
    await Deno.copyFile(`${folder}/captions.ass`, `${folder}/video.mp4`);
    return { code: 0, errorOutput: "", ...await ffmpeg.encode?.(name, stop, folder) };
  };
  return Object.fromEntries(
    [FRAME_COMMAND, ...QUALITIES.map(({ command }) => command)].map((one) => [one, standIn(one)]),
  );
}

/** A running Nova that makes videos. Only with `realProcess` does it run FFmpeg. `chat` answers all but the script. */
export async function openVideos({ community, settings, premiumTier = 0, ...options } = {}) {
  const service = await startMediaService();
  const [ffmpeg, answers] = [{}, { script: scriptFor, chat: () => "Hello." }];
  const generate = { baseUrl: service.url, image: { model: IMAGE_MODEL }, video: {} };
  const nova = await (community ? setCommunity : setStage)({
    ...options,
    community,
    script: (request) => answers[isScriptRequest(request) ? "script" : "chat"](request),
    settings: ({ model }) => ({
      generate: { ...generate, ...!options.realProcess && { ffmpeg: Deno.execPath() } },
      speech: apiSpeech(model),
      ...settings,
    }),
    env: { OPENROUTER_API_KEY: MEDIA_KEY, ...options.env },
  });
  nova.server.premiumTier = premiumTier;
  const dispose = nova[Symbol.asyncDispose];
  return started(Object.assign(nova, {
    service,
    ffmpeg,
    standIns: standInsFor(ffmpeg),
    answers,
    /** Does `act`, and gives the first message of Nova's there since that passes the test. */
    async after(act, test = isOutcome, channel = nova.dm) {
      const before = new Set(channel.messages);
      await act();
      const isNew = (one) => !before.has(one) && one.author.bot;
      return await nova.discord.until(() => channel.messages.find((one) => isNew(one) && test(one)), `${test}`);
    },
    outcomeOf: (content) => nova.after(() => nova.dm.post(nova.owner, content)),
    async [Symbol.asyncDispose]() {
      await dispose().finally(() => service[Symbol.asyncDispose]());
    },
  }));
}
