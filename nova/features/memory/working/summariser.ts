import * as z from "zod/mini";
import { lenientObject, parseLenient } from "../../../../agents/mod.ts";
import instructions from "../../../../instructions/memory/working.md" with { type: "text" };
import type { OneOffQuestion } from "../../../api/context.ts";
import type { MemoryContext } from "../api/part.ts";
import type { WorkingMemory } from "./summaries.ts";
import { cutMiddle, type TurnText } from "./turn_text.ts";

/** About twice what the instructions ask for, so that only a model that ignores them is cut. */
const MAX_TOKENS = { topic: 60, question: 60, summary: 1200 };
const MAX_QUESTIONS = 5;

const replySchema = lenientObject({ topic: z.string(), openQuestions: z.array(z.string()), summary: z.string() });

/** Asks a model, which has no tools, to add some turns to a working memory. */
export async function summarise(
  { models, host }: MemoryContext,
  data: { workingMemory?: WorkingMemory; turns: TurnText[] },
  whose: Pick<OneOffQuestion, "forMembersOf" | "spender">,
): Promise<WorkingMemory> {
  const reply = host.redact(await models.ask({ instructions, data, isUtility: true, ...whose }));
  const { topic = "", openQuestions = [], summary } = parseLenient(replySchema, objectIn(reply));
  return {
    topic: cutMiddle(topic, MAX_TOKENS.topic),
    openQuestions: openQuestions.slice(0, MAX_QUESTIONS).map((question) => cutMiddle(question, MAX_TOKENS.question)),
    // A small model may answer in prose, which still serves as a summary.
    summary: cutMiddle(summary || reply, MAX_TOKENS.summary),
  };
}

/** Models put JSON in a code block, or after a sentence. */
function objectIn(reply: string): unknown {
  try {
    return JSON.parse(reply.slice(reply.indexOf("{"), reply.lastIndexOf("}") + 1));
  } catch {
    return undefined;
  }
}
