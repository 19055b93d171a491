import { formatBytes } from "../../../../host/read_limited.ts";
import { UserError } from "../../../../host/user_error.ts";
import { sha256 } from "../../../api/digest.ts";
import type { JobKind, JobResult } from "../jobs/job.ts";
import { saveButton } from "../library/replies.ts";
import type { SongStore } from "../library/store.ts";
import { fileNameOf, titleWithLength } from "../library/text.ts";
import { estimateOf, makeMusic } from "../services/media.ts";
import type { GenerateContext, MusicPlan } from "../settings/plan.ts";
import { describeAudio } from "./audio.ts";
import { type Brief, isInstrumental, nameOf, promptOf } from "./brief.ts";
import { NOUNS, summaryOf } from "./card.ts";

const MAX_LYRICS_LENGTH = 10_000;

/** Makes a song in one paid request, posts it, and keeps it for a while so that it can be saved. */
export function songJob(context: GenerateContext, plan: MusicPlan, songs: SongStore): JobKind<Brief> {
  const modelFor = ({ length }: Brief): string => length === "clip" ? plan.clipModel : plan.model;
  return {
    name: "music",
    noun: "song",
    maxRunning: 3,
    describe: (brief) => `this ${NOUNS[brief.length ?? "song"]}?\n${summaryOf(brief)}`,
    estimate: (brief, hasStep) => {
      const estimate = estimateOf(context, "music", { ...plan, model: modelFor(brief) });
      return hasStep("music") ? { ...estimate, estimate: 0 } : estimate;
    },
    async run(brief, job): Promise<JobResult> {
      job.progress(brief.length === "clip" ? "Composing the clip" : "Composing the song, which can take a few minutes");
      const request = { model: modelFor(brief), prompt: promptOf(brief) };
      const { audio, text } = await job.step("music", () => makeMusic(context, plan, request, job), { isPaid: true });
      const info = describeAudio(audio);
      if (!info) {
        job.forget("music");
        throw new UserError("What the service sent is not audio that I know. Retry asks, and pays, again.");
      }
      const { actor, audience, maxFileBytes } = job;
      const song = { ...info, ...audience, id: songIdOf(job.id), name: nameOf(brief), audio, makerId: actor.id };
      const lyrics = isInstrumental(brief) ? "" : lyricsIn(text);
      const fits = audio.length <= maxFileBytes;
      const tooLarge = `\nAt ${formatBytes(audio.length)} it is too large to post here, but it can be saved, and ` +
        "played in a call.";
      return {
        text: `🎵 ${titleWithLength(song)}${fits ? "" : tooLarge}`,
        files: [
          ...fits ? [{ name: fileNameOf(song.name, song.extension), data: audio }] : [],
          ...lyrics ? [{ name: "lyrics.txt", data: new TextEncoder().encode(lyrics) }] : [],
        ],
        // With the second, a maker who is no curator offers the song, and a curator can then take it.
        buttons: [
          saveButton(song, { kind: "member" }),
          ...audience.guildId ? [saveButton(song, { kind: "server" })] : [],
        ],
        save: () => void songs.add(song),
      };
    },
  };
}

/** In the form of a UUID. It is the same in each run, so a run after a kill writes the same file again. */
function songIdOf(jobId: string): string {
  return sha256(jobId).replace(
    /^(.{8})(.{4})(.{4})(.{4})(.{12}).*/,
    "$1-$2-$3-$4-$5",
  );
}

/** What the model wrote with a song, without its timings and its marks for sections. */
function lyricsIn(text: string): string {
  return text.slice(0, MAX_LYRICS_LENGTH).replace(/\[\[\w*\]\]|\[[\d.]*:[\d.]*\] ?|<instrumental>/gi, "")
    .replace(/\n{3,}/g, "\n\n").trim().toWellFormed();
}
