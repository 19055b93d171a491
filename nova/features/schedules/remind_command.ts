import type { APIMessage } from "discord-api-types/v10";
import { linkTo } from "../../../gateway/protocol/links.ts";
import { UserError } from "../../../host/user_error.ts";
import type { Command, CommandCall, PlainMessage, Reply } from "../../api/command.ts";
import type { FeatureContext } from "../../api/context.ts";
import type { Confirmations } from "./confirmation.ts";
import { splitChannel } from "./destination.ts";
import { REMIND_ARGUMENT } from "./manifest.ts";
import { parseDefinition } from "./parse_definition.ts";
import { QUICK_TIMES } from "./reminder_message.ts";
import { OWN_WORDS } from "./schedule.ts";
import type { Schedules } from "./schedules.ts";
import { splitWhen } from "./split_when.ts";

/** How long a message that starts like a time is taken as the answer to "When?". */
const ANSWER_WITHIN_MS = 10 * 60_000;
const STARTS_LIKE_TIME =
  /^(?=[^?\n]{1,50}$)(\d|<t:|(in|at|on) +(\d|an? |half|the \d|noon|mid|[a-z]+day)|(to(day|night|morrow)|tmrw?|next|every|noon|midnight|this (morning|afternoon|evening)|(mon|tues?|wed|thu(rs?)?|fri|sat|sun)|\w+day)\b)/i;
const ABOUT_THIS = /^remind (me (?:about|of) (?:this|that|it)\b[^?]*)$/i;
/** Words that only point at the message that is replied to. */
const POINTER = /^(me\b)?\s*((about|of)\b)?\s*((this|that|it)( (message|one))?)?[\s.!]*$/i;

/** A reminder before it is checked. */
interface Draft {
  content: string;
  when?: string;
  channel?: string;
  guild?: string;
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
    context.on("turnStart", () => this.#waiting = undefined);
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
    run: (call) => this.#add(call, JSON.parse(call.value)),
  }];

  async #remind(call: CommandCall): Promise<Reply> {
    const { clock, host: { timeZone } } = this.context;
    const { channel, rest: text } = splitChannel(call.value.trim());
    if (!call.about && POINTER.test(text)) {
      throw new UserError("Say when and what: `nova remind at 5pm call the bank`.");
    }
    const draftOf = (words: string): Draft => {
      const parts = [!POINTER.test(words) && words, call.about && linkOf(call.about, call.guildId)];
      return { content: parts.filter(Boolean).join("\n"), channel, guild: channel && call.guildId };
    };
    if (POINTER.test(text)) return this.#askWhen(call, draftOf(""), "When shall I remind you of that?");
    const split = await splitWhen(text, { now: clock.now(), timeZone })
      .catch((error) => error instanceof UserError ? error : Promise.reject(error));
    if (split instanceof UserError) return this.#askWhen(call, draftOf(withoutLeadIn(text)), split.message);
    const draft = draftOf(split.rest);
    return this.#add(call, { ...draft, content: draft.content || "Reminder", when: split.when });
  }

  async #add(call: CommandCall, { when, ...draft }: Draft): Promise<Reply> {
    this.schedules.assertListening();
    const { content, channel: channelId, guild: guildId } = draft;
    const definition = await parseDefinition("reminder", { content, channelId, guildId, runAt: when }, this.context)
      .catch((error) => error instanceof UserError ? error : Promise.reject(error));
    if (definition instanceof UserError) {
      const isAboutTime = definition.message.includes("runAt");
      if (isAboutTime) return this.#askWhen(call, draft, definition.message.replaceAll("runAt", "That time"));
      throw definition;
    }
    this.#waiting = undefined;
    return this.confirmations.of(this.schedules.add({ ...definition, exposure: OWN_WORDS }));
  }

  #askWhen({ channelId }: CommandCall, draft: Draft, question: string): Reply {
    this.#waiting = { draft, channelId, askedAt: this.context.clock.now() };
    const buttons = Object.entries(QUICK_TIMES).map(([label, when]) => ({
      label: label === "tomorrow" ? "Tomorrow" : `In ${label}`,
      command: "remind-at",
      value: JSON.stringify({ ...draft, when }),
    }));
    return { text: question, buttons };
  }

  #answerIn({ text, channelId }: PlainMessage): string | undefined {
    const waiting = this.#waiting;
    const isAsked = waiting && waiting.channelId === channelId &&
      this.context.clock.now() - waiting.askedAt < ANSWER_WITHIN_MS;
    return isAsked && STARTS_LIKE_TIME.test(text) ? JSON.stringify({ ...waiting.draft, when: text }) : undefined;
  }
}

export function linkOf({ channel_id: channelId, id }: APIMessage, guildId = "@me"): string {
  return linkTo(guildId, channelId, id);
}

function withoutLeadIn(text: string): string {
  return text.replace(/^(me\s+)?((to|that|about)\s+)?/i, "");
}
