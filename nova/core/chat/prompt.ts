import type { APIMessage } from "discord-api-types/v10";
import type { AgentTurn } from "../../../agents/mod.ts";
import { compareIds, idAt, timeOf } from "../../../gateway/protocol/snowflake.ts";
import { isForward, starterOf } from "../../../gateway/text/message_text.ts";
import { zoned } from "../../../gateway/time/time.ts";
import type { Scope } from "../../../host/listener/scope.ts";
import { fits, largestFitting } from "../../../mcp/results/size.ts";
import { Transcript } from "../../../mcp/views/transcript.ts";
import { principalOf } from "../../api/actor.ts";
import type { ConversationSettings } from "../../api/conversations.ts";
import { serverSource } from "../../api/exposure.ts";
import { parentsOf } from "../../api/messages.ts";
import { holdsOthersText, QUOTED_BLOCK } from "../../api/others_text.ts";
import type { PromptContext, PromptFields } from "../../api/prompt.ts";
import type { TurnRequest } from "../../api/turns.ts";
import { visibleText } from "../../api/visible_text.ts";
import { isStatusText } from "../messaging/status_message.ts";
import { APPROVED_CALL_NOTE, type ApprovedCall } from "./approved_call.ts";
import type { Background } from "./background.ts";
import type { Conversation } from "./conversation.ts";
import type { ChatDependencies } from "./dependencies.ts";
import type { PromptFiles } from "./follow_up_files.ts";
import { partsOf } from "./request_parts.ts";

/** The weekdays' names. `toLocaleString` would allocate tens of kilobytes at each call. */
const WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
const BACKGROUND_LENGTH = 1500;
const MAX_REQUEST_BYTES = 100_000;
const CUT_OFF_NOTE = "Your last answer was cut off, and ended as in cutOffAnswer. " +
  "If asked to continue, go on from exactly there, and open its code block again if it was in one.";
const JOINED_NOTE = "More came while you were answering, at the end of request. Where it changes what came before, " +
  "follow it. Answer the whole request, and do not repeat an action that you have taken.";
const FAILED_NOTE = "Your last turn failed, so nobody may have seen an answer from it.";

/** All that one attempt's prompt is made from. */
export interface PromptSubject {
  request: TurnRequest;
  conversation: Conversation;
  scope: Scope;
  corrections: string[];
  /** Whether a message has joined the request since its answer was begun. */
  isJoined: boolean;
  isAddressed: boolean;
  background: Background;
  settings: ConversationSettings;
  notes: string;
  approvedCall?: ApprovedCall;
  files: PromptFiles;
  /** What the features add. */
  fields: PromptFields;
}

/** Gives the prompt for an attempt, and records in the conversation that its agent session has been shown it. */
export function nextPrompt(
  dependencies: ChatDependencies,
  subject: PromptSubject,
): Pick<AgentTurn, "prompt" | "pictures" | "continues"> {
  const { request, conversation, corrections, notes, files, background: { lastId, servers } } = subject;
  const { upTo = "0", requestId } = conversation.shown;
  const posted = dependencies.messenger.outbox.sentCount(request.id, "answer");
  const note = [
    posted > 0
      ? `You were interrupted after posting ${posted} message(s) of your answer. Do not repeat those.`
      : request.note,
    subject.isJoined && JOINED_NOTE,
    subject.approvedCall && APPROVED_CALL_NOTE,
  ].filter(Boolean).join(" ") || undefined;
  // After a correction the session has the request already, and needs only what is new.
  const continues = requestId === request.id && (subject.isJoined || (upTo === lastId && corrections.length > 0));
  const isShort = continues && !subject.isJoined;
  const prompt = isShort
    ? visibleText(JSON.stringify({ ...subject.fields, note, correction: corrections }))
    : wholePrompt(dependencies, subject, note);
  recordExposure(subject);
  if (showsOthersText(dependencies, subject)) conversation.exposure.addOthersText();
  conversation.shown = {
    upTo: compareIds(upTo, lastId) > 0 ? upTo : lastId,
    requestId: request.id,
    notes,
    servers: servers && !isShort ? JSON.stringify(servers) : conversation.shown.servers,
  };
  if (isShort) return { prompt, continues };
  conversation.files.onPrompt(request.id, files);
  return {
    prompt,
    continues,
    pictures: [...files.earlier.pictures, ...files.own.pictures, ...subject.approvedCall?.pictures ?? []],
  };
}

