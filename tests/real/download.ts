// Fetches the programs and models that the tests here would fetch as they need them, so that CI can do it meanwhile.
import { pinnedCaddy } from "../support/caddy.ts";
import { pinnedClaude } from "../support/claude.ts";
import { pinnedCodex } from "../support/codex.ts";
import { realEmbeddingModel } from "../support/local_models/bert.ts";
import { realLlama } from "../support/local_models/llama.ts";
import { realWhisper } from "../support/local_models/whisper.ts";
import { pinnedConformance } from "../support/mcp/conformance.ts";
import { PACKAGING_PROGRAMS } from "../support/packaging/programs.ts";

const DOWNLOADS = [
  realLlama,
  pinnedCodex,
  pinnedClaude,
  pinnedConformance,
  realWhisper,
  realEmbeddingModel,
  pinnedCaddy,
  ...PACKAGING_PROGRAMS,
];
for (const download of DOWNLOADS) download();
