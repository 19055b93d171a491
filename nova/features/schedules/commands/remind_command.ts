import type { APIMessage } from "discord-api-types/v10";
import { linkTo } from "../../../../gateway/protocol/links.ts";
import { UserError } from "../../../../host/user_error.ts";
import type { Command, CommandCall, PlainMessage, Reply } from "../../../api/command.ts";
import type { FeatureContext } from "../../../api/context.ts";
import { joinLines } from "../../../api/wording.ts";
import { findTypedChannel, splitChannel } from "../definition/destination.ts";
import { parseDefinition } from "../definition/parse_definition.ts";
import { OWN_WORDS } from "../definition/schedule.ts";
import { QUICK_TIMES } from "../running/reminder_message.ts";
import type { Schedules } from "../running/schedules.ts";
import { amendTime, isTimeAnswer, mentionsDay } from "../times/amend_time.ts";
import { isTimeOfDay } from "../../../../gateway/time/future/parse_time.ts";
import type { Confirmations } from "./confirmation.ts";
import { assertClearTime, separateWhen } from "./split_when.ts";
import { REMIND_ARGUMENT } from "./typed_forms.ts";

/** How long a time that is sent alone is taken as the answer to "When?". */
const ANSWER_WITHIN_MS = 10 * 60_000;
const NEVER_MIND = /^(never ?mind|nvm|cancel|forget it)[.!]*$/i;
/** The form that Nova asks for when it cannot tell the time from the subject: "tomorrow 9am: call the bank". */
const TIME_FIRST = /^(.{1,100}?): +([^]+)$/;
const ABOUT_THIS = /^remind (me (?:about|of) (?:this|that|it)\b[^?]*)$/i;
/** A subject that says nothing itself, such as "me about this", and so needs a message that it replies to. */
const NO_SUBJECT = /^(me\b)?\s*((about|of)\b)?\s*((this|that|it)( (message|one))?)?[\s.!]*$/i;

/** A reminder before it is checked. */
interface Draft {
  subject: string;
  /** The message that it is about. */
  link?: string;
  when?: string;
  /** Where it is to be posted. */
  channelId?: string;
}

/** `nova remind`, which takes a time and a text as a person would say them, and asks if the time is missing. */
export class RemindCommand {
  /** The reminder whose time the owner has just been asked for. */
  #waiting?: { draft: Draft; channelId?: string; askedAt: number };

  constructor(
    private readonly schedules: Schedules,
    private readonly confirmations: Confirmations,
    private readonly context: FeatureContext,
  ) {
    context.on("turnStart", ({ actor }) => {
      if (actor.kind === "owner") this.#waiting = undefined;
    });
  }

  readonly commands: Command[] = [{
    name: "remind",
    description: "Set a reminder in your own words, such as: me at 5pm to call the bank",
    surfaces: ["text", "slash"],
    usage: "nova remind [#channel] <when> <what>",
    anywhere: true,
    argument: {
      name: "reminder",
      required: true,
      looksLike: REMIND_ARGUMENT,
      isFreeText: true,
      worksAfterMention: true,
    },
    menuLabel: "Remind me",
    menuQuestion: {
      label: "When?",
      placeholder: "Such as: in 2 hours, or tomorrow 9am to answer this",
      maxLength: 500,
    },
    recognise: ({ text, about }) => about && ABOUT_THIS.exec(text)?.[1],
    run: (call) => this.#remind(call),
  }, {
    name: "remind-at",
    description: "Give the time of a reminder that has none yet",
    surfaces: [],
    usage: "nova remind <when> <what>",
    anywhere: true,
    recognise: (message) => this.#answerIn(message),
    run: async (call) => {
      const { draft, answer } = JSON.parse(call.value);
      return { ...await this.#takeAnswer(call, draft, answer), replacesPressed: true };
    },
  }];

  async #remind(call: CommandCall): Promise<Reply> {
    const { channel, rest: text } = splitChannel(withoutRequestEnding(call.value));
    if (!call.about && NO_SUBJECT.test(text)) {
      throw new UserError("Say when and what: `nova remind at 5pm call the bank`.");
    }
    const channelId = channel && await findTypedChannel(call, channel);
    const place = { link: call.about && linkOf(call.about, call.guildId), channelId };
    if (NO_SUBJECT.test(text)) {
      return this.#askWhen(call, { ...place, subject: "" }, "When shall I remind you of that?");
    }
    const split = await orRefusal(() => separateWhen(text));
    if (split instanceof UserError) {
      return this.#askWhen(call, { ...place, subject: withoutLeadIn(text) }, split.message);
    }
    return this.#add(call, { ...place, subject: NO_SUBJECT.test(split.rest) ? "" : split.rest, when: split.when });
  }

