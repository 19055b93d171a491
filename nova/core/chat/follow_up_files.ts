import type { APIMessage } from "discord-api-types/v10";
import { LRUCache } from "lru-cache";
import type { HeldTurns } from "../../../agents/mod.ts";
import { discordNow } from "../../../gateway/protocol/clock.ts";
import { compareIds, timeOf } from "../../../gateway/protocol/snowflake.ts";
import { DAY_MS } from "../../../gateway/time/time.ts";
import type { TurnRequest } from "../../api/turns.ts";
import type { Inbox } from "../store/inbox.ts";
import type { AttachmentReader, ShownFiles } from "./attachments.ts";
import type { Background } from "./background.ts";

/** A request may be about the files of this many of its author's earlier messages, if they are this recent. */
const FOLLOWS = { messages: 3, withinMs: DAY_MS };
const MAX_MESSAGES_KEPT = 200;
const SHOWN_ALREADY = "You have this image from an earlier turn.";

export interface FollowUp {
  background: Background;
  request: TurnRequest;
  resetAt?: number;
  reader: AttachmentReader;
  /** The requests whose turns the agent session still has. */
  heldRequestIds: ReadonlySet<string>;
  turns?: HeldTurns;
}

/** The files that a prompt shows. */
export interface PromptFiles {
  earlier: ShownFiles;
  /** The person's earlier messages that those came with, or were replied to by. */
  earlierMessages: APIMessage[];
  own: ShownFiles;
  /** The messages whose files it brings, or says that it skips. */
  messageIds: string[];
}

/** Lets a conversation's follow-ups see its latest files, and gives an agent session none that it still has. */
export class FollowUpFiles {
  /** By a message's ID, the latest request whose prompt had its files. */
  readonly #shownWith = new LRUCache<string, string>({ max: MAX_MESSAGES_KEPT });
  /** The messages whose files were in a request that a service refused. */
  readonly #refusedIds = new LRUCache<string, true>({ max: MAX_MESSAGES_KEPT });

  constructor(private readonly inbox: Inbox) {}

  async forPrompt(followUp: FollowUp): Promise<PromptFiles> {
    const { background: { asked, parents, attached }, request, reader, heldRequestIds, turns } = followUp;
    // The turn after an approval follows up on its own request.
    const [fresh, resumed] = request.approvedCallId ? [[], [...parents, ...asked]] : [[...asked, ...parents], []];
    const requestIds = new Set(fresh.map(({ id }) => id));
    const isWanted = (id: string): boolean =>
      !requestIds.has(id) && !this.#refusedIds.has(id) && !heldRequestIds.has(this.#shownWith.get(id) ?? "");
    const earlierMessages = this.#latestMessages(followUp);
    const earlier = await reader.readEarlier([...earlierMessages, ...resumed], isWanted, attached, turns?.maxTokens);
    const own = this.#withoutHeldImages(followUp);
    const heldIds = new Set(own.files.filter(({ more }) => more === SHOWN_ALREADY).map(({ messageId }) => messageId));
    const messageIds = [...requestIds.difference(heldIds), ...earlier.files.map(({ messageId }) => messageId)];
    return { earlier, earlierMessages, own, messageIds };
  }

  onPrompt(requestId: string, files: PromptFiles): void {
    for (const id of files.messageIds) this.#shownWith.set(id, requestId);
  }

  /** A file may be why a service refused the request, and would then fail every follow-up too. */
  onRefusal(files: PromptFiles): void {
    for (const id of files.messageIds) this.#refusedIds.set(id, true);
  }

  #latestMessages({ background: { recent = [], asked, lastId }, request, resetAt = 0 }: FollowUp): APIMessage[] {
    const { actor, conversation } = request;
    // What Nova does by itself, or in a conversation apart, follows up on nothing in the channel.
    if (actor.kind === "system" || conversation) return [];
    const since = Math.max(resetAt, discordNow() - FOLLOWS.withinMs);
    const firstId = asked[0]?.id ?? lastId;
    return recent.filter(({ id, author }) =>
      author.id === actor.id && timeOf(id) >= since && compareIds(id, firstId) < 0 &&
      this.inbox.outcomeOf(id) !== "command"
    ).slice(-FOLLOWS.messages);
  }

  /** A reply brings the images of the message that it replies to, which the session may have already. */
  #withoutHeldImages({ background: { asked, attached }, heldRequestIds, turns }: FollowUp): ShownFiles {
    const withPictures = turns ? new Set(turns.idsWithPictures) : heldRequestIds;
    const [left, own]: [ShownFiles["pictures"], ShownFiles] = [[...attached.pictures], { files: [], pictures: [] }];
    for (const entry of attached.files) {
      const { messageId, file, text, images = 0 } = entry;
      const pictures = left.splice(0, images);
      const isHeld = text === undefined && !asked.some(({ id }) => id === messageId) &&
        withPictures.has(this.#shownWith.get(messageId) ?? "");
      own.files.push(isHeld ? { messageId, file, more: SHOWN_ALREADY } : entry);
      if (!isHeld) own.pictures.push(...pictures);
    }
    return own;
  }
}
