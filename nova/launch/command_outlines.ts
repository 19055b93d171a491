import type { CommandOutline } from "../api/command_outline.ts";
import generated from "./command_outlines.json" with { type: "json" };

/** By feature, the commands of each one that can be off. `deno task generate` writes them. */
export const COMMAND_OUTLINES: Record<string, CommandOutline[]> = generated;