/** The prompt is JSON, so that nothing that anyone wrote can pass for part of its frame. */
function wholePrompt(dependencies: ChatDependencies, subject: PromptSubject, note?: string): string {
  const { request, corrections, notes, files, conversation: { shown, unfinishedAnswer }, scope: { gifUrls } } = subject;
  const { channel, guild, servers, lacking, starter, asked, parents, attached, names } = subject.background;
  const { guildId } = request.audience;
  const transcript = new Transcript(names);
  const shortened = (messages: APIMessage[]): string | undefined =>
    transcript.write(messages, { maxLength: BACKGROUND_LENGTH }) || undefined;
  const earlier = unseenMessages(dependencies, subject);
  const start = !shown.upTo && starter && !earlier.some(({ id }) => id === starter.id)
    ? [starterOf(starter) ?? starter]
    : [];
  const texts = request.input.flatMap((one) => "text" in one ? [one.text] : []);
  const ask = (count: number): { request: string } => (
    { request: [transcript.write(asked.slice(-count)), ...texts].filter(Boolean).join("\n") }
  );
  const count = asked.length === 0 || fits(ask(asked.length), MAX_REQUEST_BYTES)
    ? asked.length
    : largestFitting(1, asked.length, MAX_REQUEST_BYTES, ask);
  const youLack = lacking?.length ? lacking : undefined;
  const now = zoned(dependencies.clock.now(), names.timeZone);

  return visibleText(JSON.stringify({
    now: `${WEEKDAYS[now.dayOfWeek - 1]} ${now.toString({ smallestUnit: "minute", timeZoneName: "never" })}`,
    unix: Math.floor(now.epochMilliseconds / 1000),
    place: guildId
      ? { server: guild?.name, guildId, channel: channel.name, channelId: channel.id, youLack }
      : { directMessage: true, channelId: channel.id },
    ...!shown.upTo && {
      you: dependencies.self.id,
      emoji: guild?.emojis.slice(0, 100).map(({ name }) => `:${name}:`).join(" ") || undefined,
      stickers: guild?.stickers?.length ? guild.stickers.map(({ name }) => name) : undefined,
      gifs: gifUrls.length > 0 ? gifUrls : undefined,
    },
    ...JSON.stringify(servers) !== shown.servers && servers,
    ...transcript.legend([...start, ...earlier, ...parents, ...asked], guildId, channel.id),
    lineFormat: undefined,
    ...!guildId && { link: undefined },
    ...subject.fields,
    threadStart: shortened(start),
    earlier: shortened(earlier),
    repliedTo: transcript.write(parents) || undefined,
    memory: notes === (shown.notes ?? "") ? undefined : notes || "(now empty)",
    lastTurn: unfinishedAnswer === undefined ? undefined : unfinishedAnswer ? CUT_OFF_NOTE : FAILED_NOTE,
    cutOffAnswer: unfinishedAnswer || undefined,
    note,
    approvedCall: subject.approvedCall?.shown,
    correction: corrections.length > 0 ? corrections : undefined,
    earlierFiles: files.earlier.files.length > 0 ? files.earlier.files : undefined,
    files: files.own.files.length > 0 ? files.own.files : undefined,
    skippedFiles: attached.skipped.length > 0 ? attached.skipped : undefined,
    optional: !subject.isAddressed || undefined,
    requestMessagesLeftOut: asked.length - count || undefined,
    ...ask(count),
    spoken: attached.spoken.length > 0 ? attached.spoken.map(({ text }) => text) : undefined,
  }));
}

/** What the next prompt will show as background. */
export function backgroundIdsOf(
  dependencies: ChatDependencies,
  subject: Pick<PromptSubject, "request" | "conversation" | "settings" | "background">,
): Pick<PromptContext, "backgroundIds" | "partialBackgroundIds"> {
  const shown = unseenMessages(dependencies, subject);
  const partial = shown.filter(({ content, author, attachments }) =>
    content.length > BACKGROUND_LENGTH || (author.id === dependencies.self.id && attachments.length > 0)
  );
  return {
    backgroundIds: new Set(shown.map(({ id }) => id)),
    partialBackgroundIds: new Set(partial.map(({ id }) => id)),
  };
}

