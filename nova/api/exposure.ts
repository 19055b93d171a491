/**
 * Where something came from: a `serverSource`, or a word: "project" for the owner's files, "github" for a private
 * repository, and "app" or "app:<name>" for a connected app or an MCP server. A server's bare ID stands for channels of
 * it that are not known, as in a record from an earlier version.
 */
export type Source = string;

/** A server's channel or thread. Without one, it is what every member can see, such as the server's roles. */
export function serverSource(guildId: string, channelId = ""): Source {
  return `${guildId}/${channelId}`;
}

/** What a conversation had read when it wrote something. It can be stored as JSON. */
export interface ExposureRecord {
  sources: Source[];
  hasReadOthers: boolean;
}

/**
 * What one conversation has read. Any model can be talked into anything by what it reads, so this is asked before
 * something leaves the conversation: a post, a link that is opened, or a link that Discord would preview.
 */
export interface Exposure {
  /** With an app, the answer under way needs approval to open a link or to post. */
  add(source: Source): void;
  /** Whether the answer under way has read a connected app or an MCP server. */
  readonly isSealed: boolean;
  /** The sources that are private: in the owner's DM all of them, and in a server all but that server. */
  readonly privateSources: Source[];
  /** Whether there is any. If so, a call that can carry the model's own text to the outside world needs approval. */
  readonly hasReadPrivate: boolean;
  /** Whether the conversation has been shown any text but its actor's own words and what the model made of those. */
  readonly hasReadOthers: boolean;
  /** Records that it has, from no source that limits where its text may go. */
  addOthersText(): void;
  record(): ExposureRecord;
  /** Call it before showing the model what was written under that exposure, here or in another conversation. */
  inherit(record: ExposureRecord): void;
  /** The channels that the conversation has read, if all that it has read came from known places in this server. */
  channelsIfOnlyFrom(guildId: string): string[] | undefined;
  /** Adds every link in a value's text to the known links. Pass only what someone other than Nova wrote or approved. */
  learnLinks(value: unknown): void;
  /** The same for what people have typed or said, where a link counts even without `https://`. */
  learnLinksInWords(texts: string[]): void;
  /** Whether someone other than Nova wrote exactly this link. A link that the model made up could carry data out. */
  isKnownLink(link: string): boolean;
  /** Whether Discord may fetch every link in this text, to preview it. */
  mayPreview(text: string): boolean;
}
