import { require } from "./require.ts";

export const { countTokens } = require("gpt-tokenizer/encoding/o200k_base");
