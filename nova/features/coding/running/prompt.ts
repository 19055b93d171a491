import { basename, join } from "node:path";
import { type APIMessage, MessageFlags } from "discord-api-types/v10";
import { escapeSkillMentions, type InputImage } from "../../../../agents/mod.ts";
import type { Bot } from "../../../../gateway/bot.ts";
import { readHistory } from "../../../../gateway/channels/history.ts";
import { ignoreFailure, isRetryable } from "../../../../gateway/protocol/errors.ts";
import { compareIds } from "../../../../gateway/protocol/snowflake.ts";
import { download, tooLarge } from "../../../../gateway/rest/download.ts";
import { filesOf, type MessageFile } from "../../../../gateway/text/message_files.ts";
import { isForward } from "../../../../gateway/text/message_text.ts";
import { MentionNames } from "../../../../gateway/text/names.ts";
import { isOrdinary } from "../../../../gateway/text/system_notice.ts";
import { UserError } from "../../../../host/user_error.ts";
import { shorten } from "../../../../mcp/results/size.ts";
import { MAX_DOCUMENT_BYTES } from "../../../../mcp/state/document_loader.ts";
import { fitForModel } from "../../../../media/image.ts";
import { fetchMessage, parentsOf, withPaste } from "../../../api/messages.ts";
import { plainText } from "../../../api/plain_text.ts";
import { visibleText } from "../../../api/visible_text.ts";
import { withoutQueuePrefix } from "./queue_prefix.ts";
import { readableCopies } from "./readable_copies.ts";
import type { CodingContext, Session } from "../sessions/sessions.ts";
import type { StoredTurn } from "./turns.ts";

const EARLIER_MESSAGES = 50;
const MAX_FILE_BYTES = 100 * 2 ** 20;
/** A picture stays in the context for every later turn, and a service refuses a request of over some 30 MB. */
const MAX_PICTURES = 10;
const MAX_PICTURE_CHARACTERS = 12 * 2 ** 20;
const MAX_TILES = 4;

export const TASK_PREFIX = /^\s*task: ?([^\s,:]+)[,:]?\s*/i;

export interface Prompt {
  /** Empty if there is nothing to ask. */
  text: string;
  /** The attached images, which are also saved as files. */
  pictures: InputImage[];
  /** What was left out and why, in words for the owner. */
  skipped: string[];
}

/** The message that asks a turn that has no text of its own. */
export const messageIdOf = ({ id, repeats }: StoredTurn): string => repeats ?? id;

/** Reads the turns' messages as they are now. A deleted message is left out, since it has been withdrawn. */
export async function readWaiting(turns: StoredTurn[], bot: Bot): Promise<APIMessage[]> {
  const found = await Promise.all(
    turns.filter(({ text }) => text === undefined).map((turn) => fetchMessage(bot, turn, messageIdOf(turn))),
  ).catch((error) => {
    // After an error that may pass, the queue keeps the turn waiting.
    throw isRetryable(error) ? error : new UserError("I may not read your message again, so it was not run.");
  });
  return found.filter((message) => message !== undefined);
}

/** A prompt starts with the words as they were typed, so that it reads well in a terminal. The rest follows as JSON. */
export async function writePrompt(
  { turns, messages, session, folder }: {
    turns: StoredTurn[];
    messages: APIMessage[];
    session: Session;
    folder: string;
  },
  context: CodingContext,
  signal: AbortSignal,
): Promise<Prompt> {
  const { discord: { bot, self }, owner, host } = context;
  const asked = await Promise.all(messages.map((message) => withPaste(message, host.configuration.apiUrl, signal)));
  const parents = parentsOf(asked).filter(({ author }) => [owner.id, self.id, session.memberId].includes(author.id));
  const earlier = session.nativeId ? [] : await readEarlier(session, turns, context);
  const names = await MentionNames.load(bot, turns[0]?.guildId, [...asked, ...parents, ...earlier], host.timeZone);

  const [spoken, files, skipped]: [string[], string[], string[]] = [[], [], []];
  const pictures: InputImage[] = [];
  for (const message of [...asked, ...parents]) {
    for (const file of filesOf(message).filter(({ source }) => source !== "embed")) {
      const isSpoken = asked.includes(message) && (message.flags ?? 0) & MessageFlags.IsVoiceMessage;
      const spender = { userId: message.author.id, guildId: turns[0]?.guildId, channelId: message.channel_id };
      try {
        if (isSpoken) spoken.push(await host.transcribe(file, signal, spender));
        else {
          const { paths, bytes } = await save(file, folder, context, signal);
          files.push(...paths);
          const why = file.isImage && await addPictures(pictures, bytes, context, signal);
          if (why) skipped.push(`The agent got ${plainText(file.name)} only as a file: ${why}.`);
        }
      } catch (error) {
        signal.throwIfAborted();
        const why = error instanceof UserError ? error.message : "it could not be saved";
        skipped.push(`I skipped ${isSpoken ? "a voice note" : plainText(file.name)}: ${why}.`);
      }
    }
  }
  const mention = new RegExp(`^\\s*<@!?${self.id}>[\\s,:]*`);
  const typed = asked.map(({ content }) =>
    withoutQueuePrefix(content).replace(mention, "").replace(session.task ? TASK_PREFIX : /^/, "")
  );
  const words = [...turns.map(({ text }) => text), ...typed, ...spoken].filter(Boolean).join("\n\n");
  const read = (message: APIMessage): string => shorten(names.read(message), 4000);
  const data = Object.entries({
    sinceYourLastTurn: session.notes ?? [],
    earlier: earlier.map(read),
    repliedTo: parents.map(read),
    forwarded: asked.filter(isForward).map(read),
    files,
  }).filter(([, list]) => list.length > 0);
  const hasRequest = words || files.length > 0 || asked.some(isForward);
  const block = data.length > 0 ? escapeSkillMentions(JSON.stringify(Object.fromEntries(data))) : "";
  return { text: hasRequest ? visibleText(`${words}\n\n${block}`.trim()) : "", pictures, skipped };
}

