import type { VoiceRecording } from "../../media/voice_message.ts";

/** A button runs a command with this value, once, for the owner. */
export interface Button {
  label: string;
  command: string;
  value?: string;
}

/** A file in a form that can be stored as JSON. */
export interface Attachment {
  name: string;
  base64: string;
  /** Alt text. */
  description?: string;
}

/** A message that is not a model's answer. */
export interface Notice {
  text: string;
  buttons?: Button[];
  file?: { name: string; text: string };
  attachments?: Attachment[];
  /** Whether it pings the owner, whom its text must mention. */
  pings?: boolean;
  /** The IDs of other people to ping, each of whom its text must mention. */
  mentions?: string[];
  /** The ID of a message in the same channel that it replies to, without a ping. */
  replyTo?: string;
  /** The ID of a message of Nova's to edit into this one, if it is still there. */
  replaces?: string;
  /** Whether Discord may preview its links. Never set it for a text that a model had a part in. */
  previews?: boolean;
  /** Whether nobody is waiting for it, so that it gives way to other requests under a rate limit. */
  isBackground?: boolean;
}

/** A notice that is owed: it is stored until it has been delivered. Stored as JSON, so its fields keep their names. */
export interface Notification extends Notice {
  /** By default, or if Nova may not write there, it goes to the owner's DM. */
  channelId?: string;
  /** The `requestId` of a status message that is deleted once this has been posted. */
  removesStatus?: string;
  /** Posted once, with Discord's reason, if Discord rejects this one's content. This one stays owed. */
  ifRejected?: string;
  /** An emoji to react to it with. */
  reaction?: string;
  /** Sent after this notification is delivered. */
  next?: Notification;
  /** If it goes out well after this time, it says that it is late. */
  dueAt?: number;
  /** Many scheduled ones can be due at once, so they go one at a time and give way to the owner's requests. */
  isScheduled?: boolean;
  /** Whether all its words are Nova's own. After any other, the DM counts as having read other people's text. */
  isFixedText?: boolean;
}

/** A message that Discord may or may not have posted. */
export interface UncertainDelivery {
  /** What the owner types to settle it. */
  id: string;
  channelId: string;
  /** The request or notification that it belongs to. */
  requestId: string;
  at: string;
}

/** An `answer` is a model's. A `notice` ends a request in its place. An `aside`, such as progress, decides nothing. */
export type MessageKind = "answer" | "notice" | "aside";

export interface StatusOptions {
  /** The message is this ID's first aside. */
  requestId: string;
  channelId: string;
  /** The least time between two edits. */
  everyMs: number;
  /** Whether it is posted without a push notification. */
  isSilent?: boolean;
  /** Whether it is too late to post the message, if that has not happened yet. */
  isTooLate?(): boolean;
  onPost?(): void;
  onError?(error: unknown): void;
}

/** One message that is edited as work goes on. Nobody waits for it, and it never fails. */
export interface StatusMessage {
  /** Edits are spaced out, so only the latest content is sure to be shown. A function is called only for an edit. */
  show(text: string | (() => string), buttons?: Button[]): void;
  /** Returns when no post or edit is on its way. */
  settled(): Promise<void>;
  /** The same, and makes no further edit, so that a notification can take the message's place. */
  freeze(): Promise<void>;
}

/** Delivers each notification exactly once, through crashes and outages. */
export interface Notifications {
  /** Call it in the transaction that makes the notification owed. An ID that is owed already is ignored. */
  add(id: string, notification: Notification): void;
  /** Tries to deliver an owed notification now. It never fails: the notification is then still owed. */
  deliver(id: string): Promise<void>;
  isOwed(id: string): boolean;
  /** Why Discord refused an owed notification at the last try. */
  refusalOf(id: string): string | undefined;
  withdraw(id: string): void;
  /** Withdraws a notification and, if it has been posted, owes an edit that gives it this text and no buttons. */
  close(id: string, text: string): void;
}

/** The one way to send a message. Each is written down first, so that none is posted twice, whatever crashes. */
export interface Messenger {
  readonly notifications: Notifications;
  /** Posts a notice now, or throws. The same ID posts nothing a second time. Gives the first message's ID. */
  post(id: string, channelId: string, notice: Notice): Promise<string | undefined>;
  /** Posts a voice message that repeats what was posted as text under this ID, once. It is an aside. */
  postVoice(id: string, channelId: string, recording: VoiceRecording): Promise<void>;
  status(options: StatusOptions): StatusMessage;
  /** The IDs of the messages that were posted for a request, a notification or a status. Oldest first. */
  messagesOf(id: string, kind: MessageKind): string[];
  /** Those of one request or notification, or by default all. */
  uncertain(id?: string): UncertainDelivery[];
  /** Records what the owner found of an uncertain delivery. False if there is no such delivery. */
  resolve(deliveryId: string, isDelivered: boolean): boolean;
}

/** The reactions that show a request's state. */
export const STATE_EMOJI = { waiting: "⏳", working: "🔎", done: "✅", failed: "⚠️" } as const;
