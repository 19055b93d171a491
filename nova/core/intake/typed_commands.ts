import type { APIMessage } from "discord-api-types/v10";
import { asDiscordError } from "../../../gateway/protocol/errors.ts";
import { compareIds } from "../../../gateway/protocol/snowflake.ts";
import { repliedTo } from "../../../gateway/text/message_text.ts";
import type { Member } from "../../api/actor.ts";
import type { Command, Reply } from "../../api/command.ts";
import { audienceOf, type IncomingMessage } from "../../api/messages.ts";
import { withoutPoliteEnding } from "../../api/polite_ending.ts";
import { whyOffAmong } from "../commands/off_commands.ts";
import { parseAfterMention, parseCommand, type TypedCommand } from "../commands/parse_command.ts";
import { noSuchCommand } from "../commands/registry.ts";
import type { Slot } from "../messaging/notices.ts";
import type { IntakeDependencies } from "./dependencies.ts";

/** If the owner's message is a command, runs it, once. `isAdmitted` means that it would otherwise be a request. */
export function runTypedCommand(core: IntakeDependencies, message: IncomingMessage, isAdmitted: boolean): boolean {
  const { owner, commands, inbox } = core;
  const { id } = message;
  const audience = audienceOf(message);
  const isForNova = isAdmitted && !core.features.handlerOf(audience.channelId);
  const mention = leadingMention(core, message);
  const text = message.content.trim().replace(mention, "");
  const about = repliedTo(message) && message.referenced_message || undefined;
  const parse = (known: Command[]): TypedCommand | undefined =>
    parseCommand(text, known, { isForNova }) ??
      (mention.test(message.content) ? parseAfterMention(text, known) : undefined);
  const answer = answerToReply(core, message, text, about);
  const parsed = parse(commands.list());
  const recognised = (): TypedCommand | undefined => isAdmitted ? recognise(core, message, text, about) : undefined;
  // Words that a command recognises are no typo of another.
  const typed = parsed && "mistyped" in parsed
    ? recognised() ?? parsed
    : parsed ?? (isAdmitted ? answer : undefined) ?? recognised();
  if (typed && "mistyped" in typed && core.features.isRequest(audience.channelId, text)) return false;
  // Between colleagues, "code diff" is no command while coding is off.
  const mayBeOff = !(typed && "command" in typed) && (isForNova || /^\/?nova\b/i.test(text));
  const whyOff = mayBeOff ? explainOff(commands.off.typableIn(text), parse, text) : undefined;
  if (!typed && !whyOff) return false;
  if (!inbox.startCommand({ id, actor: owner, audience, isAddressed: true })) return true;

  const input = { ...audience, id, actor: owner, about, isPublic: audience.guildId !== undefined };
  const replying: Promise<Reply> = typed && "command" in typed
    ? commands.run(typed.command, { ...input, value: typed.value, fields: typed.fields ?? {} })
    : Promise.resolve({ text: whyOff ?? noSuchCommand(typed?.mistyped ?? "", commands.list("text")) });
  postReply(core, message, replying);
  return true;
}

/** If a member's request is the plain words of a command that is for everyone, runs it, once. */
export function runMembersWords(core: IntakeDependencies, message: IncomingMessage, actor: Member): boolean {
  const { commands, inbox } = core;
  const [{ id }, audience] = [message, audienceOf(message)];
  const written = message.content.trim().replace(leadingMention(core, message), "");
  for (const command of commands.list().filter(({ isForEveryone }) => isForEveryone)) {
    const value = command.recognise?.({ ...audience, id, actor, text: withoutPoliteEnding(written), written });
    if (value === undefined || message.attachments.length > 0) continue;
    if (inbox.startCommand({ id, actor, audience, isAddressed: true })) {
      postReply(core, message, commands.run(command, { ...audience, id, actor, value, fields: {}, isPublic: true }));
    }
    return true;
  }
  return false;
}

/** Tells of each typed command that an earlier run began and never replied to. None is run again, as it may have acted. */
export function reportUnfinishedCommands(
  { inbox, messenger: { outbox, notifications }, store }: IntakeDependencies,
): void {
  const text = "I was interrupted during that command, so it may not have been carried out. Check, then type it again.";
  for (const { id, channelId } of inbox.unfinishedCommands()) {
    store.transaction(() => {
      inbox.endCommand(id);
      if (outbox.hasSent(id, "aside", 0)) return;
      notifications.add(`${id} unfinished`, { text, channelId, replyTo: id, isFixedText: true });
    });
  }
}

