import type { Command } from "commander";

export interface PlaceFlags {
  dms?: boolean;
  servers?: boolean;
  channel?: string[];
  account?: string;
}

export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export function withPlaceOptions(command: Command): Command {
  return command
    .option("--dms", "the owner's direct messages")
    .option("--servers", "the owner's mentions and replies in every server")
    .option("--channel <id[:mode]>", "one channel: mentions (default), questions or all; may be repeated", collect)
    .option("--account <id>", "which bot, if there are several");
}

export function placesOf({ dms, servers, channel = [] }: PlaceFlags): { place: string; mode?: string }[] {
  return [...dms ? ["dms"] : [], ...servers ? ["servers"] : [], ...channel].map((written) => {
    const [, place = "", mode] = /^(?:https:\/\/\S+\/channels\/\d+\/)?(.*?)(?::(\w+))?$/.exec(written) ?? [];
    return { place, mode };
  });
}