  /** Takes the answer to a question about the draft's time. */
  #takeAnswer(call: CommandCall, draft: Draft, answer: string): Promise<Reply> | Reply {
    if (NEVER_MIND.test(answer)) {
      this.#waiting = undefined;
      return { text: "No reminder, then." };
    }
    if (/^\d\d$/.test(answer) && Number(answer) > 12) {
      return this.#askWhen(call, draft, 'Is that minutes or an hour? Write it like "20m" or "20:00".');
    }
    const [, time, subject] = TIME_FIRST.exec(answer) ?? [];
    if (subject) return this.#add(call, { ...draft, subject, when: time });
    const when = amendTime(draft.when ?? "", answer);
    // After "pack for Friday at 8pm", "8pm" does not say whether it is Friday's.
    const needsDay = !draft.when && isTimeOfDay(when) && mentionsDay(draft.subject);
    return needsDay ? this.#askWhen(call, { ...draft, when }, "On which day?") : this.#add(call, { ...draft, when });
  }

  async #add(call: CommandCall, draft: Draft): Promise<Reply> {
    const { clock, host: { timeZone } } = this.context;
    const { subject, link, when = "", channelId } = draft;
    this.schedules.assertListening();
    const doubt = await orRefusal(() => assertClearTime({ when, rest: subject }, { now: clock.now(), timeZone }));
    if (doubt) return this.#askWhen(call, draft, doubt.message);
    const content = joinLines(subject, link) || "Reminder";
    const definition = await parseDefinition("reminder", { content, channelId, runAt: when }, this.context);
    this.#waiting = undefined;
    return this.confirmations.of(this.schedules.add({ ...definition, exposure: OWN_WORDS }));
  }

  #askWhen({ channelId }: CommandCall, draft: Draft, question: string): Reply {
    this.#waiting = { draft, channelId, askedAt: this.context.clock.now() };
    const answers = /am or \S*pm/.test(question) ? ["am", "pm"] : Object.values(QUICK_TIMES);
    const buttons = answers.map((answer) => ({
      label: answer.replace(/^[it]/, (letter) => letter.toUpperCase()),
      command: "remind-at",
      value: JSON.stringify({ draft, answer }),
    }));
    return { text: question, buttons };
  }

  #answerIn({ text, channelId }: PlainMessage): string | undefined {
    const waiting = this.#waiting;
    const isAsked = waiting && waiting.channelId === channelId &&
      this.context.clock.now() - waiting.askedAt < ANSWER_WITHIN_MS;
    if (!isAsked) return undefined;
    const answer = text.replace(/(?<!\.m)[.!]+$/i, "");
    const isAnswer = NEVER_MIND.test(answer) || isTimeAnswer(TIME_FIRST.exec(answer)?.[1] ?? answer);
    return isAnswer ? JSON.stringify({ draft: waiting.draft, answer }) : undefined;
  }
}

/** Gives a `UserError` as a value, for a caller that turns it into a question. */
function orRefusal<Result>(work: () => Result | Promise<Result>): Promise<Result | UserError> {
  return Promise.try(work).catch((error) => error instanceof UserError ? error : Promise.reject(error));
}

export function linkOf({ channel_id: channelId, id }: APIMessage, guildId = "@me"): string {
  return linkTo(guildId, channelId, id);
}

/** An emoji at the end is part of a reminder's text, and "pls" is not. */
function withoutRequestEnding(text: string): string {
  return text.trim().replace(/,? (please|pls|plz)[.!]*$/i, "");
}

function withoutLeadIn(text: string): string {
  return text.replace(/^(me\s+)?((to|that|about)\s+)?/i, "");
}
