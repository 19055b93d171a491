import { withoutToolHints } from "../../../gateway/protocol/errors.ts";
import { isDiskFull } from "../../../host/storage.ts";
import { UserError } from "../../../host/user_error.ts";
import { scopeOf } from "../access/admission.ts";
import type { Parts } from "../runtime/parts.ts";
import type { Nova } from "../environment.ts";
import {
  type Command,
  EVERY_WAY,
  inScope,
  type Invocation,
  isIn,
  isInFamily,
  type Reply,
  usageOf,
  type Where,
} from "../../api/command.ts";
import { inCode, nearest } from "../../api/nearest.ts";
import { REPORT_COMMANDS } from "./report_commands.ts";
import { SETTING_COMMANDS } from "./setting_commands.ts";
import { TURN_COMMANDS } from "./turn_commands.ts";
import { why } from "./why.ts";

const help: Command = {
  name: "help",
  description: "List these commands",
  ways: EVERY_WAY,
  anywhere: true,
  run({ nova, byTool }) {
    const usable = commandsOf(nova).filter(({ ways }) => ways.some((way) => byTool || way !== "tool"));
    // A family has a help of its own.
    return { text: listCommands(usable.filter(({ name }) => !isInFamily(name) || name.endsWith(" help"))) };
  },
};

export function listCommands(commands: Command[]): string {
  return commands.map((command) => `- \`${usageOf(command)}\` ${command.description}`).join("\n");
}

/** The table: the core's commands and every feature's, or only those that can be given in one way. Servers' own are apart. */
export function commandsOf({ features }: Pick<Nova, "features">, way?: Command["ways"][number]): Command[] {
  const added = features.flatMap(({ commands = [] }) => commands);
  return [...TURN_COMMANDS, ...SETTING_COMMANDS, ...REPORT_COMMANDS, why, help, ...added]
    .filter(({ ways, off }) => !off && (way ? ways.includes(way) : !ways.includes("server")));
}

export function commandsIn(nova: Nova, guildId: string | undefined): Command[] {
  const settings = nova.community.of(guildId);
  return settings && guildId
    ? commandsOf(nova, "server").filter(({ isOnIn }) => isOnIn?.(settings, guildId) ?? true)
    : [];
}

export function noSuchCommand(name: string, commands: Command[]): string {
  const names = nearest(name, commands.map((command) => command.name), 3);
  return `I have no such command. The nearest are ${inCode(names)}; \`nova help\` lists them all.`;
}

export type Occasion =
  & Where
  & Pick<Invocation, "id" | "value" | "about" | "isPublic" | "byTool" | "person">
  & Partial<Pick<Invocation, "fields">>;

export function invocationOf(occasion: Occasion, parts: Parts): Invocation {
  const { listening, queue } = parts;
  const { channelId, guildId, scope = channelId ? scopeOf(channelId, guildId, listening) : undefined } = occasion;
  const here = { channelId, scope };
  return {
    ...parts,
    fields: {},
    ...occasion,
    scope,
    jobs: queue.jobs.filter(({ request }) => isIn(here, request, listening)),
    conversations: [...queue.conversations.values()].filter((one) => !one.askerId && isIn(here, one, listening)),
  };
}

/** Runs a command for someone whom the caller has found to be allowed. It never throws. */
export async function perform(
  command: Command,
  occasion: Occasion,
  parts: Parts,
): Promise<Reply & { failed?: boolean }> {
  const { log } = parts.nova;
  try {
    const call = invocationOf(occasion, parts);
    if (!command.anywhere) inScope(call);
    const reply = await command.run(call);
    log.info("command", { name: command.name, channelId: occasion.channelId });
    return reply;
  } catch (error) {
    if (error instanceof UserError) return { text: withoutToolHints(error.message), failed: true };
    if (isDiskFull(error)) return { text: "The disk is full. Free some space, and try again.", failed: true };
    log.error("command failed", { name: command.name, kind: error instanceof Error ? error.name : "" });
    return { text: "That did not work. Check the disk, and Nova's log.", failed: true };
  }
}