function leadingMention({ self, listening }: IntakeDependencies, { guild_id = "" }: IncomingMessage): RegExp {
  return new RegExp(`^<@(?:!?${self.id}|&${listening.ownRoles.get(guild_id)})>[\\s,:]*`);
}

function postReply(core: IntakeDependencies, message: IncomingMessage, replying: Promise<Reply>): void {
  const { commands, messenger, inbox, log, signal } = core;
  const [{ id }, audience] = [message, audienceOf(message)];
  const slot: Slot = { requestId: id, kind: "aside", slot: 0 };
  const post = (reply: Reply): Promise<void> =>
    messenger.notices.post(slot, audience.channelId, reply).catch((error) => {
      if (!reply.file || asDiscordError(error).kind !== "forbidden") throw error;
      const text = "My reply is a file, and I lack Attach Files here. Allow that, or use the slash command.";
      return messenger.notices.post({ ...slot, slot: 1 }, audience.channelId, { text });
    });
  const told = replying.then((reply) => reply.isToldAnyway ? undefined : post(reply)).catch(() => {
    log.warn("a command's reply was not sent", { channelId: audience.channelId });
    signal.throwIfAborted();
  });
  // A command that a stop or a full disk has cut off stays unfinished, for the next start to report.
  commands.track(told.then(() => inbox.endCommand(id))).catch(() => {});
}

/** How to turn on the command that was typed, or the group that was named alone, as in "nova code". */
function explainOff(
  off: Command[],
  parse: (known: Command[]) => TypedCommand | undefined,
  text: string,
): string | undefined {
  const typed = parse(off);
  if (typed && "command" in typed) return typed.command.description;
  const name = /^\/?nova\W+([\w-]+)\W*$/i.exec(withoutPoliteEnding(text))?.[1];
  return name && whyOffAmong(off, name.toLowerCase());
}

/** Reads a message as the answer to the reply of the command just before it. */
function answerToReply(
  { commands, inbox, messenger: { outbox } }: IntakeDependencies,
  message: IncomingMessage,
  text: string,
  about: APIMessage | undefined,
): TypedCommand | undefined {
  // A message that comes a second time is not the next one.
  const open = inbox.outcomeOf(message.id) ? undefined : commands.openReplies.take(message.channel_id);
  if (!open || message.attachments.length > 0 || (about && outbox.requestOf(about.id) !== open.id)) return undefined;
  const value = open.readAnswer(withoutPoliteEnding(text));
  return value === undefined ? undefined : { command: open.command, value };
}

/** Finds the command that plain words stand for in their context. A message with a file is always for the model. */
function recognise(
  core: IntakeDependencies,
  message: IncomingMessage,
  text: string,
  about: APIMessage | undefined,
): TypedCommand | undefined {
  const { commands, features, messenger: { outbox } } = core;
  if (message.attachments.length > 0) return undefined;
  const answered = repliedTo(message)
    ? { repliesTo: about && outbox.requestOf(about.id) }
    : { follows: followedBy(core, message) };
  const hasHandler = features.handlerOf(message.channel_id) !== undefined;
  const from = { ...audienceOf(message), id: message.id, actor: core.owner };
  const plain = { ...from, ...answered, text: withoutPoliteEnding(text), written: text, about };
  for (const command of commands.list().filter((one) => !hasHandler || one.recognisesBeforeHandler)) {
    const value = command.recognise?.(plain);
    if (value !== undefined) return { command, value };
  }
}

/** What Nova said last, unless the owner has since asked something that is still open, which this message adds to. */
function followedBy(
  { inbox, owner, messenger: { outbox } }: IntakeDependencies,
  message: IncomingMessage,
): string | undefined {
  const last = outbox.latestBefore(message);
  const hasAskedSince = last && inbox.open()
    .filter(({ actorId, audience }) => actorId === owner.id && audience.channelId === message.channel_id)
    .flatMap(({ messageIds }) => messageIds)
    .some((id) => compareIds(id, message.id) < 0 && outbox.latestBefore({ ...message, id }) === last);
  return hasAskedSince ? undefined : last;
}
