import type { APIMessage } from "discord-api-types/v10";
import type { SearchRequest } from "../gateway/search/search.ts";
import { repliedTo } from "../gateway/text/message_text.ts";
import { isOrdinary } from "../gateway/text/system_notice.ts";
import { readQuery, wordsOf } from "./words.ts";

type Kind = "server" | "in" | "under" | "by" | "mentions" | "re" | "has" | "embed" | "is";

/**
 * Makes an index token for a message's channel, author or attachments. These are indexed beside its words, so the index
 * alone can filter and count. Message text never yields a token that starts with §.
 */
export const facet = (kind: Kind, value: string): string => `§${kind}${value}`;

const hasFile = ({ attachments }: APIMessage, type: string): boolean =>
  attachments.some(({ content_type }) => content_type?.startsWith(type));

const HAS_TESTS: Record<string, (message: APIMessage) => unknown> = {
  image: (message) =>
    hasFile(message, "image/") || message.embeds.some(({ image, type }) => image || `${type}` === "image"),
  video: (message) => hasFile(message, "video/") || message.embeds.some(({ video }) => video),
  sound: (message) => hasFile(message, "audio/"),
  file: ({ attachments }) => attachments.length,
  sticker: ({ sticker_items }) => sticker_items?.length,
  embed: ({ embeds }) => embeds.length,
  link: ({ content }) => /https?:\/\/\w/.test(content),
  poll: ({ poll }) => poll,
  snapshot: ({ message_snapshots }) => message_snapshots?.length,
};

/** All of a message's index tokens. `rootId` is its channel or, for a message in a thread, the thread's parent. */
export function tokensOf(message: APIMessage, guildId: string, rootId: string): string {
  const { channel_id: placeId, author, mentions, embeds } = message;
  const parentId = repliedTo(message);
  const tokens = [facet("server", guildId), facet("in", placeId)];
  if (placeId !== rootId) tokens.push(facet("under", rootId));
  tokens.push(facet("by", author.id));
  for (const { id } of mentions) tokens.push(facet("mentions", id));
  if (parentId) tokens.push(facet("re", parentId));
  for (const kind in HAS_TESTS) if (HAS_TESTS[kind]?.(message)) tokens.push(facet("has", kind));
  for (const { type } of embeds) tokens.push(facet("embed", `${type}`.replace("gifv", "gif")));
  if (message.pinned) tokens.push(facet("is", "pinned"));
  if (author.bot || message.webhook_id) tokens.push(facet("is", "bot"));
  // Command replies and forwards may hold the names of people whom they do not mention themselves.
  if (message.interaction_metadata || message.message_snapshots) tokens.push(facet("is", "quoting"));
  if (!isOrdinary(message)) tokens.push(facet("is", "notice"));
  const words = wordsOf(message);
  return (words ? [words, ...tokens] : tokens).join(" ");
}

/** A message passes if it has one token of each list in `all`, and none of `none`. */
export interface IndexFilter {
  all: string[][];
  none: string[];
  query: string;
}

/** Turns a search into an index filter, leaving out its server, channels and time range. */
export function filterFor(search: SearchRequest): IndexFilter {
  const any = (kind: Kind, values: string[] = []): string[] => values.map((value) => facet(kind, value));
  return {
    all: [
      any("by", search.authorIds),
      any("mentions", search.mentionsUserIds),
      any("re", search.repliedToMessageIds),
      any("has", search.has),
      any("embed", search.embedTypes),
      any("is", search.pinned ? ["pinned"] : []),
    ].filter((list) => list.length > 0),
    none: any("is", ["notice", ...search.pinned === false ? ["pinned"] : []]),
    query: search.query,
  };
}

/** Whether these tokens pass a filter's `all` and `none`. */
export function passes(tokens: string, { all, none }: Omit<IndexFilter, "query">): boolean {
  const held = tokens.slice(tokens.indexOf("§")).split(" ");
  const has = (token: string): boolean => held.includes(token);
  return all.every((list) => list.some(has)) && !none.some(has);
}

/** Takes the server out of a filter. Gives `undefined` if it names none, or if FTS5 would be left nothing to match. */
export function withoutServer(filter: IndexFilter): { guildId: string; rest: IndexFilter } | undefined {
  const prefix = facet("server", "");
  const server = filter.all.find(([token, another]) => token?.startsWith(prefix) && !another);
  const all = filter.all.filter((list) => list !== server);
  if (!server?.[0] || (all.length === 0 && readQuery(filter.query).every(({ isExcluded }) => isExcluded))) {
    return undefined;
  }
  return { guildId: server[0].slice(prefix.length), rest: { ...filter, all } };
}

/** Builds the FTS5 query. Every term is quoted, so that no input is read as FTS5 syntax. `match` is an expression that must hold too. */
export function expressionOf({ all, none, query }: IndexFilter, match?: string): string {
  const terms = readQuery(query);
  const quoted = (tokens: string): string => `"${tokens}"`;
  const phrases = (isExcluded: boolean): string[] =>
    terms.filter((term) => term.isExcluded === isExcluded).map(({ tokens, isPrefix }) =>
      quoted(tokens) + (isPrefix ? "*" : "")
    );
  const cannotMatch = all.some((list) => list.length === 0) || (query.trim() !== "" && terms.length === 0);
  if (cannotMatch) return quoted(facet("is", "nothing"));
  const groups = [...match ? [match] : [], ...all.map((list) => list.map(quoted).join(" OR "))];
  const wanted = [...phrases(false), ...groups.map((group) => `(${group})`)].join(" AND ");
  const unwanted = [...phrases(true), ...none.map(quoted)].join(" OR ");
  return unwanted ? `(${wanted}) NOT (${unwanted})` : wanted;
}
