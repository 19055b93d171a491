import type { APIMessage } from "discord-api-types/v10";
import { AgentError, type AgentSession, BROKE_OFF, ContentError } from "../../../agents/mod.ts";
import type { Bot } from "../../../gateway/bot.ts";
import { withOwnEmoji } from "../../../gateway/markdown/emoji.ts";
import { ignoreFailure } from "../../../gateway/protocol/errors.ts";
import { compareIds, idAt, timeOf } from "../../../gateway/protocol/snowflake.ts";
import { editMessage } from "../../../gateway/send/change.ts";
import { composeEdit } from "../../../gateway/send/compose.ts";
import { repliedTo } from "../../../gateway/text/message_text.ts";
import type { Timer } from "../../../host/clock.ts";
import { messageOf, UserError } from "../../../host/user_error.ts";
import { shorten } from "../../../mcp/results/size.ts";
import { Answer } from "../output/answer_messages.ts";
import { answerButtons } from "../messaging/buttons.ts";
import { ASIDES, say } from "../messaging/notices.ts";
import { plain } from "./step_words.ts";
import { type Context, parentsOf } from "./background.ts";
import type { Job } from "../turns/turn.ts";
import { writePrompt } from "./prompt.ts";
import type { ReadingScope } from "../access/reading_scope.ts";
import type { ConversationSettings } from "../store/conversation_settings.ts";
import { TurnTools } from "./turn_tools.ts";

const MAX_MEMORY_SHOWN = 32_000;
/** Far more than any model writes in one answer, unless it is in a loop. */
const MAX_ANSWER_LENGTH = 1_000_000;
/** How much of a cut-off answer's end the model is shown: enough to find its place, or to stand in for what it lost. */
const CUT_OFF_SHOWN = { kept: 500, lost: 24_000 };
const CUT_OFF_NOTE = "Your last answer was cut off, and ended as in cutOffAnswer. " +
  "If asked to continue, go on from exactly there, and open its code block again if it was in one.";
const FAILED_NOTE = "Your last turn failed, so nobody may have seen an answer from it.";

interface Ready {
  scope: ReadingScope;
  reader: Bot;
  context: Context;
  thread: AgentSession;
  settings: ConversationSettings;
}

