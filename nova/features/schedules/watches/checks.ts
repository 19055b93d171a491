import type { APIMessage } from "discord-api-types/v10";
import PQueue from "p-queue";
import { Archive } from "../../../../archive/archive.ts";
import { Discord } from "../../../../gateway/discord.ts";
import { linkTo } from "../../../../gateway/protocol/links.ts";
import { idAt, timeOf } from "../../../../gateway/protocol/snowflake.ts";
import { filesOf } from "../../../../gateway/text/message_files.ts";
import { displayName, MentionNames } from "../../../../gateway/text/names.ts";
import { UserError } from "../../../../host/user_error.ts";
import imageInstructions from "../../../../instructions/nova-images.md" with { type: "text" };
import { shorten } from "../../../../mcp/results/size.ts";
import { ImageLoader } from "../../../../mcp/state/image_loader.ts";
import { partsLeftOut, partsShown, withinLimit } from "../../../../mcp/views/image_parts.ts";
import type { FeatureContext, OneOffQuestion } from "../../../api/context.ts";
import { serverSource, type Source } from "../../../api/exposure.ts";
import { plainText } from "../../../api/plain_text.ts";
import type { Attachment } from "../../../api/messenger.ts";
import { requireApps } from "../definition/parse_definition.ts";
import type { AppCondition, Cursor, Schedule, Watch } from "../definition/schedule.ts";
import { writeDigest } from "./digest.ts";
import { GatewayActivity } from "./gateway_activity.ts";
import { readForAlert, readForDigest } from "./new_messages.ts";
import { predicateHolds } from "./predicate.ts";
import type { NewMessages, WatchContext } from "./sweep_watch.ts";

const CHECK_TIMEOUT_MS = 120_000;
const MATCHES_SHOWN = 5;
/** After this many failed runs in a row, a watch reports what it can and names the rest, so as not to fall behind. */
const FAILURES_BEFORE_GAPS = 3;
/** How many model calls run at once. On Claude Code each is a process. */
const MODELS_AT_ONCE = 3;

/** What one run of a schedule found. With no `text`, the owner is not notified. */
export interface CheckResult {
  text?: string;
  attachments?: Attachment[];
  cursor?: Cursor;
  matched?: boolean;
  /** The channels that the text draws on. */
  sources?: Source[];
}

type NewMessagesWithNames = NewMessages & { names: MentionNames; sources: Source[] };

/** Does the work of a schedule that is due. Only a digest with new messages, or an image to describe, calls a model. */
export class ScheduleChecks {
  readonly #modelCalls = new PQueue({ concurrency: MODELS_AT_ONCE });
  readonly #activity: GatewayActivity;

  constructor(private readonly context: FeatureContext) {
    this.#activity = new GatewayActivity(context);
  }

  run(schedule: Schedule & { kind: "alert" | "digest" }): Promise<CheckResult> {
    if (schedule.kind === "digest") return this.#digest(schedule);
    const { condition } = schedule;
    return condition.type === "app" ? this.#appAlert(schedule, condition) : this.#messageAlert(schedule, condition);
  }