/** The owner's messages from before a session's first turn, except commands and those that another session took. */
async function readEarlier(
  { startsAfter = "0", isHandoff }: Session,
  [turn]: StoredTurn[],
  context: CodingContext,
): Promise<APIMessage[]> {
  if (!turn || isHandoff) return [];
  const cursor = turn.text === undefined ? { before: messageIdOf(turn) } : {};
  const history = await readHistory(
    context.discord.bot.withShortTimeout,
    { id: turn.channelId, type: 0 },
    cursor,
    EARLIER_MESSAGES,
  )
    .catch(ignoreFailure);
  return (history ?? []).filter((message) =>
    message.author.id === context.owner.id && !message.webhook_id && isOrdinary(message) &&
    compareIds(message.id, startsAfter) > 0 &&
    !["command", "passed-on"].includes(context.turns.outcomeOf(message.id) ?? "")
  );
}

/**
 * Saves an attachment and its readable copies, and gives their paths. The folder is new, so that no link that the agent
 * has left can redirect the write.
 */
async function save(
  file: MessageFile,
  folder: string,
  context: CodingContext,
  signal: AbortSignal,
): Promise<{ paths: string[]; bytes: Uint8Array }> {
  const { name, url, size = 0 } = file;
  const { apiUrl, settings } = context.host.configuration;
  if (!settings.media) throw new UserError("media is off in nova.json");
  if (size > MAX_FILE_BYTES) throw tooLarge(MAX_FILE_BYTES);
  const { bytes } = await download(url, { apiUrl, maxBytes: MAX_FILE_BYTES, signal });
  const own = join(folder, crypto.randomUUID().slice(0, 8));
  const path = join(own, basename(name).replace(/[^\p{L}\p{N}._-]|^\.+$/gu, "_").slice(-80) || "file");
  const all = [{ suffix: "", bytes }, ...await readableCopies(file, bytes, context.host.askHelper, signal)];
  await Deno.mkdir(own, { recursive: true, mode: 0o700 });
  for (const one of all) await Deno.writeFile(path + one.suffix, one.bytes, { createNew: true, mode: 0o600 });
  return { paths: all.map(({ suffix }) => path + suffix), bytes };
}

/** Adds an image to a prompt's pictures, in a size that a model takes. If it cannot, it says why. */
async function addPictures(
  pictures: InputImage[],
  bytes: Uint8Array,
  { host }: CodingContext,
  signal: AbortSignal,
): Promise<string | undefined> {
  const room = MAX_PICTURES - pictures.length;
  if (room === 0) return `a turn shows it at most ${MAX_PICTURES} pictures`;
  if (bytes.length > MAX_DOCUMENT_BYTES) return "it is too large to decode";
  try {
    const more = await fitForModel(bytes, Math.min(room, MAX_TILES), host.askHelper, signal);
    const size = [...pictures, ...more].reduce((sum, { data }) => sum + data.length, 0);
    if (size > MAX_PICTURE_CHARACTERS) return "the turn's pictures are too large together";
    pictures.push(...more);
  } catch (error) {
    signal.throwIfAborted();
    return error instanceof UserError ? error.message : "it could not be decoded";
  }
}
