import type { APIMessage } from "discord-api-types/v10";
import { Archive, NotArchivedError } from "../../archive/archive.ts";
import type { ArchiveReader } from "../../archive/reader.ts";
import { describeMissing, scopeOf } from "../../archive/scope.ts";
import { END, isEmpty, type Span } from "../../archive/span.ts";
import { type Channel, isThread } from "../../gateway/protocol/channel.ts";
import { DiscordError } from "../../gateway/protocol/errors.ts";
import { linkTo } from "../../gateway/protocol/links.ts";
import { timeOf } from "../../gateway/protocol/snowflake.ts";
import { repliedTo } from "../../gateway/text/message_text.ts";
import { MentionNames } from "../../gateway/text/names.ts";
import { wallClock } from "../../gateway/time/time.ts";
import type { Configuration } from "../../host/configuration.ts";
import { redactorFor } from "../../host/redact.ts";
import { UserError } from "../../host/user_error.ts";
import { messageView } from "../../mcp/views/message.ts";
import { authorView } from "../../mcp/views/people.ts";
import type { ArchiveTask } from "./command.ts";
import { ExportWriter } from "./export_file.ts";
import { chooseServers, connect, counted, readId, readTimeFlag, zoneOf } from "./flags.ts";

const BATCH_SIZE = 1000;

interface Format {
  heading(place: Channel, reader: ArchiveReader): string;
  message(message: APIMessage, place: Channel, names: MentionNames): string;
}

/** Escapes Markdown and HTML, so that a message shows in the export exactly as it was typed. */
const escapeMarkdown = (text: string): string => text.replace(/[\\`*_[\]<>#|~&!=+-]|(?<=^\s*\d+)[.)]/gm, "\\$&");

const FORMATS: Record<NonNullable<ArchiveTask["format"]>, Format> = {
  jsonl: {
    heading: () => "",
    message: (message, { guild_id, name }, names) =>
      `${JSON.stringify({ ...messageView(message, guild_id, names), channelName: name })}\n`,
  },
  markdown: {
    heading(place, { view }) {
      const path = [view.first.guild.name, isThread(place) && view.find(place.parent_id)?.name, place.name];
      return `# ${escapeMarkdown(path.filter(Boolean).join(" / ").replace(/\s+/g, " "))}\n\n`;
    },
    message(message, { id, guild_id = "" }, names) {
      const { date, time } = wallClock(timeOf(message.id), names.timeZone);
      const parentId = repliedTo(message);
      const reply = parentId ? `, [in reply](${linkTo(guild_id, id, parentId)})` : "";
      const quoted = escapeMarkdown(names.read(message)).split(/\r\n?|\n/).map((line) => `> ${line}`).join("  \n");
      return `**${escapeMarkdown(authorView(message.author).replace(/\s+/g, " "))}**, [${date} ${time}](${
        linkTo(guild_id, id, message.id)
      })${reply}\n\n${quoted}\n\n`;
    },
  },
};

/** `archive export`: writes out the archived messages that the bot can still read. */
export async function exportArchive(task: ArchiveTask, configuration: Configuration): Promise<void> {
  const { guildIds } = chooseServers(configuration, task.server);
  const channelIds = task.channel === undefined ? [] : [readId("channel", task.channel)];
  const span = {
    from: readTimeFlag("since", task.since, configuration) ?? 0n,
    until: readTimeFlag("until", task.until, configuration) ?? END,
  };
  if (isEmpty(span)) {
    throw new UserError("The period is empty: --since must be before --until. A date alone means 00:00.");
  }
  const format = FORMATS[task.format ?? (/\.(md|markdown)$/i.test(task.output ?? "") ? "markdown" : "jsonl")];
  const archive = new Archive(configuration);
  const discord = connect(configuration);
  const redact = redactorFor(configuration.credentials);
  const output = new ExportWriter(task.exportFile);
  let [count, isFound] = [0, false];

  for (const guildId of guildIds) {
    await archive.require(discord, { guildId }, async (reader) => {
      for (const place of await choosePlaces(reader, channelIds, span)) {
        isFound = true;
        let heading = format.heading(place, reader);
        for (const messages of batchesOf(reader, place, span)) {
          const names = await MentionNames.load(reader.view.first.bot, guildId, messages, zoneOf(configuration));
          await output.write(
            redact(heading + messages.map((message) => format.message(message, place, names)).join("")),
          );
          heading = "";
          count += messages.length;
        }
      }
    }).catch((error) => {
      // A server that the bot has left, or that is not synced yet, does not stop the export of the others.
      const isPermanent = error instanceof NotArchivedError ||
        (error instanceof DiscordError && error.kind === "forbidden");
      if (guildIds.length === 1 || !isPermanent) throw error;
      console.error(`Server ${guildId} is left out. ${error.message}`);
    });
  }
  if (!isFound) throw new UserError("The archive has no such channel that the bot can read.");
  await output.finish();
  console.error(`Exported ${counted(count, "message")}.`);
}

async function choosePlaces(reader: ArchiveReader, channelIds: string[], span: Span): Promise<Channel[]> {
  const scope = await scopeOf(reader, { channelIds, includeNsfw: true });
  const isExpected = (id: string): boolean =>
    scope.places.some((one) => one.id === id) || (reader.options.isWanted(id) && reader.view.find(id) !== undefined);
  const missingNote = describeMissing(reader, scope.missingIds.filter(isExpected));
  if (missingNote) console.error(missingNote);
  const places = scope.places.flatMap((place) => [place, ...reader.queries.threads(place.id, span)]);
  await reader.checkThreads(places);
  return places.filter((place) => reader.canServe(place));
}

function* batchesOf({ queries }: ArchiveReader, place: Channel, { from, until }: Span): Generator<APIMessage[]> {
  for (;;) {
    const messages = queries.history(place.id, { from, until }, "first", BATCH_SIZE);
    const last = messages.at(-1);
    if (!last) return;
    yield messages;
    from = BigInt(last.id) + 1n;
  }
}
