import type { Discord } from "../../gateway/discord.ts";
import { ignoreFailure } from "../../gateway/protocol/errors.ts";
import type { Settings } from "../../host/settings.ts";
import { type ArchiveFile, whenUnlocked } from "../file.ts";
import { ForgottenIds } from "../forgotten.ts";
import { ArchiveQueries } from "../queries.ts";
import { editedAt, type StoredMessage } from "../record.ts";
import { type ArchiveSettings, cutoffOf, END, latest, type Span } from "../span.ts";
import { ArchiveWriter } from "../writer.ts";
import { toMessage } from "./convert.ts";
import { type Destination, Destinations } from "./destination.ts";
import { readExport, RefusedFileError } from "./export_reader.ts";
import { People } from "./people.ts";

/** Messages in one transaction. It lasts some tens of milliseconds, which is all that a listener has to wait. */
const BATCH_SIZE = 2000;
const LOCK_WAIT_MS = 60_000;
/** The names of this many of the latest forgotten people are looked up, in case an export only mentions them. */
const MAX_FORGOTTEN_LOOKUPS = 100;

export const FATES = ["added", "updated", "held", "expired", "forgotten", "deleted"] as const;
/** What became of an exported message. */
export type Fate = typeof FATES[number];

export interface ImportOptions {
  discord: Discord;
  file: ArchiveFile;
  settings: Settings & { archive: ArchiveSettings };
  /** Removes the bots' tokens, which someone may have pasted into a message. */
  redact(text: string): string;
  onProgress(step: "Checking" | "Importing", path: string, bytesRead: number): void;
}

export interface CheckedExport extends Destination {
  path: string;
  guildId: string;
}

export interface ImportOutcome {
  counts: Record<Fate, number>;
  /** The oldest message that is past `retentionDays`. */
  oldestExpiredId?: bigint;
}

/**
 * Stores DiscordChatExporter's files in the archive. It never marks a span as held in full: a file does not say whether
 * a filter was applied, whether it is one part of several, or whether the export was interrupted.
 */
export class Importer {
  readonly #writer: ArchiveWriter;
  readonly #queries: ArchiveQueries;
  readonly #destinations: Destinations;
  readonly #people: People;
  readonly #serversLookedUp = new Set<string>();

  constructor(private readonly options: ImportOptions) {
    const { discord, file, settings } = options;
    this.#writer = new ArchiveWriter(file, settings.archive);
    this.#queries = new ArchiveQueries(file, 0n);
    this.#destinations = new Destinations(discord, settings, file.folder);
    this.#people = new People(new ForgottenIds(file.folder, "users").read());
  }

