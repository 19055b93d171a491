import type { ServerSettings } from "../../../../host/community_settings.ts";

export interface Label {
  label: string;
  hint?: string;
  choices?: Record<string, string>;
  isLong?: boolean;
}

const SWITCH = { false: "Off", true: "On" };
const PLACEHOLDERS = "It can have {user}, {name} and {server}.";

/** The settings page's cards, in order. */
export const SETTING_GROUPS: Record<string, Partial<Record<keyof ServerSettings, Label>>> = {
  "Who can chat": {
    chat: {
      label: "Chat",
      choices: { off: "Off", allowlist: "Only members", everyone: "Everyone; members also get tools" },
    },
    memberRoles: { label: "Members, by role" },
    memberUsers: { label: "Members, by name" },
    bots: { label: "Bots that are heard" },
    botTurns: { label: "Their turns, until a person speaks" },
  },
  "How Nova answers": {
    persona: { label: "Persona", hint: "Who Nova is, and how it writes.", isLong: true },
    model: { label: "Model", hint: "Empty for the usual one." },
    alwaysOnChannels: { label: "No mention is needed in" },
    threads: { label: "A thread for each request", choices: SWITCH },
  },
  Automod: {
    bannedWords: {
      label: "Banned words",
      hint: "One on each line. A * at either end matches the rest of a word.",
      isLong: true,
    },
    blockInvites: { label: "Block invite links", choices: SWITCH },
    mentionLimit: { label: "Most mentions in a message", hint: "0 for no limit." },
  },
  "The same post in several channels": {
    spamAction: {
      label: "What to do",
      choices: { off: "Nothing", log: "Only log it", timeout: "Time out", ban: "Ban and clean up" },
    },
    spamChannels: { label: "Channels" },
    spamSeconds: { label: "Within, in seconds" },
    spamTimeoutMinutes: { label: "Time-out, in minutes" },
  },
  Welcome: {
    welcomeChannel: { label: "Channel", hint: "With none, the server's system channel." },
    welcome: { label: "Welcome", hint: PLACEHOLDERS, isLong: true },
    goodbye: { label: "Goodbye", isLong: true },
    joinRole: { label: "Role on joining" },
  },
  "Staff and limits": {
    logChannel: { label: "Log channel", hint: "Choose one that only staff can see." },
    moderatorRoles: { label: "Moderators", hint: "With none, Discord's permissions decide." },
    adminRoles: { label: "Admins" },
    requestsPerMinute: { label: "Requests a minute, for each person" },
    requestsPerDay: { label: "Requests a day, for the server" },
    elevationMinutes: { label: "An elevation, in minutes" },
  },
};