/** One exchange with the model, and all that it posts. Aborting `turn` ends it. */
export async function takeTurn(
  job: Job,
  { scope, reader, context, thread, settings }: Ready,
  turn: AbortController,
): Promise<void> {
  const { nova, request, conversation, decoration, record } = job;
  const { bot, self } = nova;
  const signal = AbortSignal.any([turn.signal, bot.signal]);
  const giveUp = (error: Error): void => turn.abort(error);
  const memory = await readAndTell(job, context);
  if (hasNothingToAsk(context)) return;
  signal.throwIfAborted();

  const { links, runner, shown } = conversation;
  const isFollowUp = shown.upTo === context.asked.at(-1)?.id && job.corrections.length > 0;
  links.learn([
    context.asked,
    job.corrections,
    request.scope.gifUrls,
    context.attached.files.filter(({ messageId }) => context.asked.some(({ id }) => id === messageId)),
  ]);
  if (!request.guildId) noteSources(job, context, settings);
  const prompt = promptFor(job, context, settings, memory, isFollowUp);
  // If a new thread is refused right after another failure, the cause may be any of the messages that it started with.
  const isRestart = !shown.upTo && conversation.unfinishedAnswer !== undefined;
  conversation.shown = { upTo: [shown.upTo ?? "0", context.asked.at(-1)?.id ?? "0"].sort(compareIds)[1], memory };
  job.time("context");

  const answer = openAnswer(job, context, turn);
  const stage = { job, request, context, answer, bot, reader, selfId: self.id, fileSizes: [] };
  const tools = new TurnTools({
    offered: conversation.tools,
    runner,
    scope,
    links,
    decoration,
    stage,
    limits: settings,
    signal,
    giveUp,
    uses: record.tools,
  });
  const late = new AgentError(`The model did not finish within ${settings.timeoutMs / 1000} s, so I stopped it.`);
  const startBudget = (): Timer => nova.clock.after(settings.timeoutMs, () => giveUp(late));
  let budget = startBudget();
  let answerLength = 0;
  const notices = new Set<string>();
  // What the model wrote before it failed is posted. After a stop, a correction or a failed send, it is not.
  const keepsText = (failure: unknown): boolean =>
    failure instanceof AgentError && (request.addressed || !answer.isEmpty);
  // Not on `signal`: the bot's would keep that, and so this whole turn, for as long as it has a listener.
  turn.signal.addEventListener("abort", () => keepsText(turn.signal.reason) || answer.abandon());
  try {
    const { usage } = await thread.runTurn({
      prompt,
      pictures: isFollowUp ? [] : context.attached.pictures,
      continues: isFollowUp,
      signal,
      budgetMs: settings.timeoutMs,
      onForget: () => conversation.shown.memory = undefined,
      onNotice: (text) => notices.add(text),
      onReconnect: () => (budget.cancel(), budget = startBudget()),
      callTool(name, input) {
        answer.flush();
        return tools.call(name, input);
      },
      onText(delta) {
        if (signal.aborted) return;
        if (delta.trim()) tools.owesAnswer = false;
        answer.write(delta);
        answerLength += delta.length;
        if (answerLength > MAX_ANSWER_LENGTH) giveUp(new AgentError("The model would not stop writing."));
      },
      onTextLost: () => void (answer.dropText() || giveUp(new AgentError(BROKE_OFF))),
      onTextWasReasoning: () => answer.dropUnsentText(),
      onTextEnd: () => answer.endText(),
      onWebSearch(query) {
        record.tools.push({ name: "web search", ms: 0 });
        decoration.step(`Searched the web${query ? ` for '${plain(query)}'` : ""}`);
      },
    });
    record.usage = usage;
  } catch (error) {
    if (keepsText(signal.reason ?? error)) {
      await answer.finishEarly();
      const shown = CUT_OFF_SHOWN[thread.keepsCutOffText && thread.isAlive ? "kept" : "lost"];
      conversation.unfinishedAnswer = answer.text.slice(-shown).toWellFormed() || conversation.unfinishedAnswer;
      if (!answer.isEmpty) await tell(job, ASIDES.turnNotices, [...notices]);
    }
    if (error instanceof ContentError) {
      for (const { id } of [...context.asked, ...isRestart && context.recent || []]) conversation.refusedIds.add(id);
      conversation.unfinishedAnswer = "";
    }
    await answer.abandon();
    throw error;
  } finally {
    budget.cancel();
  }
  decoration.stopTyping();
  job.time("model");
  const sending = answer.finish();
  if (request.addressed && (tools.owesAnswer || (answer.isEmpty && !tools.hasActed))) {
    await sending;
    throw new UserError("The model gave no answer. Ask again.");
  }
  if (!signal.aborted) nova.inbox.expect(request.id, answer.parts);
  await sending;
  signal.throwIfAborted();
  if (!answer.isEmpty || request.addressed) await tell(job, ASIDES.turnNotices, [...notices]);
}

async function tell({ nova, request }: Job, slot: number, lines: string[]): Promise<void> {
  if (lines.length === 0) return;
  await say(nova, request.id, request.channelId, { kind: "aside", slot, text: lines.join("\n") }).catch(ignoreFailure);
}

/** Gives the memory, and tells the owner of whatever will be missing from this turn. */
async function readAndTell(job: Job, { attached }: Context): Promise<string> {
  const { request, conversation } = job;
  const lines = attached.skipped.map((what) => `I skipped ${what}.`);
  let memory = "";
  try {
    const notes = conversation.notes();
    memory = shorten(notes, MAX_MEMORY_SHOWN);
    const isNews = conversation.toldOfMemoryLength !== notes.length;
    if (notes.length > MAX_MEMORY_SHOWN && isNews && request.addressed) {
      conversation.toldOfMemoryLength = notes.length;
      lines.push(
        `This conversation's memory.md has ${notes.length} characters, and I read only the first ${MAX_MEMORY_SHOWN}. ` +
          "The notes at its end are left out until you shorten it.",
      );
    }
  } catch (error) {
    lines.push(messageOf(error));
  }
  if (request.addressed) await tell(job, ASIDES.skipped, lines);
  return memory;
}

