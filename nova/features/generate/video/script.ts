import * as z from "zod";
import { UserError } from "../../../../host/user_error.ts";
import { ServiceRefusal } from "../services/errors.ts";

/** The model is asked for far less. This much is still one request to a speech service. */
const MAX_NARRATION_LENGTH = 600;

const line = z.string().transform((text) => text.replace(/\s+/g, " ").trim());
const SCRIPT = z.object({
  title: line.catch(""),
  style: line.catch(""),
  scenes: z.array(z.object({
    // Models add Markdown's emphasis even when told not to, and a voice would read it out.
    narration: line.transform((text) => text.replace(/(\*{1,3}|`)(?=\S)([^*`]+)\1/g, "$2")).pipe(
      z.string().max(MAX_NARRATION_LENGTH, "is too long").regex(/[\p{L}\p{N}]/u, "has no words"),
    ),
    illustration: line.pipe(z.string().min(1, "is empty").max(3000, "is too long")),
  })).min(1, "is empty"),
});

/** Stored as a job's step, so its fields keep their names. */
export type Script = z.output<typeof SCRIPT>;

/** The script in a model's answer, or else what is wrong with it, for the model. Throws if the model has refused. */
export function readScript(answer: string, maxScenes: number): Script | { problem: string } {
  let written: unknown;
  try {
    // Models put a code fence or a sentence around it.
    written = JSON.parse(answer.slice(answer.indexOf("{"), answer.lastIndexOf("}") + 1));
  } catch {
    return { problem: "It was not one JSON object." };
  }
  const { data, error } = SCRIPT.safeParse(written);
  if (data) return data.scenes.length > maxScenes ? { problem: `It had more than ${maxScenes} scenes.` } : data;
  const refusal = z.object({ refusal: z.string().min(1) }).safeParse(written).data?.refusal;
  if (refusal) throw new ServiceRefusal(refusal, false);
  return { problem: error.issues.slice(0, 3).map(({ path, message }) => `${path.join(".")}: ${message}.`).join(" ") };
}

/** What the image model is told. */
export function illustrationPrompt(style: string, illustration: string): string {
  return [
    illustration,
    style && `Style: ${style.slice(0, 800)}`,
    "One wide picture, with no writing or captions in it.",
  ]
    .filter(Boolean).join("\n\n");
}

const USUAL_SCENES = 5;
const NUMBERS = "one two three four five six seven eight nine ten eleven twelve".split(" ");
const SCENE_COUNT = new RegExp(String.raw`\b(\d{1,3}|${NUMBERS.join("|")})[ -]scenes?\b`, "i");

/** How many scenes some words ask for, as in "in 3 scenes", or else the usual number. */
export function scenesAskedFor(words: string, maxScenes: number): number {
  const [, named] = SCENE_COUNT.exec(words) ?? [];
  return named ? NUMBERS.indexOf(named.toLowerCase()) + 1 || Number(named) : Math.min(USUAL_SCENES, maxScenes);
}

/** How many scenes to write: as many as were given, or else as the words ask for. */
export function sceneCount(given: unknown, about: string, maxScenes: number): number {
  const count = Number(given ?? scenesAskedFor(about, maxScenes));
  if (Number.isInteger(count) && count >= 1 && count <= maxScenes) return count;
  throw new UserError(`A video can have ${maxScenes === 1 ? "one scene" : `1 to ${maxScenes} scenes`}.`);
}
