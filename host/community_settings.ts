import * as z from "zod/mini";
import { discordId, text } from "./setting_values.ts";

const ids = (max: number) => z._default(z.array(discordId).check(z.maxLength(max)), []);
const count = (min: number, max: number, usual: number) => z._default(z.int().check(z.gte(min), z.lte(max)), usual);
const off = z._default(z.boolean(), false);

/** What a command can change of a community server. The bounds of its AutoMod settings are Discord's. */
export const serverSettingsSchema = z.strictObject({
  chat: z._default(z.enum(["off", "allowlist", "everyone"]), "off"),
  memberUsers: ids(1000),
  memberRoles: ids(100),
  moderatorRoles: ids(10),
  adminRoles: ids(10),
  bots: ids(20),
  botTurns: count(1, 50, 4),
  alwaysOnChannels: ids(100),
  threads: off,
  persona: text(4000),
  model: text(128),
  requestsPerMinute: count(1, 60, 10),
  requestsPerDay: count(1, 100_000, 200),
  elevationMinutes: count(1, 1440, 60),

  logChannel: z.optional(discordId),
  bannedWords: z._default(
    z.array(z.string().check(z.regex(/[^\s*]/, "must be a word"), z.maxLength(60))).check(z.maxLength(1000)),
    [],
  ),
  blockInvites: off,
  mentionLimit: count(0, 50, 0),
  spamAction: z._default(z.enum(["off", "log", "timeout", "ban"]), "log"),
  spamChannels: count(2, 20, 3),
  spamSeconds: count(1, 300, 15),
  spamTimeoutMinutes: count(1, 40_320, 60),
  welcomeChannel: z.optional(discordId),
  welcome: text(1500),
  goodbye: text(1500),
  joinRole: z.optional(discordId),
});

export type ServerSettings = z.output<typeof serverSettingsSchema>;
