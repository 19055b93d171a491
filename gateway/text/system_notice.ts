import { type APIMessage, MessageType as Type } from "discord-api-types/v10";

const ORDINARY = [Type.Default, Type.Reply, Type.ChatInputCommand, Type.ContextMenuCommand];

/** Whether a person or a bot wrote this message, rather than Discord noting an event. */
export function isOrdinary(message: APIMessage): boolean {
  return ORDINARY.includes(message.type);
}

/** The text that Discord's client shows for each system message. Any `content`, such as a new name, follows it. */
const NOTICES: Partial<Record<number, string | ((message: APIMessage) => string)>> = {
  [Type.RecipientAdd]: ({ mentions }) => `added <@${mentions[0]?.id}> to the thread`,
  [Type.RecipientRemove]: ({ mentions }) => `removed <@${mentions[0]?.id}> from the thread`,
  [Type.Call]: "started a call",
  [Type.ChannelNameChange]: "renamed this to",
  [Type.ChannelIconChange]: "changed the icon",
  [Type.ChannelPinnedMessage]: ({ message_reference }) =>
    `pinned message ${message_reference?.message_id ?? ""}`.trim(),
  [Type.UserJoin]: "joined the server",
  [Type.GuildBoost]: "boosted the server",
  [Type.GuildBoostTier1]: "boosted the server to level 1",
  [Type.GuildBoostTier2]: "boosted the server to level 2",
  [Type.GuildBoostTier3]: "boosted the server to level 3",
  [Type.ChannelFollowAdd]: "made this channel follow",
  [Type.ThreadCreated]: ({ message_reference }) => `started thread ${message_reference?.channel_id ?? ""}`.trim(),
  [Type.ThreadStarterMessage]: ({ referenced_message: source }) =>
    source
      ? `thread started from message ${source.id} by <@${source.author.id}>`
      : `thread started from a ${source === null ? "deleted " : ""}message`,
  [Type.AutoModerationAction]: "AutoMod caught a message of theirs",
  [Type.RoleSubscriptionPurchase]: ({ role_subscription_data: data }) => `subscribed to ${data?.tier_name ?? "a role"}`,
  [Type.StageStart]: "started the stage",
  [Type.StageEnd]: "ended the stage",
  [Type.StageSpeaker]: "became a speaker",
  [Type.StageTopic]: "changed the stage's topic to",
  [Type.GuildIncidentAlertModeEnabled]: "turned security actions on until",
  [Type.GuildIncidentAlertModeDisabled]: "turned security actions off",
  [Type.GuildIncidentReportRaid]: "reported a raid",
  [Type.GuildIncidentReportFalseAlarm]: "reported a false alarm",
  [Type.PurchaseNotification]: "made a purchase",
  [Type.PollResult]: "poll closed",
};

export function systemNotice(message: APIMessage): string | undefined {
  if (isOrdinary(message)) return undefined;
  const notice = NOTICES[message.type] ?? `system message of type ${message.type}`;
  return typeof notice === "string" ? notice : notice(message);
}