  /** Checks an app alert, which fires when its predicate becomes true and not while it stays true. */
  async #appAlert(
    schedule: Schedule & { content: string },
    { tool, predicate, ...call }: AppCondition,
  ): Promise<CheckResult> {
    const result = await requireApps(this.context).read(tool, call.arguments, this.#deadline());
    // The app's own error text is withheld, because an MCP client could read it in the list of schedules.
    if (result.isError) throw new UserError("The app answered with an error. Ask me to call its tool, to see it.");
    const matched = predicateHolds(predicate, result);
    return { matched, text: matched && !schedule.lastMatched ? `🔔 ${schedule.content}` : undefined };
  }

  async #messageAlert(
    schedule: Schedule & { content: string },
    watch: Watch & { describeImages?: boolean },
  ): Promise<CheckResult> {
    const { messages, cursor, hasMore, warnings, names, sources } = await this.#readMessages(
      schedule,
      watch,
      readForAlert,
    );
    if (messages.length === 0) return { cursor, matched: false };
    const lines = messages.slice(0, MATCHES_SHOWN).map((message) =>
      `- **${plainText(displayName(message.author))}** ${linkTo(watch.guildId, message.channel_id, message.id)} ${
        plainText(names.read(message), 200)
      }`
    );
    const more = messages.length - lines.length;
    const text = [
      `🔔 ${schedule.content}`,
      ...lines,
      more > 0 && `And ${hasMore ? "over " : ""}${more} more.`,
      watch.describeImages && await this.#describeImages(messages),
      ...warnings.map((warning) => `-# ${warning}`),
    ];
    return { cursor, matched: true, sources, text: text.filter(Boolean).join("\n") };
  }

  async #digest(digest: Schedule & { kind: "digest" }): Promise<CheckResult> {
    const news = await this.#readMessages(digest, digest, readForDigest);
    const { messages, cursor, sources } = news;
    if (messages.length === 0) return { cursor };
    const ask = (question: OneOffQuestion): Promise<string> => this.#askModel(question);
    return { cursor, sources, text: await writeDigest(digest, news, { ask, acceptsGaps: acceptsGaps(digest) }) };
  }

  async #readMessages(schedule: Schedule, watch: Watch, read: typeof readForAlert): Promise<NewMessagesWithNames> {
    const { discord: { accounts, self }, conversations, host } = this.context;
    const { afterId = idAt(schedule.createdAt), seenIds = [], expiresAt = Infinity, timeZone } = schedule;
    const { guildId } = watch;
    const deadline = this.#deadline();
    const watchContext: WatchContext = {
      archive: new Archive(host.configuration),
      discord: new Discord(accounts, deadline),
      activity: this.#activity,
      deadline,
      isReportable: ({ id, author }) => author.id !== self.id && timeOf(id) <= expiresAt,
      acceptsGaps: acceptsGaps(schedule),
    };
    const news = await read(watchContext, watch, { afterId, seenIds });
    // The notice will become context for the DM's conversation, so record that the DM has read these channels.
    const sources = [...new Set(news.messages.map(({ channel_id }) => serverSource(guildId, channel_id)))];
    for (const source of sources) conversations.exposeDirect(source);
    // Reading may have used up its deadline.
    const names = await new Discord(accounts, this.#deadline())
      .route({ guildId }, (bot) => MentionNames.load(bot, guildId, news.messages, timeZone));
    return { ...news, names, sources };
  }

  /** Describes the messages' images. A failure becomes a footnote, since the alert is sent either way. */
  async #describeImages(messages: APIMessage[]): Promise<string | undefined> {
    const { host: { configuration, askHelper }, signal } = this.context;
    const files = messages.flatMap(filesOf).filter(({ isImage }) => isImage);
    if (files.length === 0) return undefined;
    try {
      if (!configuration.settings.media) throw new UserError("media is off in nova.json.");
      const loader = new ImageLoader(configuration, askHelper);
      const { maxCount } = configuration.images;
      const loaded = await Promise.all(
        files.slice(0, maxCount).map(async (file) => ({ image: await loader.load(file, this.#deadline()) })),
      );
      const images = withinLimit(loaded, maxCount).map(({ image }) => image);
      const isTiled = images.some(({ partCount }) => partCount > 1);
      const description = await this.#askModel({
        instructions: imageInstructions,
        data: { images: images.length, parts: isTiled ? images.map((one) => partsShown(one) ?? "whole") : undefined },
        pictures: images.flatMap(({ pictures }) => pictures),
      });
      const which = images.length < files.length ? `The first ${images.length} of ${files.length} images: ` : "";
      const cut = images.some(partsLeftOut) ? "\n-# I saw only the top of a tall image." : "";
      return `🖼️ ${which}${shorten(description, 1500)}${cut}`;
    } catch (error) {
      signal.throwIfAborted();
      return `-# I could not describe the images${error instanceof UserError ? `: ${error.message}` : "."}`;
    }
  }

  #askModel(question: OneOffQuestion): Promise<string> {
    return this.#modelCalls.add(() =>
      this.context.models.ask({ ...question, spender: { userId: this.context.owner.id } })
    );
  }

  #deadline(): AbortSignal {
    return this.context.discord.bot.within(CHECK_TIMEOUT_MS).signal;
  }
}

function acceptsGaps({ failures }: Schedule): boolean {
  return (failures?.count ?? 0) >= FAILURES_BEFORE_GAPS;
}
