import PQueue from "p-queue";
import { AgentError, ContentError, CONTEXT_FULL, estimateTokens, QuotaError } from "../../../../agents/mod.ts";
import { steadyNow } from "../../../../host/steady_clock.ts";
import instructions from "../../../../instructions/nova-digest.md" with { type: "text" };
import type { OneOffQuestion } from "../../../api/context.ts";
import { keepCitations, tagsIn } from "./digest_citations.ts";
import { type Line, pack, planStages, transcriptOf } from "./digest_stages.ts";

/** With the instructions and the answer, a stage of this size fits a context of 8,192 tokens. */
const STAGE_TOKENS = 6000;
/** A model that finds a stage too long gets stages of half the size, down to this. */
const MIN_STAGE_TOKENS = 1500;
/** At least this many stages' notes fit in one call, which bounds the calls that join them. */
const NOTES_PER_CALL = 5;
const MAX_RETRIES = 8;
const STAGES_AT_ONCE = 3;
/** No stage starts after this long. */
const TIME_LIMIT_MS = 15 * 60_000;
const BULLETS = { stage: 8, digest: 15 };

export interface Summary {
  /** The model's text, which cites messages by their tags. */
  text: string;
  /** The messages that the text does not cover, by the reason. */
  leftOut: Record<"surplus" | "failed" | "late", Line[]>;
  /** False if the stages' notes could not be joined, so that the text is those notes in a row. */
  isJoined: boolean;
}

export interface SummaryOptions {
  ask(question: OneOffQuestion): Promise<string>;
  messagesPerStage: number;
  /** Whether to give a summary even if most of the stages fail. */
  acceptsGaps: boolean;
}

/** Has the utility model sum up one digest's messages: in one call or, if they are many, in stages that are then joined. */
export class DigestSummariser {
  readonly #endsAt = steadyNow() + TIME_LIMIT_MS;
  #stageTokens = STAGE_TOKENS;
  #retries = 0;
  /** Once the model is at its limit, it is asked nothing more. */
  #quotaError?: QuotaError;

  constructor(private readonly lines: Line[], private readonly options: SummaryOptions) {}

  async run(): Promise<Summary> {
    const { messagesPerStage, acceptsGaps } = this.options;
    const { stages, surplus } = planStages(this.lines, { messages: messagesPerStage, tokens: this.#stageTokens });
    const maxBullets = stages.length > 1 ? BULLETS.stage : BULLETS.digest;
    const summarise = (stage: Line[]): Promise<string> =>
      this.#ask({ transcript: transcriptOf(stage), maxBullets }, new Set(stage.map(({ tag }) => tag)));

    // The largest stage goes first and alone, so that a model that is down, or too small, costs one call.
    const largest = stages.reduce((most, stage) => tokensOf(stage) > tokensOf(most) ? stage : most);
    const trial = await summarise(largest).catch(asAgentError);
    if (trial instanceof AgentError && !(trial instanceof ContentError)) throw trial;
    if (trial instanceof ContentError && trial.message.startsWith(CONTEXT_FULL) && this.#shrink()) return this.run();

    const outcomes = await new PQueue({ concurrency: STAGES_AT_ONCE }).addAll(stages.map((stage) => () => {
      if (stage === largest) return trial;
      return steadyNow() < this.#endsAt ? this.#withRetry(() => summarise(stage)) : undefined;
    }));
    const notes = outcomes.filter((outcome) => typeof outcome === "string");
    const errors = outcomes.filter((outcome) => outcome instanceof AgentError);
    // A later run would be refused the same messages again, and the digest would never get past them.
    const mayGoOn = acceptsGaps && (notes.length > 0 || errors.every((error) => error instanceof ContentError));
    if (errors.length > notes.length && !mayGoOn) throw errors[0];
    const leftOut = {
      surplus,
      failed: stages.filter((_, index) => outcomes[index] instanceof AgentError).flat(),
      late: stages.filter((_, index) => outcomes[index] === undefined).flat(),
    };
    return { ...await this.#join(notes), leftOut };
  }

  /** Joins notes, a few at a time, until one text is left. */
  async #join(notes: string[]): Promise<Pick<Summary, "text" | "isJoined">> {
    if (notes.length <= 1) return { text: notes.join(), isJoined: true };
    const sized = notes.map((note) => firstLines(note, this.#stageTokens / NOTES_PER_CALL))
      .map((text) => ({ text, tokens: estimateTokens(text) }));
    const groups = pack(sized, { messages: Infinity, tokens: this.#stageTokens })
      .map((group) => group.map(({ text }) => text));
    const joined = await Promise.all(
      groups.map((group) =>
        group.length === 1
          ? group.join()
          : this.#withRetry(() => this.#ask({ notes: group, maxBullets: BULLETS.digest }, tagsIn(group.join("\n"))))
      ),
    );
    if (joined.every((one) => typeof one === "string")) return this.#join(joined);
    return {
      text: joined.flatMap((one, index) => typeof one === "string" ? one : groups[index]).join("\n"),
      isJoined: false,
    };
  }

  #shrink(): boolean {
    if (this.#stageTokens <= MIN_STAGE_TOKENS) return false;
    this.#stageTokens /= 2;
    return true;
  }

  async #withRetry(call: () => Promise<string>): Promise<string | AgentError> {
    const outcome = await call().catch(asAgentError);
    const isFinal = typeof outcome === "string" || outcome instanceof ContentError || outcome instanceof QuotaError;
    return isFinal || this.#retries++ >= MAX_RETRIES ? outcome : call().catch(asAgentError);
  }

  async #ask(data: object, tags: Set<string>): Promise<string> {
    if (this.#quotaError) throw this.#quotaError;
    try {
      return keepCitations(await this.options.ask({ instructions, data, isUtility: true }), tags);
    } catch (error) {
      if (error instanceof QuotaError) this.#quotaError = error;
      throw error;
    }
  }
}

/** As many whole lines of a text as fit in a number of tokens, or else the start of its first line. */
export function firstLines(text: string, maxTokens: number, sizeOf = estimateTokens): string {
  let room = maxTokens;
  const lines = text.split("\n").filter((line) => (room -= sizeOf(line) + 1) >= -1);
  return lines.length > 0 ? lines.join("\n") : text.slice(0, maxTokens).toWellFormed();
}

function tokensOf(stage: Line[]): number {
  return stage.reduce((sum, { tokens }) => sum + tokens, 0);
}

/** For `catch`: returns the model's failure as a value, and rethrows anything else, such as a stop or a bug. */
function asAgentError(error: unknown): AgentError {
  if (error instanceof AgentError) return error;
  throw error;
}
