import type { DatabaseSync } from "node:sqlite";
import { type Exposure, type ExposureRecord, serverSource, type Source } from "../../api/exposure.ts";
import { visibleText } from "../../api/visible_text.ts";
import { bareLinksIn } from "./bare_links.ts";

const LINK = /https?:\/\/[^\s<>"`]+/gi;
const MAX_LINKS_KEPT = 20_000;
/** Every turn's record is stored. Past this many sources, a further channel counts as its server's unknown ones. */
const MAX_SOURCES = 200;
/** Kept among the sources once the conversation has read other people's text. */
const OTHERS = "others";

/**
 * What one conversation has read. The sources of the owner's DM are stored, and outlast a restart, because the
 * answers that stay in the DM are shown to the next agent session. Links are kept in memory.
 */
export class ConversationExposure implements Exposure {
  isSealed = false;
  readonly #links = new Set<string>();
  readonly #ownMessageIds = new Set<string>();
  readonly #unstoredSources = new Set<string>();

  /** Without a database, sources are kept only in memory. That suits a server's conversation. */
  constructor(
    private readonly selfId: string,
    private readonly database?: DatabaseSync,
    private readonly guildId?: string,
  ) {}

  add(source: Source): void {
    this.isSealed ||= source === "app" || source.startsWith("app:");
    this.#keep(source);
    // Not in a server's conversation, which has its server as a source from the start, by reading its own channel.
    if (this.database) this.addOthersText();
  }

  get privateSources(): Source[] {
    return this.record().sources.filter((source) => !this.guildId || serverOf(source) !== this.guildId);
  }

  get hasReadPrivate(): boolean {
    return this.privateSources.length > 0;
  }

  get hasReadOthers(): boolean {
    return this.#sources().includes(OTHERS);
  }

  addOthersText(): void {
    this.#keep(OTHERS);
  }

  record(): ExposureRecord {
    return { sources: this.#sources().filter((source) => source !== OTHERS), hasReadOthers: this.hasReadOthers };
  }

  /** An app that an earlier answer read does not seal this one, just as when that answer is still in the context. */
  inherit({ sources, hasReadOthers }: ExposureRecord): void {
    for (const source of hasReadOthers ? [...sources, OTHERS] : sources) this.#keep(source);
  }

  channelsIfOnlyFrom(guildId: string): string[] | undefined {
    const [{ sources }, prefix] = [this.record(), serverSource(guildId)];
    if (this.isSealed || !sources.every((source) => source.startsWith(prefix))) return undefined;
    return sources.map((source) => source.slice(prefix.length)).filter(Boolean);
  }

  /** After `nova reset`, earlier sources count only if the conversation looks back at what was said before it. */
  setEarlierSourcesAside(): void {
    this.database?.exec("UPDATE sources SET current = 0");
  }

  restoreEarlierSources(): void {
    this.database?.exec("UPDATE sources SET current = 1 WHERE NOT current");
  }

  /** Learns the links in all the text of a value. It skips Nova's own messages, whose links may be made up. */
  learnLinks(value: unknown): void {
    if (typeof value === "string") {
      for (const link of (value.includes("://") && visibleText(value).match(LINK)) || []) this.#addLink(link);
    } else if (value && typeof value === "object") {
      const { id = "", author, content }: { id?: string; author?: { id?: string }; content?: unknown } = value;
      if (author?.id === this.selfId) return void this.#ownMessageIds.add(id);
      // Only a message's text has links without a scheme. Elsewhere those are names of files and people, or code.
      if (typeof content === "string") this.#learnBareLinks(content);
      for (const inner of Object.values(value)) this.learnLinks(inner);
    }
  }

  learnLinksInWords(texts: string[]): void {
    this.learnLinks(texts);
    for (const text of texts) this.#learnBareLinks(text);
  }

  isOwnMessage(messageId: unknown): boolean {
    return this.#ownMessageIds.has(`${messageId}`);
  }

  isKnownLink(link: string): boolean {
    return this.#links.has(link);
  }

  mayPreview(text: string): boolean {
    // Discord reads a link up to the next space or bracket, quotes and all.
    const links = this.isSealed ? [] : text.match(/https?:\/\/[^\s<]+/gi) ?? [];
    return links.length === text.split("://").length - 1 &&
      links.every((link) => spellingsOf(link).slice(0, 3).some((one) => this.isKnownLink(one)));
  }

  #keep(source: Source): void {
    const sources = this.#sources();
    const kept = sources.length < MAX_SOURCES ? source : serverOf(source) ?? source;
    if (sources.includes(source) || sources.includes(kept)) return;
    if (this.database) this.database.prepare("INSERT OR REPLACE INTO sources VALUES (?, 1)").run(kept);
    else this.#unstoredSources.add(kept);
  }

  #sources(): string[] {
    if (!this.database) return [...this.#unstoredSources];
    return this.database.prepare("SELECT source FROM sources WHERE current").all().map((row) => `${row.source}`);
  }

  #learnBareLinks(text: string): void {
    for (const link of bareLinksIn(text)) this.#addLink(link);
  }

  #addLink(link: string): void {
    for (const spelling of spellingsOf(link).flatMap(formsOf)) this.#links.add(spelling);
    for (const oldest of this.#links.values().take(Math.max(0, this.#links.size - MAX_LINKS_KEPT))) {
      this.#links.delete(oldest);
    }
  }
}

function serverOf(source: Source): string | undefined {
  return /^\d+/.exec(source)?.[0];
}

/** A link, and the same as a model may tidy it: with its host in lower case, and with or without a lone slash. */
function formsOf(link: string): string[] {
  const [, origin, rest = ""] = /^(https?:\/\/[a-z\d.:-]+)($|[/?#].*)/i.exec(link) ?? [];
  const endings = rest === "" || rest === "/" ? ["", "/"] : [rest];
  return [link, ...origin ? endings.map((ending) => origin.toLowerCase() + ending) : []];
}

/** A link, and the same without each punctuation mark that may belong to the sentence around it. */
function spellingsOf(link: string): string[] {
  const marks = /[.,;:!?'"`>*_~|)\]。、）]{0,4}$/.exec(link)?.[0].length ?? 0;
  return Array.from({ length: marks + 1 }, (_, count) => link.slice(0, link.length - count));
}
