import { principalOf } from "../../../api/actor.ts";
import type { ConversationInfo } from "../../../api/conversations.ts";
import type { MayRead } from "../../../api/prompt.ts";
import type { MemoryContext } from "../api/part.ts";
import type { LogEntry } from "../log/entry.ts";
import { facet } from "../log/facets.ts";

/**
 * Which of the log one request may recall. Knowledge flows only from a wider audience to a narrower one:
 * - The owner's DM recalls all that the owner has said to Nova.
 * - A server's channel recalls what was posted in that server, where all who will see the answer can read it now.
 * - Members' exchanges are recalled, and members recall anything, only in a server whose `memory` setting is on.
 */
export class Reach {
  readonly #personId: string;
  /** The servers whose members' exchanges are within reach. */
  readonly #membersIn: string[];
  readonly #includesOwners: boolean;

  /** The owner is shown members' exchanges only `withMembers`, so that no member can plant text in their prompts. */
  constructor(
    private readonly context: MemoryContext,
    readonly conversation: ConversationInfo,
    private readonly mayRead: MayRead,
    { withMembers = false } = {},
  ) {
    const { servers, settings } = context;
    const { kind, id } = principalOf(conversation.actor);
    const places = conversation.guildId ? [conversation.guildId] : servers.ids;
    const remembering = places.filter((guildId) => servers.settingsOf(guildId)?.memory);
    this.#personId = id;
    this.#membersIn = kind === "member" || withMembers ? remembering : [];
    this.#includesOwners = settings.log && (kind === "owner" || remembering.length > 0);
  }

  /** The rule as far as the index can apply it, as an FTS5 expression. Undefined if nothing is within reach. */
  get facets(): string | undefined {
    const { guildId } = this.conversation;
    const owners = [facet("by", this.context.owner.id), guildId && facet("server", guildId)].filter(Boolean);
    const members = this.#membersIn.map((id) => [facet("is", "members"), facet("server", id)]);
    const groups = [...this.#includesOwners ? [owners] : [], ...members];
    return groups.map((group) => `(${group.map((token) => `"${token}"`).join(" AND ")})`).join(" OR ") || undefined;
  }

  /** The whole rule. Ask it of every entry before showing it. */
  async allows(entry: LogEntry): Promise<boolean> {
    const { guildId, channelId } = this.conversation;
    const isOwners = entry.personId === this.context.owner.id;
    if (isOwners ? !this.#includesOwners : !entry.isMember || !this.#membersIn.includes(entry.guildId ?? "")) {
      return false;
    }
    if (isOwners && !guildId) return true;
    if (guildId && entry.guildId !== guildId) return false;
    const isOwnConversation = entry.personId === this.#personId && entry.channelId === channelId;
    return (entry.isPosted || isOwnConversation) && await this.mayRead(entry.channelId);
  }

  /** Whether nothing at all of that channel is allowed. */
  async isClosed(entry: LogEntry): Promise<boolean> {
    return this.conversation.guildId !== undefined && !await this.mayRead(entry.channelId);
  }
}
