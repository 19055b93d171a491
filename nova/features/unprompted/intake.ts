import { ChannelType } from "discord-api-types/v10";
import { isThread } from "../../../gateway/protocol/channel.ts";
import { isOrdinary } from "../../../gateway/text/system_notice.ts";
import { DAY_MS, HOUR_MS } from "../../../gateway/time/time.ts";
import type { HeardSpeech } from "../../api/events.ts";
import { MEMBERSHIP } from "../../api/membership.ts";
import type { IncomingMessage } from "../../api/messages.ts";
import { SlidingWindow } from "../../api/sliding_window.ts";
import type { Announcer } from "./announcer.ts";
import { cueOf } from "./cues.ts";
import type { Parts } from "./parts.ts";
import { type Line, lineOf } from "./transcript.ts";

/** So that one person can neither fill the batches nor spend the day's calls. Safety concerns are counted apart. */
const MAX_PER_PERSON = { hour: 8, day: 24 };
const MAX_WAITING = 200;

/** Picks, with no model, the messages and the words from calls that will be sorted. */
export class Intake {
  /** Held in memory only, since nothing is stored by person. */
  readonly #hours = new SlidingWindow(HOUR_MS);
  readonly #days = new SlidingWindow(DAY_MS);

  constructor(private readonly parts: Parts, private readonly announcer: Announcer) {}

  async onMessage(guildId: string, message: IncomingMessage): Promise<void> {
    const { discord: { self }, services, owner } = this.parts.context;
    const line = lineOf(message);
    if (line.isBot || !isOrdinary(message)) return;
    if (line.authorId !== owner.id && !services.get(MEMBERSHIP)?.chatterOf(message)) return;
    const parent = line.replyTo ? message.referenced_message : undefined;
    const addressees = [...line.mentions, ...parent ? [parent.author.id] : []];
    const cue = cueOf(line.text, addressees.some((id) => id !== line.authorId));
    if (!cue || (cue !== "safety" && addressees.includes(self.id))) return;
    const homeId = await this.#homeOf(guildId, line.channelId);
    if (homeId) this.#add(guildId, homeId, line, cue === "safety");
  }

  /** Gives the line, unless Nova does not listen to that call. */
  async onSpeech(speech: HeardSpeech): Promise<Line | undefined> {
    const { context: { discord: { bot }, services, owner }, transcript } = this.parts;
    const { guildId, channelId, speakerId, text } = speech;
    const homeId = await this.#homeOf(guildId, channelId);
    if (!homeId) return undefined;
    const line = transcript.addSpeech(speech);
    const cue = cueOf(text);
    if (!cue) return line;
    const member = await bot.cached.member(guildId, speakerId);
    const chatter = services.get(MEMBERSHIP)?.chatterOf({ guild_id: guildId, author: member.user, member });
    if (speakerId === owner.id || (chatter && !chatter.isBot)) this.#add(guildId, homeId, line, cue === "safety");
    return line;
  }

  /** The channel in `proactiveChannels` that covers a channel or thread, if Nova may listen there now. */
  async #homeOf(guildId: string, channelId: string): Promise<string | undefined> {
    const { servers, conversations, discord: { bot } } = this.parts.context;
    const { proactiveChannels = [], proactiveMode } = servers.settingsOf(guildId) ?? {};
    if (conversations.isPaused({ guildId, channelId })) return undefined;
    const channel = await bot.cached.channel(channelId);
    const parentId = isThread(channel) && channel.type !== ChannelType.PrivateThread ? channel.parent_id : undefined;
    const homeId = [channelId, parentId].find((id) => proactiveChannels.includes(id ?? ""));
    if (!homeId || channel.guild_id !== guildId) return undefined;
    return proactiveMode === "shadow" || await this.announcer.announce(guildId, homeId, channelId) ? homeId : undefined;
  }

  #add(guildId: string, homeId: string, { id, channelId, authorId }: Line, isUrgent: boolean): void {
    const { context: { clock }, states, authors } = this.parts;
    const key = `${guildId} ${authorId} ${isUrgent}`;
    if (!this.#hours.take(key, MAX_PER_PERSON.hour) || !this.#days.take(key, MAX_PER_PERSON.day)) return;
    authors.set(id, [authorId]);
    states.change(guildId, ({ unsorted }) => {
      const alike = Object.values(unsorted).filter((one) => one.isUrgent === isUrgent);
      if (alike.length < MAX_WAITING) unsorted[id] = { channelId, homeId, at: clock.now(), isUrgent };
    });
  }
}
