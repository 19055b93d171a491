import * as z from "zod";
import { UserError } from "../../../../host/user_error.ts";
import { principalOf } from "../../../api/actor.ts";
import { ownTexts, wordsIn } from "../../../api/own_text.ts";
import { defineModelTool, type ModelTool } from "../../../api/tool.ts";
import { yesOrNo } from "../../../api/yes_or_no.ts";
import { whyNot } from "../settings/access.ts";
import { type Brief, leavesOpen, LENGTHS, MAX_LENGTHS, openTopics, readBrief, type Topic, TOPICS } from "./brief.ts";
import { type Draft, isSameSong } from "./drafts.ts";
import type { Songwriting } from "./songwriting.ts";

const QUESTIONS: Record<Topic, string> = {
  genre: "the genre",
  mood: "the mood",
  instruments: "the instruments",
  vocals: "vocals (who sings) or instrumental",
  lyrics: "if there are vocals, their own lyrics or ones written for them",
  length: "a 30-second clip or a whole song",
};
const ASKS_FOR_SONG =
  /\b(?:make|write|compose|create|generate|produce|sing|do|want|like|need|give|another)\b[^.!?\n]{0,60}\b(?:song|music|clip|jingle|tune|track|anthem|lullaby|ballad|beat|theme)\b/i;

const text = (field: keyof typeof MAX_LENGTHS): z.ZodOptional<z.ZodString> =>
  z.string().max(MAX_LENGTHS[field]).optional();

/** Whatever the model gives, the request that first mentions a song never makes it. */
export function songTool(writing: Songwriting): ModelTool {
  const { context, drafts, starter, cardFor } = writing;
  /** A turn in which the model posted nothing has asked nothing. */
  const hasBeenAsked = ({ askedIn }: Draft, requestId: string): boolean =>
    askedIn === undefined || (askedIn !== requestId && context.messenger.messagesOf(askedIn, "answer").length > 0);
  /** The request in which each draft's card was posted, which cannot also be the one that answers it. */
  const shownIn = new WeakMap<Draft, string>();

  return defineModelTool({
    name: "nova_make_song",
    description: "Make music, which costs money. Call it as soon as they ask for a song, with only what they have " +
      'said: it tells you what to ask. Call it again with their answers. Use "any" for what they leave to you.',
    input: z.strictObject({
      about: text("about"),
      title: text("title").describe("Make one up if they gave none"),
      genre: text("genre"),
      mood: text("mood"),
      instruments: text("instruments"),
      vocals: text("vocals").describe('Who sings, or "instrumental"'),
      lyrics: text("lyrics"),
      length: z.enum(LENGTHS).optional().describe("A clip is 30 s"),
    }),
    effect: "adds",
    level: "guest",
    maxCallsPerTurn: 3,
    isOffered: ({ actor }) => actor.kind !== "system" && !whyNot(context, actor, "music"),
    async run(input, turn) {
      const { request: { id, actor, audience: { channelId } }, parts, words } = turn;
      const refusal = whyNot(context, actor, "music");
      if (refusal) throw new UserError(refusal);
      const [person, given] = [principalOf(actor), readBrief(input)];
      const earlier = drafts.of(person.id, channelId);
      const isOwnIdea = ownTexts(parts).some((own) => ASKS_FOR_SONG.test(own));
      const draft = earlier && isSameSong(earlier.brief, given)
        ? earlier
        : drafts.start({ userId: person.id, channelId, brief: {}, askedIn: id, isOwnIdea });
      const wasComplete = openTopics(draft.brief).length === 0;
      const isAnswer = hasBeenAsked(draft, id) && shownIn.get(draft) !== id;
      drafts.add(draft, given);

      const open = openTopics(draft.brief);
      if (open.length > 0) {
        draft.askedIn = id;
        return {
          text: `Nothing is made yet. Ask them now, in one short message with a suggestion or two, about: ${
            open.map((topic) => QUESTIONS[topic]).join("; ")
          }. They may leave any of it to you. Call again only when they have answered.`,
        };
      }
      // A bare "no" may answer a question, such as the one about lyrics, but it is no reason to pay.
      const declines = yesOrNo(words.replace(/<@[!&]?\d+>/g, "").trim()) === "no";
      if (isAnswer && declines && wasComplete) {
        drafts.drop((one) => one === draft);
        return { text: "They said no, so nothing is made." };
      }
      if (!isAnswer || declines) {
        await context.messenger.post(`song ${id} ${draft.id}`, channelId, cardFor(draft, person));
        draft.askedIn = undefined;
        shownIn.set(draft, id);
        return {
          text: "Nothing is made yet. They have been shown the plan, and must agree to it, so answer NO_REPLY unless " +
            "there is more to say.",
        };
      }
      drafts.drop((one) => one === draft);
      const asksForIt = (own: string): boolean => draft.isOwnIdea && isAnswerTo(draft.brief, own);
      return await starter.fromTool(draft.brief, turn, { asksForIt }).catch((error) => {
        drafts.restore(draft);
        throw error;
      });
    },
  });
}

/** Whether someone's own words agree to a song, or gave some of its answers. */
function isAnswerTo(brief: Brief, own: string): boolean {
  const answers = new Set(TOPICS.flatMap((topic) => topic === "lyrics" ? [] : wordsIn(brief[topic] ?? "")));
  return yesOrNo(own) === "yes" || leavesOpen(own) ||
    (brief.length !== undefined && wordsIn(own).includes(brief.length) &&
      wordsIn(own).filter((word) => word.length > 3 && answers.has(word)).length > 1);
}
