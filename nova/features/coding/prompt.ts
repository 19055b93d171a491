import { basename, join } from "node:path";
import { type APIMessage, MessageFlags } from "discord-api-types/v10";
import { escapeSkillMentions } from "../../../agents/mod.ts";
import { readHistory } from "../../../gateway/channels/history.ts";
import { asDiscordError, ignoreFailure } from "../../../gateway/protocol/errors.ts";
import { compareIds } from "../../../gateway/protocol/snowflake.ts";
import { download, tooLarge } from "../../../gateway/rest/download.ts";
import { filesOf, type MessageFile } from "../../../gateway/text/message_files.ts";
import { isForward } from "../../../gateway/text/message_text.ts";
import { MentionNames } from "../../../gateway/text/names.ts";
import { isOrdinary } from "../../../gateway/text/system_notice.ts";
import { UserError } from "../../../host/user_error.ts";
import { shorten } from "../../../mcp/results/size.ts";
import { listenTo } from "../../core/chat/attachments.ts";
import { parentsOf, withPaste } from "../../core/chat/background.ts";
import { visibleText } from "../../api/visible_text.ts";
import { plain } from "../../core/chat/step_words.ts";
import { type Nova, ownersZone } from "../../core/environment.ts";
import type { Session } from "./sessions.ts";
import type { Turn } from "./turns.ts";

const EARLIER_MESSAGES = 50;
const MAX_FILE_BYTES = 100 * 2 ** 20;

export const TASK_PREFIX = /^\s*task: ?([^\s,:]+)[,:]?\s*/i;

export interface Prompt {
  /** Empty if there is nothing to ask. */
  text: string;
  /** For the owner. */
  skipped: string[];
}

/** The waiting messages as they are now. One that was deleted has been withdrawn. */
export async function readWaiting(turns: Turn[], { bot }: Nova): Promise<APIMessage[]> {
  const found = await Promise.all(
    turns.filter(({ text }) => text === undefined).map(({ id, channelId }) =>
      bot.message(channelId, id).catch((error) =>
        asDiscordError(error).kind === "not_found" ? [] : Promise.reject(error)
      )
    ),
  );
  return found.flat();
}

/** The owner's words as they wrote them, so that the session reads well in a terminal, and then all else as data. */
export async function writePrompt(
  { turns, messages, session, folder }: { turns: Turn[]; messages: APIMessage[]; session: Session; folder: string },
  nova: Nova,
  signal: AbortSignal,
): Promise<Prompt> {
  const { bot, self, ownerId, plan: { configuration: { apiUrl } } } = nova;
  const asked = await Promise.all(messages.map((message) => withPaste(message, apiUrl, signal)));
  const parents = parentsOf(asked).filter(({ author }) => [ownerId, self.id, session.memberId].includes(author.id));
  const earlier = session.nativeId ? [] : await readEarlier(session, turns, nova);
  const names = await MentionNames.load(bot, turns[0]?.guildId, [...asked, ...parents, ...earlier], ownersZone(nova));

  const [spoken, files, skipped]: [string[], string[], string[]] = [[], [], []];
  for (const message of [...asked, ...parents]) {
    for (const file of filesOf(message).filter(({ source }) => source !== "embed")) {
      const isSpoken = asked.includes(message) && (message.flags ?? 0) & MessageFlags.IsVoiceMessage;
      try {
        if (isSpoken) spoken.push(await listenTo(file, nova, signal));
        else files.push(await save(file, folder, nova, signal));
      } catch (error) {
        signal.throwIfAborted();
        const why = error instanceof UserError ? error.message : "it could not be saved";
        skipped.push(`I skipped ${isSpoken ? "a voice note" : plain(file.name)}: ${why}.`);
      }
    }
  }
  const mention = new RegExp(`^\\s*<@!?${self.id}>[\\s,:]*`);
  const typed = asked.map(({ content }) => content.replace(mention, "").replace(session.task ? TASK_PREFIX : /^/, ""));
  const words = [...turns.map(({ text }) => text), ...typed, ...spoken].filter(Boolean).join("\n\n");
  const read = (message: APIMessage): string => shorten(names.read(message), 4000);
  const data = Object.entries({
    earlier: earlier.map(read),
    repliedTo: parents.map(read),
    forwarded: asked.filter(isForward).map(read),
    files,
  }).filter(([, list]) => list.length > 0);
  const hasRequest = words || files.length > 0 || asked.some(isForward);
  const block = data.length > 0 ? escapeSkillMentions(JSON.stringify(Object.fromEntries(data))) : "";
  return { text: hasRequest ? visibleText(`${words}\n\n${block}`.trim()) : "", skipped };
}

/** Only the owner's, since a member's session starts in a new thread. Those that went to a session are that session's. */
async function readEarlier(
  { startsAfter = "0", isHandoff }: Session,
  [turn]: Turn[],
  nova: Nova,
): Promise<APIMessage[]> {
  if (!turn || isHandoff) return [];
  const cursor = turn.text === undefined ? { before: turn.id } : {};
  const history = await readHistory(
    nova.bot.withShortTimeout,
    { id: turn.channelId, type: 0 },
    cursor,
    EARLIER_MESSAGES,
  )
    .catch(ignoreFailure);
  return (history ?? []).filter((message) =>
    message.author.id === nova.ownerId && !message.webhook_id && isOrdinary(message) &&
    compareIds(message.id, startsAfter) > 0 &&
    !["command", "passed-on"].includes(nova.inbox.outcomeOf(message.id) ?? "")
  );
}

/** In a new folder each time, so that nothing the agent has left there is written through. */
async function save(
  { name, url, size = 0 }: MessageFile,
  folder: string,
  nova: Nova,
  signal: AbortSignal,
): Promise<string> {
  const { apiUrl, settings } = nova.plan.configuration;
  if (!settings.media) throw new UserError("media is off in nova.json");
  if (size > MAX_FILE_BYTES) throw tooLarge(MAX_FILE_BYTES);
  const { bytes } = await download(url, { apiUrl, maxBytes: MAX_FILE_BYTES, signal });
  const own = join(folder, crypto.randomUUID().slice(0, 8));
  const path = join(own, basename(name).replace(/[^\p{L}\p{N}._-]|^\.+$/gu, "_").slice(-80) || "file");
  await Deno.mkdir(own, { recursive: true, mode: 0o700 });
  await Deno.writeFile(path, bytes, { createNew: true, mode: 0o600 });
  return path;
}
