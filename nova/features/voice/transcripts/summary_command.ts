import { AgentError } from "../../../../agents/mod.ts";
import { ignoreFailure } from "../../../../gateway/protocol/errors.ts";
import { wallClock } from "../../../../gateway/time/time.ts";
import { UserError } from "../../../../host/user_error.ts";
import { isAtLeast, type Person } from "../../../api/actor.ts";
import type { Command, CommandCall, Reply, Suggestion } from "../../../api/command.ts";
import { MEMBERSHIP } from "../../../api/membership.ts";
import { timestampTag } from "../../../api/timestamp_tag.ts";
import type { VoiceContext } from "../settings/context.ts";
import { queryFor, readableCalls } from "./access.ts";
import { type NamedLine, writeNotes } from "./notes.ts";
import type { KeptCall, TranscriptLine, TranscriptStore } from "./store.ts";

const MAX_SUGGESTIONS = 25;
const NOT_KEPT = "This server keeps no transcripts, so there are no notes. An admin can turn on `voiceTranscripts`.";
const NONE_READABLE = "I have no transcript of a call that you may read. Moderators may read the calls in channels " +
  "that they can see, and others what was said while they were there.";

/** `/voice summary`, whose reply only the asker sees. */
export class SummaryCommand {
  /** The people whose notes are being written. */
  readonly #busy = new Set<string>();

  constructor(private readonly context: VoiceContext, private readonly transcripts: TranscriptStore) {}

  get command(): Command {
    return {
      name: "voice summary",
      description: "Get the notes of a call, for your eyes only",
      surfaces: ["slash"],
      level: "guest",
      anywhere: true,
      options: [{ name: "call", description: "By default the latest", suggest: (call) => this.#suggest(call) }],
      run: (call) => this.#run(call),
    };
  }

  async #suggest({ actor }: CommandCall): Promise<Suggestion[]> {
    if (!("level" in actor)) return [];
    const { discord: { bot }, host: { timeZone } } = this.context;
    const [calls, channels] = await Promise.all([
      readableCalls(bot, this.transcripts, actor),
      bot.cached.channels(actor.guildId),
    ]);
    return calls.slice(0, MAX_SUGGESTIONS).map(({ id, channelId, startedAt }) => {
      const { date, time } = wallClock(startedAt, timeZone);
      const channel = channels.find((one) => one.id === channelId)?.name?.slice(0, 40) ?? "A deleted channel";
      return { name: `${channel}, ${date} ${time} ${timeZone}`, value: id };
    });
  }

  async #run({ actor, channelId = "", fields }: CommandCall): Promise<Reply> {
    if (!("level" in actor)) throw new UserError("Only a community server keeps transcripts. Use this there.");
    const call = await this.#find(actor, channelId, `${fields.call ?? ""}`);
    if (this.#busy.has(actor.id)) throw new UserError("I am still writing the notes that you asked for.");
    this.#countRequest(actor, channelId);
    this.#busy.add(actor.id);
    try {
      return { text: await this.#notesOf(call, actor) };
    } catch (cause) {
      if (!(cause instanceof AgentError)) throw cause;
      // A back end's error can name the owner's account or machine.
      const why = actor.kind === "owner" ? cause.message : "Try again later.";
      throw new UserError(`My model did not write the notes. ${why}`, { cause });
    } finally {
      this.#busy.delete(actor.id);
    }
  }

  /** A call that is hidden from the person gets the same reply as one that does not exist. */
  async #find(person: Person, hereId: string, callId: string): Promise<KeptCall> {
    const { discord: { bot }, servers } = this.context;
    const calls = await readableCalls(bot, this.transcripts, person, callId || undefined);
    const call = calls.find(({ channelId }) => channelId === hereId) ?? calls[0];
    if (call) return call;
    if (callId) throw new UserError("I have no such call that you may read. Pick one from the list.");
    throw new UserError(servers.settingsOf(person.guildId)?.voiceTranscripts ? NONE_READABLE : NOT_KEPT);
  }

  #countRequest(person: Person, channelId: string): void {
    if (person.kind === "owner") return;
    const membership = this.context.services.get(MEMBERSHIP);
    if (!membership?.allowsChat(person.guildId)) {
      const instead = isAtLeast(person.level, "moderator") ? " You can read the transcript on the dashboard." : "";
      throw new UserError(`Notes take a model, and \`chat\` is off in this server.${instead}`);
    }
    const audience = { guildId: person.guildId, channelId };
    if (this.context.conversations.isPaused(audience)) throw new UserError("I take no requests here just now.");
    const refusal = membership.takeRequest(person, audience);
    if (refusal) throw new UserError(refusal.text);
  }

  async #notesOf(call: KeptCall, person: Person): Promise<string> {
    const query = { ...queryFor(person), callId: call.id };
    const lines = this.transcripts.lines(query);
    const assertStillKept = (): void => {
      const kept = new Set(this.transcripts.lines(query).map(({ id }) => id));
      if (lines.some(({ id }) => !kept.has(id))) throw new UserError("Some of that call was just erased. Ask again.");
    };
    const forMembersOf = person.kind === "owner" ? undefined : person.guildId;
    const spender = { userId: person.id, guildId: person.guildId, channelId: call.channelId };
    const { text, leftOut } = await writeNotes(await this.#named(lines), (question) => {
      assertStillKept();
      return this.context.models.ask({ ...question, forMembersOf, spender });
    });
    assertStillKept();

    const span = `${timestampTag(lines[leftOut]?.at ?? call.startedAt, "f")} to ${timestampTag(call.endedAt, "t")}`;
    const caveats = [
      "Written by a model from a machine's transcript, without anyone who has opted out.",
      query.listenerId && "It covers only what was said while you were there.",
      leftOut > 0 && `The call was too long for me, so its first ${leftOut} lines are left out.`,
    ];
    return `**Notes of the call in <#${call.channelId}>**, ${span}\n${text}\n-# ${caveats.filter(Boolean).join(" ")}`;
  }

  async #named(lines: TranscriptLine[]): Promise<NamedLine[]> {
    const { bot } = this.context.discord;
    const ids = [...new Set(lines.map(({ speakerId }) => speakerId))];
    const users = await Promise.all(ids.map((id) => bot.cached.user(id).catch(ignoreFailure)));
    const names = new Map(users.map((user, index) => [ids[index], user?.username ?? `Speaker ${index + 1}`]));
    return lines.map(({ speakerId, isAnswer, text }) => ({
      speaker: isAnswer ? "Nova, the assistant" : names.get(speakerId) ?? "",
      text,
    }));
  }
}
