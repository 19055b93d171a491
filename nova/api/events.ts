import type { GatewayDispatchPayload } from "discord-api-types/v10";
import type { Shard } from "../../gateway/protocol/shard.ts";
import type { CommandInput } from "./command.ts";
import type { ConversationInfo } from "./conversations.ts";
import type { TurnResult } from "./output.ts";
import type { ChatTurnInfo } from "./prompt.ts";
import type { TurnRequest } from "./turns.ts";

/** What a feature can listen for, each with its listener's arguments. */
export interface Events {
  /** Any event from Discord's Gateway, before the core acts on it. A READY starts afresh only its shard's servers. */
  gateway: [event: GatewayDispatchPayload, shard: Shard];
  /** Discord has answered a heartbeat, so none of that shard's events has been missed up to now. */
  heartbeat: [shard: Shard];
  /** A shard of the Gateway is connected: for the first time, or after a drop. */
  connect: [shard: Shard];
  disconnect: [shard: Shard];
  /** Nova has started or stopped listening somewhere. */
  scopesChange: [];
  preferencesChange: [];
  serverSettingsChange: [guildId: string];
  /** A command is about to run, however it was given. */
  commandStart: [name: string, input: CommandInput];
  /** A turn of Nova's own model has left the queue. */
  turnStart: [request: TurnRequest, turn: ChatTurnInfo];
  /** Any request has come to its end, including one that an earlier run of the listener left open. */
  turnEnd: [requestId: string, result: TurnResult];
  /** An idle conversation's agent session was closed, because too many were open. */
  conversationEvict: [conversationKey: string, conversation: ConversationInfo];
  notificationDelivered: [id: string];
  /** The owner has said whether a message that was in doubt was posted. */
  deliveryResolved: [];
  /** Someone has said something in a call, and it has been transcribed. */
  speechHeard: [speech: HeardSpeech];
  /** A member has asked to be forgotten, and `Store.eraseUser` is about to erase their rows. */
  userErase: [userId: string];
}

/** Words that were heard in a server's voice channel. */
export interface HeardSpeech {
  guildId: string;
  channelId: string;
  speakerId: string;
  text: string;
}

/** The events that a feature may emit. All others are the core's. */
export type Emit = (name: "speechHeard", ...values: Events["speechHeard"]) => void;

/** A listener that throws or rejects is logged, and the other listeners still get the event. */
export type On = <Name extends keyof Events>(name: Name, listener: (...values: Events[Name]) => unknown) => void;
