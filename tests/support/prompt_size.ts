import { countTokens } from "../packages/gpt_tokenizer.ts";

/** What the instructions and tools of a DM turn may take with default settings. */
export const MAX_PREFIX_TOKENS = 4999;

/** The o200k tokens of a Chat Completions request's instructions, and of its tools as they were sent. */
export const prefixTokensOf = ({ instructions, body }) =>
  countTokens(instructions) + countTokens(JSON.stringify(body.tools));
