import type { Command } from "./command.ts";

/** What it takes to recognise a command, as JSON, so that a feature that is off need not be loaded for that. */
export interface CommandOutline {
  name: string;
  alias?: string;
  surfaces: string[];
  typedAs?: PatternOutline;
  argument?: Omit<NonNullable<Command["argument"]>, "looksLike" | "suggest"> & { looksLike?: PatternOutline };
  options?: { name: string; required?: boolean }[];
}

export type PatternOutline = Pick<RegExp, "source" | "flags">;

export function outlineOf({ name, alias, surfaces, typedAs, argument, options }: Command): CommandOutline {
  const outline = (pattern?: RegExp): PatternOutline | undefined =>
    pattern && { source: pattern.source, flags: pattern.flags };
  if (!surfaces.includes("text")) return { name, alias, surfaces };
  return {
    name,
    alias,
    surfaces,
    typedAs: outline(typedAs),
    argument: argument && { ...argument, looksLike: outline(argument.looksLike) },
    options: options?.map(({ name, required }) => ({ name, required })),
  };
}
