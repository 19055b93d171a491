import type { APIMessage } from "discord-api-types/v10";
import { estimateTokens } from "../../../../agents/mod.ts";
import { type Channel, isThread } from "../../../../gateway/protocol/channel.ts";
import { linkTo } from "../../../../gateway/protocol/links.ts";
import { oldestFirst } from "../../../../gateway/protocol/snowflake.ts";
import { repliedTo } from "../../../../gateway/text/message_text.ts";
import type { MentionNames } from "../../../../gateway/text/names.ts";
import { shorten } from "../../../../mcp/results/size.ts";
import { indent, Transcript } from "../../../../mcp/views/transcript.ts";
import { joinLines } from "../../../api/wording.ts";
import { describeWatch } from "../definition/describe.ts";
import type { Schedule } from "../definition/schedule.ts";
import { withLinks } from "./digest_citations.ts";
import type { Line } from "./digest_stages.ts";
import { DigestSummariser, firstLines, type Summary, type SummaryOptions } from "./digest_summary.ts";
import type { NewMessages } from "./sweep_watch.ts";
import { listPlaces } from "./watch_places.ts";

/** The longest message that Discord allows without Nitro. */
const MAX_MESSAGE_LENGTH = 2000;
const MAX_DIGEST_LENGTH = 8000;
/** What a line break takes inside JSON. */
const LINE_BREAK_TOKENS = 2;

const REASONS: Record<keyof Summary["leftOut"], string> = {
  surplus: "there were too many, so each channel got an equal share",
  failed: "the model failed on them",
  late: "the model ran out of time",
};

/** Writes the notice for a digest's new messages: a heading, the model's summary, and what that leaves out. */
export async function writeDigest(
  digest: Schedule & { kind: "digest" },
  news: NewMessages & { names: MentionNames },
  options: Omit<SummaryOptions, "messagesPerStage">,
): Promise<string> {
  const { messages, hasMore, warnings, names, places, hidden } = news;
  const lines = linesOf(messages, names, places);
  const linkOf = ({ channelId, id }: Line): string => linkTo(digest.guildId, channelId, id);
  const summary = await new DigestSummariser(lines, { ...options, messagesPerStage: digest.limit }).run();
  const whole = withLinks(summary.text, new Map(lines.map((line) => [line.tag, linkOf(line)])));
  const shown = firstLines(whole, MAX_DIGEST_LENGTH, (line) => line.length);

  const leftOut = (["surplus", "failed", "late"] as const).flatMap((why) => {
    const some = oldestFirst(summary.leftOut[why]);
    const channels = [...Map.groupBy(some, ({ channelId }) => channelId)].sort(([, a], [, b]) => b.length - a.length);
    const where = listPlaces(channels.map(([id]) => id));
    return some.slice(0, 1).map((first) =>
      `Left out ${count(some)} in ${where}, from ${linkOf(first)} on: ${REASONS[why]}.`
    );
  });
  const footnotes = [
    ...leftOut,
    !summary.isJoined && "The model failed to join the parts of this summary, so it may repeat itself.",
    shown !== whole && "The summary was too long, so its end is cut off.",
    ...warnings,
    // This is the same every time, so it is said once.
    digest.sequence === 0 && hidden,
  ];
  const [start] = lines.slice(0, 1).map(linkOf);
  return joinLines(
    `📰 **Digest** of ${describeWatch(digest)}: ${hasMore ? "over " : ""}${count(lines)} new, from ${start}`,
    shown,
    ...footnotes.filter(Boolean).map((footnote) => `-# ${footnote}`),
  );
}

const count = (lines: Line[]): string => lines.length.toLocaleString("en");

/** A message's ID would take as many tokens as its text, so each line has a short tag in its place. */
function linesOf(messages: APIMessage[], names: MentionNames, places: Channel[]): Line[] {
  const byId = new Map(places.map((place) => [place.id, place]));
  const nameOf = (channelId: string): string => {
    const place = byId.get(channelId);
    const parent = place && isThread(place) && byId.get(place.parent_id ?? "");
    return `#${parent ? `${parent.name} > ` : ""}${place?.name ?? channelId}`.replace(/\s+/g, " ");
  };
  const transcript = new Transcript(names);
  const tags = new Map(messages.map(({ id }, index) => [id, `m${index + 1}`]));
  return messages.map((message, index) => {
    const { id, channel_id: channelId } = message;
    const { date, label, text: said } = transcript.parts(message);
    const [tag, parent] = [`m${index + 1}`, tags.get(repliedTo(message) ?? "")];
    const text = `[${tag}] ${label}${parent ? ` re ${parent}` : ""}: ${indent(shorten(said, MAX_MESSAGE_LENGTH))}`;
    const heading = `# ${date} in ${nameOf(channelId)}`;
    return { id, channelId, heading, tag, text, tokens: estimateTokens(text) + LINE_BREAK_TOKENS };
  });
}
