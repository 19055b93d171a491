/** Where something came from: a server's ID, "project" for the owner's own files, or "app" for a connected app. */
export type Source = string;

/**
 * What one conversation has read. Any model can be talked into anything by what it reads, so this is asked before
 * something leaves the conversation: a post, a link that is opened, or a link that Discord would preview.
 */
export interface Exposure {
  /** With "app", the answer under way can no longer open links or post. */
  add(source: Source): void;
  /** Whether the answer under way has read a connected app. */
  readonly isSealed: boolean;
  /** Whether all that the conversation has read came from this server. */
  isOnlyFrom(guildId: string): boolean;
  /** Adds every link in a value's text to the known links. Pass only what someone other than Nova wrote or approved. */
  learnLinks(value: unknown): void;
  /** Whether someone other than Nova wrote exactly this link. A link that the model made up could carry data out. */
  isKnownLink(link: string): boolean;
  /** Whether Discord may fetch every link in this text, to preview it. */
  mayPreview(text: string): boolean;
}
