import { Buffer } from "node:buffer";
import PQueue from "p-queue";
import { networkFailure } from "../../../../gateway/rest/network_failure.ts";
import { UserError } from "../../../../host/user_error.ts";
import type { SpeechAudio } from "../../../../media/speech_audio.ts";
import { SpeechTurnedAway } from "../../../../media/speech_refusal.ts";
import { UncertainOutcome } from "../../../api/approvals.ts";
import { SpendingRefusedError } from "../../../api/meter.ts";
import type { Job } from "../jobs/job.ts";
import { ServiceRefusal } from "../services/errors.ts";
import { makeImage } from "../services/media.ts";
import type { GenerateContext, ImagePlan } from "../settings/plan.ts";
import type { Scene } from "./assembly/assembler.ts";
import { illustrationPrompt, type Script } from "./script.ts";

const SCENES_AT_ONCE = 3;

/** The names of a scene's steps. */
export const narrationStep = (index: number): string => `narration ${index + 1}`;
export const pictureStep = (index: number): string => `picture ${index + 1}`;

/** A scene whose illustration the service has refused has no picture. */
export type MadeScene = Omit<Scene, "picture"> & Partial<Scene>;

/** Narrates and illustrates each scene. It throws a `ServiceRefusal` only for the first picture. */
export async function makeScenes(
  context: GenerateContext,
  image: ImagePlan,
  { style, scenes }: Script,
  job: Job,
): Promise<MadeScene[]> {
  let done = 0;
  const showProgress = (): void =>
    job.progress(`Drawing and narrating scene ${Math.min(done + 1, scenes.length)} of ${scenes.length}`);
  const draw = (illustration: string, index: number): Promise<Uint8Array | undefined> =>
    makeImage(context, image, { prompt: illustrationPrompt(style, illustration), shape: "landscape" }, job)
      .then(({ data }) => data, (error) => {
        // The same words would be refused at every Retry, and the other scenes have been paid for.
        if (error instanceof ServiceRefusal && index > 0) return undefined;
        throw error;
      });

  const queue = new PQueue({ concurrency: 1 });
  const failed = new AbortController();
  showProgress();
  return await Promise.all(scenes.map(({ narration, illustration }, index) =>
    queue.add(async () => {
      try {
        failed.signal.throwIfAborted();
        const speak = (): Promise<SpeechAudio> => narrate(context, narration, job);
        const speech = await job.step(narrationStep(index), speak, { isPaid: isSpeechPaid(context) });
        failed.signal.throwIfAborted();
        const picture = await job.step(pictureStep(index), () => draw(illustration, index), { isPaid: true });
        // The first scene is made alone, so that a broken voice or service costs at most one request.
        queue.concurrency = SCENES_AT_ONCE;
        done++;
        showProgress();
        return { narration, speech, picture };
      } catch (error) {
        failed.abort(namingScene(error, index));
        throw failed.signal.reason;
      }
    })
  ));
}

function isSpeechPaid({ settings }: GenerateContext): boolean {
  return settings.video?.speechService !== undefined;
}

async function narrate(context: GenerateContext, text: string, { signal, spender }: Job): Promise<SpeechAudio> {
  const pieces = await Array.fromAsync(context.host.speak(text, signal, spender)).catch((cause) => {
    if (!(cause instanceof UserError) || cause instanceof SpendingRefusedError) throw cause;
    const isUnsent = cause.cause && !networkFailure(cause.cause, "").details.mayHaveArrived;
    const mayBeCharged = isSpeechPaid(context) && !isUnsent && !(cause instanceof SpeechTurnedAway);
    throw new (mayBeCharged ? UncertainOutcome : UserError)(`I could not speak: ${cause.message}.`, { cause });
  });
  const { sampleRate } = pieces[0] ?? {};
  if (!sampleRate || pieces.some((piece) => piece.sampleRate !== sampleRate)) {
    throw new UserError("The voice gave no audio that I can use.");
  }
  return { pcm: Buffer.concat(pieces.map(({ pcm }) => pcm)), sampleRate };
}

function namingScene(cause: unknown, index: number): unknown {
  if (!(cause instanceof UserError) || cause instanceof ServiceRefusal || cause instanceof SpendingRefusedError) {
    return cause;
  }
  const message = `Scene ${index + 1}: ${cause.message}`;
  return new (cause instanceof UncertainOutcome ? UncertainOutcome : UserError)(message, { cause });
}
