import { UserError } from "../../../../host/user_error.ts";
import { cutTo } from "../../../api/excerpt.ts";
import { fromDollars, serviceAt } from "../../../api/meter.ts";
import { plainText } from "../../../api/plain_text.ts";
import { MODERATION } from "../../../api/services/moderation.ts";
import { countOf, joinLines, minutesAndSeconds } from "../../../api/wording.ts";
import type { Job, JobKind, JobResult } from "../jobs/job.ts";
import { MAX_ALT_LENGTH, quoted, slugOf } from "../jobs/wording.ts";
import { ServiceRefusal } from "../services/errors.ts";
import { estimateOf } from "../services/media.ts";
import type { GenerateContext, ImagePlan, VideoPlan } from "../settings/plan.ts";
import { Assembler, DamagedPicture, type Video } from "./assembly/assembler.ts";
import { type MadeScene, makeScenes, narrationStep, pictureStep } from "./scenes.ts";
import type { Script } from "./script.ts";
import { type VideoInput, writeScript } from "./write_script.ts";

/** What is reserved for the script, whose model is not chosen until it is asked. */
const USUAL_SCRIPT_DOLLARS = 0.02;
/** What is reserved for one narration. */
const USUAL_NARRATION = { characters: 350, seconds: 25 };
/** With more letters than this missing from the fonts, the captions would be of no use. */
const MAX_MISSING_LETTERS = 3;
const MAX_TITLE_LENGTH = 100;
const SCRIPT_STEP = "script";
/** A step with no work, which marks that nothing is left to pay for. A script may have fewer scenes than were asked. */
const ALL_SCENES_STEP = "scenes";

export function videoJob(context: GenerateContext, plan: VideoPlan, image: ImagePlan): JobKind<VideoInput> {
  const assembler = new Assembler(context.host);
  const voice = plan.speechService && { ...serviceAt(plan.speechService.endpoint), model: plan.speechService.model };
  return {
    name: "video",
    noun: "video",
    maxRunning: 2,
    describe: ({ about, scenes }) => `this video, in ${countOf(scenes, "scene")}?${quoted(about)}`,
    estimate({ scenes }, hasStep) {
      const left = (step: typeof pictureStep): number =>
        hasStep(ALL_SCENES_STEP) ? 0 : Array.from({ length: scenes }).filter((_, one) => !hasStep(step(one))).length;
      const pictures = estimateOf(context, "image", image, left(pictureStep));
      const narration = (voice && context.meter.estimate(voice, USUAL_NARRATION)) ?? 0;
      const script = hasStep(SCRIPT_STEP) ? 0 : fromDollars(USUAL_SCRIPT_DOLLARS);
      return { ...pictures, estimate: script + pictures.estimate + narration * left(narrationStep) };
    },
    async run(input, given) {
      // Reports would otherwise mix a video's script, speech and pictures with those of other work.
      const job = { ...given, spender: { ...given.spender, feature: "video" } };
      assertReady(plan);
      job.progress("Writing the script");
      const script = await job.step(SCRIPT_STEP, () => writeScript(context, input, job), { isPaid: true });
      await screenScript(context, script, job);
      const missing = await assembler.rehearse(script.scenes.map(({ narration }) => narration), job.signal);
      assertLegible(missing);

      const scenes = await makeScenes(context, image, script, job).catch((error) => {
        // The service will not begin on this script, so nothing of it is worth a Retry.
        if (error instanceof ServiceRefusal) forgetScript(script, job);
        throw error;
      });
      await job.step(ALL_SCENES_STEP, () => Promise.resolve(true));
      job.progress("Putting the video together");
      const video = await assemble(assembler, scenes, job);
      return resultOf({ ...script, title: script.title || input.about }, scenes, video, missing);
    },
  };
}

export function assertReady({ missing }: VideoPlan): void {
  if (missing.length > 0) throw new UserError(`Before I can make videos, I need ${missing.join("; ")}.`);
}

/** AutoMod sees neither a bot's messages nor the words in a video. */
async function screenScript({ services }: GenerateContext, script: Script, job: Job): Promise<void> {
  if (job.actor.kind !== "member") return;
  const text = [script.title, ...script.scenes.map(({ narration }) => narration)].join("\n");
  if (!await services.get(MODERATION)?.forbids({ ...job.audience, guildId: job.actor.guildId }, text)) return;
  forgetScript(script, job);
  throw new UserError("This server's rules do not allow some of the script's words. Retry writes a new one.");
}

/** Drops a script and all that was made from it. */
function forgetScript({ scenes }: Script, job: Job): void {
  const ofScenes = scenes.flatMap((_, index) => [narrationStep(index), pictureStep(index)]);
  for (const step of [SCRIPT_STEP, ...ofScenes, ALL_SCENES_STEP]) job.forget(step);
}

function assertLegible(missing: string[]): void {
  const letters = missing.filter((character) => /\p{L}/u.test(character));
  if (letters.length <= MAX_MISSING_LETTERS) return;
  throw new UserError(
    `The machine that I run on has no font for its captions (${letters.slice(0, 4).join(" ")}). ` +
      "My owner can install one, such as Noto Sans for that language.",
  );
}

/** A scene with no picture keeps the one before it on the screen. */
async function assemble(assembler: Assembler, scenes: MadeScene[], job: Job): Promise<Video> {
  let shown: Uint8Array = new Uint8Array();
  const illustrated = scenes.map((scene) => ({ ...scene, picture: shown = scene.picture ?? shown }));
  try {
    return await assembler.assemble(illustrated, job.maxFileBytes, job.signal);
  } catch (error) {
    if (error instanceof DamagedPicture) {
      for (const step of [pictureStep(error.index), ALL_SCENES_STEP]) job.forget(step);
    }
    throw error;
  }
}

function resultOf({ title }: Script, scenes: MadeScene[], { mp4, seconds }: Video, missing: string[]): JobResult {
  const length = minutesAndSeconds(Math.round(seconds));
  const refused = scenes.flatMap(({ picture }, index) => picture ? [] : `${index + 1}`);
  const text = joinLines(
    `**${plainText(cutTo(title, MAX_TITLE_LENGTH), MAX_TITLE_LENGTH)}** (${length}, ${
      countOf(scenes.length, "scene")
    })`,
    refused.length > 0 &&
      `-# The service refused to draw scene${refused.length > 1 ? "s" : ""} ${
          new Intl.ListFormat("en-GB").format(refused)
        } ` +
        "under its content rules, so the picture before stays on the screen.",
    missing.length > 0 && `-# The captions lack a font for ${plainText(missing.join(" "), 20)}`,
  );
  const description = cutTo(scenes.map(({ narration }) => narration).join(" "), MAX_ALT_LENGTH);
  return {
    text,
    files: [{ name: `${slugOf(title) ?? "video"}.mp4`, data: mp4, description }],
    quotesOnlyInput: true,
  };
}
