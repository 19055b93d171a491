import { repliedTo } from "../../gateway/text/message_text.ts";
import type { Heard } from "../conversation/request.ts";
import { say } from "../delivery/notice.ts";
import type { Parts } from "../listener/parts.ts";
import type { Command } from "./command.ts";
import { isSlipOf } from "./nearest.ts";
import { COMMANDS, commandsBy, noSuchCommand, perform } from "./table.ts";

export type Typed = { command: Command; value: string } | { mistyped: string };

/** Gives `undefined` for ordinary chat, such as a sentence that merely starts with "nova". */
export function parseCommand(text: string, { isForNova }: { isForNova: boolean }): Typed | undefined {
  // With no "nova" in front, "remember: lunch at one" may be meant for a colleague.
  for (const command of isForNova ? COMMANDS : []) {
    const match = command.typedAs?.exec(text);
    if (match) return { command, value: match[1]?.trim() ?? "" };
  }
  const [, slash, written = "", rest = ""] = /^(\/?)nova[,:]?\s+(\S+)\s*([^]*)$/i.exec(text) ??
    (/^\/nova$/i.test(text) ? ["", "/", "help"] : []);
  const name = written.toLowerCase().replace(/[.!?]+$/, "");
  const takes = ({ argument }: Command): boolean =>
    !rest || (argument !== undefined && (argument.looksLike ?? /^\S+$/).test(rest));
  const command = commandsBy("text").find((one) => one.name === name);
  if (command) return takes(command) || slash ? { command, value: command.argument ? rest : "" } : undefined;
  const isSlip = commandsBy("text").some((one) => isSlipOf(name, one.name) && takes(one) && !/\s/.test(rest));
  return slash || isSlip ? { mistyped: name } : undefined;
}

/** If the owner's message is a command, runs it, once. False if it is not one. */
export function claimCommand(message: Heard, isForNova: boolean, parts: Parts): boolean {
  const { nova, listening: { selfId, ownRoles } } = parts;
  const { id, channel_id: channelId, guild_id: guildId } = message;
  const mention = new RegExp(`^<@(?:!?${selfId}|&${ownRoles.get(guildId ?? "")})>[\\s,:]*`);
  const typed = parseCommand(message.content.trim().replace(mention, ""), { isForNova });
  if (!typed) return false;
  const request = { id, channelId, guildId, addressed: true };
  if (!nova.inbox.add(id, request, "command")) return true;

  const about = repliedTo(message) && message.referenced_message || undefined;
  const replying = "mistyped" in typed ? Promise.resolve({ text: noSuchCommand(typed.mistyped, "text") }) : perform(
    typed.command,
    { id, channelId, guildId, value: typed.value, about, isPublic: guildId !== undefined },
    parts,
  );
  replying.then((reply) => say(nova, id, channelId, { kind: "aside", slot: 0, ...reply }))
    .catch(() => nova.log.warn("a command's reply was not sent", { channelId }));
  return true;
}
