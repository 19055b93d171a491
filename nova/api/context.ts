import type { APIUser, GatewayPresenceUpdateData } from "discord-api-types/v10";
import type * as z from "zod/mini";
import type { Agent } from "../../agents/mod.ts";
import type { Accounts } from "../../gateway/account.ts";
import type { Bot } from "../../gateway/bot.ts";
import type { Shard } from "../../gateway/protocol/shard.ts";
import type { MessageFile } from "../../gateway/text/message_files.ts";
import type { Clock } from "../../host/clock.ts";
import type { Configuration } from "../../host/configuration.ts";
import type { AgentsPlan, ModelChoice } from "../../host/listener/agent_plan.ts";
import type { ProcessControl } from "../../host/listener/listener_process.ts";
import type { Scope } from "../../host/listener/scope.ts";
import type { Log } from "../../host/log.ts";
import type { Redact } from "../../host/redact.ts";
import type { RunCommand } from "../../host/sandbox/messages.ts";
import type { AskHelper } from "../../host/sandbox/mode_worker.ts";
import type { Picture } from "../../media/image.ts";
import type { SpeechAudio } from "../../media/speech_audio.ts";
import type { VoiceRecording } from "../../media/voice_message.ts";
import type { Owner } from "./actor.ts";
import type { Approvals } from "./approvals.ts";
import type { Audience } from "./audience.ts";
import type { Commands } from "./command.ts";
import type { Conversations } from "./conversations.ts";
import type { SettingGroup } from "./dashboard.ts";
import type { Emit, On } from "./events.ts";
import type { ListenerControl } from "./listener.ts";
import type { Messenger } from "./messenger.ts";
import type { Meter, Spender } from "./meter.ts";
import type { Preferences } from "./preferences.ts";
import type { SaveOptions, SaveResult, SettingCheck, TextByKey } from "./setting_checks.ts";
import type { Services } from "./service.ts";
import type { Store } from "./store.ts";
import type { Turns } from "./turns.ts";

/** All that a feature may touch. The type parameters come from its manifest. */
export interface FeatureContext<Settings = unknown, ServerSettings = unknown> {
  /** What the manifest's `plan` gave. */
  settings: Settings;
  servers: Servers<ServerSettings>;
  host: Host;
  discord: DiscordAccess;
  owner: OwnerInfo;
  preferences: Preferences;
  store: Store;
  clock: FeatureClock;
  log: Log;
  /** Aborted when the listener stops. */
  signal: AbortSignal;
  scopes: Scopes;
  turns: Turns;
  conversations: Conversations;
  models: Models;
  meter: Meter;
  messenger: Messenger;
  approvals: Approvals;
  commands: Commands;
  services: Services;
  listener: ListenerControl;
  on: On;
  emit: Emit;
}

/** Timers that end with the listener. A callback that throws or rejects is logged, and harms nothing else. */
export type FeatureClock = Pick<Clock, "now" | "at" | "after" | "every" | "sleep">;

/** This machine, as far as the sandbox shows it. Hearing and speaking are metered, as the calls of `spender`. */
export interface Host {
  /** The settings that are no feature's own. */
  configuration: Configuration;
  /** This bot's own folder, which the listener may write. */
  folder: string;
  /** The owner's IANA time zone, which they can change at any time. */
  readonly timeZone: string;
  /** Removes the bots' tokens from a text. */
  redact: Redact;
  askHelper: AskHelper;
  /** Runs a program that the feature's grants give with `fixed` arguments. */
  runCommand: RunCommand;
  processes: ProcessControl;
  /** Turns a voice note into text, or throws a `UserError` that says why it cannot. */
  transcribe(file: MessageFile, signal: AbortSignal, spender?: Spender): Promise<string>;
  /**
   * Turns an utterance, as mono 16-bit little-endian PCM at 16 kHz, into text. Silence, noise and what a speech model
   * invents for them give "". It throws a `UserError` that says why it cannot, or else the signal's reason.
   */
  transcribeSpeech(pcm: Uint8Array, signal: AbortSignal, spender?: Spender): Promise<string>;
  /** Whether `speech` in nova.json is set up. */
  canSpeak: boolean;
  /**
   * Speaks plain text of any length, and yields its audio as it arrives, from the first `next`. Every piece but the
   * last is whole 20 ms frames. It throws a `UserError` that completes "I could not speak: …", or the signal's reason.
   */
  speak(text: string, signal: AbortSignal, spender?: Spender): AsyncIterable<SpeechAudio>;
  /** The same, as a whole for `messenger.postVoice`. It needs FFmpeg. Undefined if the text has no words. */
  recordVoiceMessage(text: string, signal: AbortSignal, spender?: Spender): Promise<VoiceRecording | undefined>;
}