/** The channel's recent messages that the agent session has not seen, without those that are of no use to a model. */
function unseenMessages(
  { self, inbox, messenger: { outbox } }: ChatDependencies,
  subject: Pick<PromptSubject, "request" | "conversation" | "settings" | "background">,
): APIMessage[] {
  const { request, conversation: { shown, refusedIds }, settings } = subject;
  const { recent = [], asked, lastId } = subject.background;
  const resetId = idAt(settings.resetAt ?? 0);
  // Nova's answers to someone else in the channel are not this session's own.
  const isOwnAnswer = (id: string): boolean =>
    outbox.kindOf(id) === "answer" && inbox.actorIdOf(outbox.requestOf(id) ?? "") === principalOf(request.actor).id;
  return recent.filter(({ id, author, content }) => {
    if (compareIds(id, resetId) < 0 || compareIds(id, shown.upTo ?? "0") <= 0) return false;
    if (refusedIds.has(id) || asked.some((message) => message.id === id)) return false;
    // A small line, such as "Saved", is the host's word. A model that saw those would write them itself.
    if (isStatusText({ content }) && outbox.kindOf(id) === "notice") return false;
    if (author.id === self.id) return outbox.kindOf(id) !== "aside" && !(shown.upTo && isOwnAnswer(id));
    // What came after the request belongs to the next turn, lest it be answered twice.
    return inbox.outcomeOf(id) !== "command" && compareIds(id, lastId) < 0;
  });
}

/** Records what the request itself brings in: the actor's links, forwards, and replies to what came before a reset. */
function recordExposure(subject: PromptSubject): void {
  const { request, corrections, scope, conversation: { exposure }, settings: { resetAt = 0 }, background } = subject;
  const { earlier, earlierMessages } = subject.files;
  const { asked, recent = [], attached } = background;
  const ownFiles = [...attached.files, ...earlier.files]
    .filter(({ messageId }) => [...asked, ...earlierMessages].some(({ id }) => id === messageId));
  exposure.learnLinks([asked, request.about, scope.gifUrls, ownFiles]);
  exposure.learnLinksInWords(partsOf(request, background, corrections).map(({ text }) => text));
  const isOld = ({ id }: APIMessage): boolean => timeOf(id) < resetAt;
  const hasShownFiles = ({ id }: APIMessage): boolean => earlier.files.some(({ messageId }) => messageId === id);
  const parents = [...background.parents, ...parentsOf(earlierMessages).filter(hasShownFiles)];
  if (request.about?.guild_id) exposure.add(serverSource(request.about.guild_id, request.about.channel_id));
  if (parents.some(isOld)) exposure.restoreEarlierSources();
  for (const { message_reference: reference } of [...asked, ...parents, ...recent.filter((one) => !isOld(one))]) {
    if (reference?.guild_id) exposure.add(serverSource(reference.guild_id, reference.channel_id));
  }
}

/** Whether the prompt holds anything that its actor did not write: a file, a quote, a forward or someone's message. */
function showsOthersText(dependencies: ChatDependencies, subject: PromptSubject): boolean {
  const { self, messenger: { outbox } } = dependencies;
  const { request, corrections, conversation: { shown }, background, background: { asked, parents, starter } } =
    subject;
  const isOwnAnswer = ({ id, author }: APIMessage): boolean =>
    author.id === self.id && shown.upTo !== undefined && outbox.requestOf(id) === shown.requestId;
  // What Nova says in the DM was written under the DM's own exposure, which is stored. In a server it is not.
  const isTrusted = (message: APIMessage): boolean =>
    message.author.id === self.id
      ? !request.audience.guildId && !outbox.isFromElsewhere(message)
      : message.author.id === principalOf(request.actor).id && !QUOTED_BLOCK.test(message.content);
  const around = [...unseenMessages(dependencies, subject), ...parents, ...starter ? [starter] : []];
  const hasFiles = background.attached.files.length + subject.files.earlier.files.length > 0;
  return hasFiles || holdsOthersText(partsOf(request, background, corrections)) ||
    [...asked, ...around.filter((message) => !isOwnAnswer(message))].some((message) =>
      !isTrusted(message) || isForward(message) || message.embeds.length > 0
    );
}