/** What the request itself brings into the DM: forwards, and replies to what was said before a reset. */
function noteSources(
  { nova: { sources } }: Job,
  { asked, recent = [] }: Context,
  { resetAt = 0 }: ConversationSettings,
): void {
  const isOld = ({ id }: APIMessage): boolean => timeOf(id) < resetAt;
  const parents = parentsOf(asked);
  if (parents.some(isOld)) sources.reachBack();
  for (const { message_reference: reference } of [...asked, ...parents, ...recent.filter((one) => !isOld(one))]) {
    if (reference?.guild_id) sources.add(reference.guild_id);
  }
}

/** All that came was files that were skipped, such as a silent voice note. A model would make a request up. */
function hasNothingToAsk({ asked, attached: { skipped, files, spoken } }: Context): boolean {
  const hasWords = asked.some(({ content, message_snapshots }) =>
    content || message_snapshots?.some(({ message }) => message.content)
  );
  return skipped.length > 0 && files.length + spoken.length === 0 && !hasWords;
}

function promptFor(
  { nova, request, conversation, corrections }: Job,
  context: Context,
  settings: ConversationSettings,
  memory: string,
  isFollowUp: boolean,
): string {
  const { self, outbox, inbox } = nova;
  const { shown, unfinishedAnswer } = conversation;
  const posted = outbox.sentCount(request.id, "answer");
  const note = posted > 0
    ? `You were interrupted after posting ${posted} message(s) of your answer. Do not repeat those.`
    : request.again?.note;
  if (isFollowUp) return JSON.stringify({ note, correction: corrections });
  const start = idAt(settings.resetAt ?? 0);
  return writePrompt(request, context, {
    seenUpTo: shown.upTo,
    selfId: self.id,
    extras: {
      memory: memory === (shown.memory ?? "") ? undefined : memory || "(now empty)",
      lastTurn: unfinishedAnswer === undefined ? undefined : unfinishedAnswer ? CUT_OFF_NOTE : FAILED_NOTE,
      cutOffAnswer: unfinishedAnswer || undefined,
      note,
      correction: corrections.length > 0 ? corrections : undefined,
    },
    isNoise: ({ id, author }) =>
      compareIds(id, start) < 0 || conversation.refusedIds.has(id) ||
      (author.id === self.id
        ? outbox.kindOf(id) === "aside" || (Boolean(shown.upTo) && conversation.hasWritten(id))
        : inbox.outcomeOf(id) === "command"),
  });
}

function openAnswer(job: Job, { channel, guild, recent }: Context, turn: AbortController): Answer {
  const { nova: { bot, outbox, statistics, buttons }, request, conversation, decoration, record } = job;
  const { id: requestId, messages, scope: { place } } = request;
  const lastId = messages.at(-1)?.id ?? requestId;
  const isBuried = (): boolean =>
    [conversation.latestId, ...recent?.map(({ id }) => id) ?? []].some((id) =>
      id && compareIds(id, lastId) > 0 && outbox.kindOf(id) !== "aside"
    );
  return new Answer({
    bot,
    outbox,
    channel,
    requestId,
    // A reply needs the permission to read history.
    replyTo: () =>
      request.guildId && recent && !request.again?.from &&
        (request.asker || messages.length > 1 || messages.some(repliedTo) || isBuried())
        ? lastId
        : undefined,
    polish: (text) => withOwnEmoji(text, guild?.emojis),
    mayPreview: (text) => job.isSealed ? !text.includes("://") : conversation.links.covers(text),
    buttons: () => request.asker ? undefined : buttons.issue(channel.id, answerButtons(requestId)),
    addLater: (messageId, components) =>
      void editMessage(bot.background, channel, messageId, composeEdit({ components })).catch(() => {}),
    onSend(isFirst, isStreamed) {
      record.messages++;
      statistics.count(place, "sentMessages");
      if (isStreamed) statistics.count(place, "streamedMessages");
      if (!isFirst) return;
      decoration.answering();
      statistics.of(place).lastFirstResponseMs = job.time("firstSend");
    },
    onFailure: (error) => turn.abort(error),
  });
}
