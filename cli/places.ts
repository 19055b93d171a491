import type { Command } from "commander";

export interface PlaceFlags {
  dms?: boolean;
  servers?: boolean;
  channel?: string[];
  account?: string;
}

/** Commander's parser for an option that may be repeated. */
export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

/** Adds the options that say where Nova listens, and as which bot. */
export function withPlaceOptions(command: Command, { takesMode = false } = {}): Command {
  const [value, modes] = takesMode ? ["id[:mode]", ": mentions (default), questions or all"] : ["id", ""];
  return command
    .option("--dms", "the owner's direct messages")
    .option("--servers", "the owner's mentions and replies in every server")
    .option(`--channel <${value}>`, `one channel${modes}; may be repeated`, collect)
    .option("--account <id>", "which bot, if there are several");
}

/** The places that the flags name. A channel may be an ID or a link, with an optional `:mode`. */
export function placesOf({ dms, servers, channel = [] }: PlaceFlags): { place: string; mode?: string }[] {
  return [...dms ? ["dms"] : [], ...servers ? ["servers"] : [], ...channel].map((written) => {
    const [, place = "", mode] = /^(?:https:\/\/\S+\/channels\/\d+\/)?(.*?)(?::(\w+))?$/.exec(written) ?? [];
    return { place, mode };
  });
}