  /** Reads a whole file and stores nothing. Check every file before storing any, since one may name who is in another. */
  async check(path: string): Promise<CheckedExport> {
    let checked: CheckedExport | undefined;
    for await (const { header, messages, bytesRead } of readExport(path)) {
      checked ??= { path, guildId: header.guild.id, ...await this.#destinations.find(header) };
      for (const message of messages) this.#people.learnFrom(message);
      this.options.onProgress("Checking", path, bytesRead);
    }
    if (!checked) throw new Error("An export yielded nothing.");
    await this.#learnForgottenNames(checked.guildId);
    return checked;
  }

  async store(checked: CheckedExport): Promise<ImportOutcome> {
    const outcome = { counts: { added: 0, updated: 0, held: 0, expired: 0, forgotten: 0, deleted: 0 } };
    const batch: StoredMessage[] = [];
    const flush = async (): Promise<void> => {
      const giveUpAt = performance.now() + LOCK_WAIT_MS;
      const messages = batch.splice(0);
      await whenUnlocked(
        () => this.options.file.atomically(() => this.#storeBatch(checked, messages, outcome)),
        () => performance.now() < giveUpAt,
      );
    };
    for await (const { header, messages, bytesRead } of readExport(checked.path)) {
      if (header.channel.id !== checked.place.id) throw new RefusedFileError("It was replaced during the import.");
      batch.push(...messages.map((message) => this.#redacted(toMessage(message, header, this.#people))));
      if (batch.length >= BATCH_SIZE) await flush();
      this.options.onProgress("Importing", checked.path, bytesRead);
    }
    await flush();
    return outcome;
  }

  #redacted(message: StoredMessage): StoredMessage {
    const written = JSON.stringify(message);
    const clean = this.options.redact(written);
    return clean === written ? message : JSON.parse(clean);
  }

  #storeBatch(checked: CheckedExport, messages: StoredMessage[], outcome: ImportOutcome): void {
    const { file, settings } = this.options;
    const placeId = checked.place.id;
    const forgotten = new ForgottenIds(file.folder, "users").read();
    const [cutoff, synced] = [cutoffOf(settings.archive), this.#syncedSpan(checked)];
    const ids = messages.map(({ id }) => id);
    const held = new Map<string, StoredMessage>(this.#queries.messages(ids).map((one) => [one.id, one]));
    const deleted = this.#writer.deletedAmong(ids);
    const fateOf = (message: StoredMessage): Fate => {
      const [id, copy] = [BigInt(message.id), held.get(message.id)];
      if (forgotten.has(message.author.id)) return "forgotten";
      if (id < cutoff) return "expired";
      if (copy) return copy.channel_id === placeId && isNewer(message, copy) ? "updated" : "held";
      return deleted.has(message.id) || (synced && id >= synced.from && id < synced.until) ? "deleted" : "added";
    };

    const due = new Map<string, StoredMessage>();
    for (const message of messages) {
      const fate = due.has(message.id) ? "held" : fateOf(message);
      outcome.counts[fate]++;
      if (fate === "added" || fate === "updated") due.set(message.id, merged(message, held.get(message.id)));
      if (fate === "expired" && BigInt(message.id) < (outcome.oldestExpiredId ?? END)) {
        outcome.oldestExpiredId = BigInt(message.id);
      }
    }
    if (due.size === 0) return;
    this.#register(checked);
    this.#writer.store({ placeId, messages: [...due.values()] });
  }

  /** The span that was read from Discord. A message of that span that the archive lacks has been deleted there. */
  #syncedSpan({ place, root, guildId }: CheckedExport): Span | undefined {
    const own = this.#queries.spanOf(place.id);
    const channel = own && this.#queries.channels(guildId).find(({ id }) => id === root.id);
    return own && { ...own, until: latest(own.until, channel?.span?.until ?? 0n) };
  }

  #register({ place, root, guildId }: CheckedExport): void {
    const writer = this.#writer;
    if (writer.knows(place.id)) return;
    for (const one of [root, place]) writer.register(one, guildId);
    if (!writer.knows(place.id)) throw new RefusedFileError('Its channel was erased with "archive forget" meanwhile.');
    // A listener that follows the channel has not read this thread, and now must.
    writer.file.run("UPDATE channels SET is_followed = 0 WHERE id = ?", root.id);
  }

  async #learnForgottenNames(guildId: string): Promise<void> {
    if (this.#serversLookedUp.has(guildId)) return;
    this.#serversLookedUp.add(guildId);
    for (const id of [...this.#people.forgottenIds].slice(-MAX_FORGOTTEN_LOOKUPS)) {
      const { user, nick } = await this.options.discord.route({ guildId }, (bot) =>
        bot.member(guildId, id).catch(async () => ({ user: await bot.user(id), nick: null }))).catch(ignoreFailure) ??
        {};
      this.#people.learn(id, [user?.username, user?.global_name, nick]);
    }
  }
}

/** A copy from Discord yields only to a later edit. An imported copy also yields to a later export that differs. */
function isNewer(message: StoredMessage, copy: StoredMessage): boolean {
  if (editedAt(message) !== editedAt(copy)) return editedAt(message) > editedAt(copy);
  const stateOf = ({ pinned, reactions = [] }: StoredMessage): string => JSON.stringify([pinned, reactions]);
  return copy.exported_at !== undefined && (message.exported_at ?? "") > copy.exported_at &&
    stateOf(message) !== stateOf(copy);
}

/** A copy from Discord has what exports lack, such as polls and buttons, so it takes only what an edit changes. */
function merged(message: StoredMessage, copy: StoredMessage | undefined): StoredMessage {
  if (!copy || copy.exported_at) return message;
  const { content, edited_timestamp, embeds, attachments, mentions } = message;
  return { ...copy, content, edited_timestamp, embeds, attachments, mentions };
}