export interface DiscordAccess {
  /** The listening bot. Its requests stop when the listener does. */
  bot: Bot;
  self: APIUser;
  /** Every configured bot, for reading servers that the listening one is not in. */
  accounts: Accounts;
  /** Whether the Gateway's events of a server arrive now. With no server, whether DMs do. */
  isConnected(guildId?: string): boolean;
  /** Shows a presence on every shard that is connected, or on only one. */
  showPresence(presence: GatewayPresenceUpdateData, only?: Shard): Promise<void>;
  /** Asks Discord to put the bot in a voice channel, or with null in none. It rejects while the Gateway is down. */
  setVoiceChannel(guildId: string, channelId: string | null): Promise<void>;
}

/** The owner, as an actor too. */
export interface OwnerInfo extends Owner {
  name: string;
  /** Ends the name of a folder that each owner has one of: empty for the bot's first owner, `-<ID>` for a later one. */
  folderSuffix: string;
  /** The ID of the owner's DM with the bot, which is opened when it is first needed. */
  directChannelId(): Promise<string>;
}

/** Where Nova listens. */
export interface Scopes {
  readonly all: Scope[];
  /** The scope that covers a channel, if one does. */
  of(audience: Audience): Scope | undefined;
  /** From now on, messages that are missed in that channel during an outage are looked for afterwards. */
  watch(audience: Audience): void;
}

/** The community servers, which are those that nova.json gives settings of their own. */
export interface Servers<ServerSettings> {
  readonly ids: string[];
  /** nova.json's values, with what commands have changed. Undefined for any other server. */
  settingsOf(guildId: string | undefined): ServerSettings | undefined;
  /** The keys that commands can change, of every feature. */
  readonly schema: z.ZodMiniObject;
  /** Every feature's labels for those keys. */
  readonly labels: SettingGroup[];
  /** What commands have changed. A null has unset what nova.json says. */
  changesOf(guildId: string): Record<string, unknown>;
  /**
   * Saves those changes that can work, once they have taken effect, and says why each of the others was refused.
   * A change to `undefined` goes back to nova.json. Whether the person may make the change is the caller's to decide.
   */
  save(guildId: string, changes: Record<string, unknown>, options?: SaveOptions): Promise<SaveResult>;
  /** Like `save` with no check but the schema's, for what cannot fail in Discord. A wrong value is a `UserError`. */
  change(guildId: string, changes: Record<string, unknown>): void;
  /** Which of the settings in force do not work now, and why. It asks Discord. By default it checks every key. */
  problems(guildId: string, keys?: string[]): Promise<TextByKey>;
  /** What a setting does, or would do after these changes. Undefined if its feature gives no preview. */
  preview(
    guildId: string,
    key: string,
    viewerId: string,
    changes?: Record<string, unknown>,
  ): Promise<string | undefined>;
  /** Adds a check of some of the feature's own keys. Call it while the feature opens. */
  addCheck(check: SettingCheck<ServerSettings>): void;
}

/** The back ends that nova.json names. */
export interface Models {
  plan: AgentsPlan;
  agent(name: string): Agent;
  /** The one model that has this name or part of it. Otherwise it throws a `UserError` that lists the matches. */
  find(name: string): Promise<ModelChoice>;
  /** Every model that can be chosen, with what it costs in a few words. */
  list(): Promise<(ModelChoice & { cost: string })[]>;
  /** Does what `nova model` does, for the owner's conversation in a channel. */
  switchTo(choice: ModelChoice, audience: Audience): void;
  /** One answer, by default from the DM's model, in a session of its own with no tools, web search or notes. */
  ask(question: OneOffQuestion): Promise<string>;
}

export interface OneOffQuestion {
  instructions: string;
  /** Given to the model as JSON. */
  data: object;
  pictures?: Picture[];
  /** Whether it is work in the background. That runs on `agent.utility` first, and at the lowest effort. */
  isUtility?: boolean;
  /** For work on a member's words, their server. Only its members' model is asked, so the owner's quota is safe. */
  forMembersOf?: string;
  /** Whether `agent.utility` may take that work instead, if the server's members use the owner's back end anyway. */
  prefersUtility?: boolean;
  /** Who the meter records it for. By default, nobody in the server of `forMembersOf`. */
  spender?: Spender;
  signal?: AbortSignal;
}
