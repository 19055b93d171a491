import { UserError } from "../../../../host/user_error.ts";
import type { CommandCall, CommandOption } from "../../../api/command.ts";
import { channelOption, GUILD_OPTION } from "../../../api/place_options.ts";
import { isRepeating } from "../definition/resolve_timing.ts";
import type { ScheduleKind } from "../definition/schedule.ts";

/** A scheduled prompt's command takes one sentence in place of options. */
export type KindWithOptions = Exclude<ScheduleKind, "prompt">;

const YES_OR_NO = ["yes", "no"];

const watching: CommandOption[] = [
  channelOption("The channel to watch"),
  { name: "words", description: "Only messages with these words" },
  { name: "author", description: "Only messages by this person" },
  GUILD_OPTION,
];
const every = (description: string, examples: string[]): CommandOption => ({
  name: "every",
  description,
  suggest: ({ value }) => value ? [value, ...examples] : examples,
});
const until: CommandOption = { name: "until", description: "When it ends, such as friday 18:00" };
const zone: CommandOption = { name: "zone", description: "A time zone other than yours, such as Asia/Tokyo" };

/** What the slash commands take in place of JSON. */
export const OPTIONS: Record<KindWithOptions, CommandOption[]> = {
  reminder: [
    { name: "content", description: "What to remind you of" },
    { name: "when", description: "Such as: in 20 minutes, tomorrow 9:00, friday 5pm" },
    every("To repeat it", [
      "day",
      "weekday",
      "week",
      "month",
      "mon-thu",
      "other Friday",
      "first Monday",
      "2 hours",
      "never",
    ]),
    until,
    zone,
    channelOption("Where to post it, in place of your DM"),
  ],
  alert: [
    ...watching,
    { name: "content", description: "What the alert should say" },
    { name: "repeat", description: "Go on after the first match", choices: YES_OR_NO },
    { name: "images", description: "Describe the images of what matches", choices: YES_OR_NO },
    every("How often to check; by default 15 minutes", ["5 minutes", "15 minutes", "hour", "day"]),
    { name: "when", description: "The first check, such as tomorrow 9:00" },
    until,
  ],
  digest: [
    ...watching,
    every("How often; by default every hour, or with `when` every day", ["hour", "4 hours", "day", "weekday", "week"]),
    { name: "when", description: "The first one, such as tomorrow 9:00" },
    zone,
  ],
};

/** Converts a slash command's options to the JSON payload that they stand for. Undefined if none was given. */
export function payloadFrom(
  kind: KindWithOptions,
  { fields, guildId, byTool, value }: CommandCall,
  isNew: boolean,
): object | undefined {
  const given = OPTIONS[kind].flatMap(({ name }) => fields[name] ? [[name, `${fields[name]}`] as const] : []);
  // A server alone asks for a digest of all of it. But the MCP tool may pass one with any call, even to list.
  const mayAddServer = kind === "digest" && isNew && !fields.configuration && !value.includes("{") &&
    (!byTool || fields.operation === "add");
  if (given.every(([name]) => name === "guild" && !mayAddServer)) return undefined;
  const { content, when, every, until, zone, repeat, images, ...where }: Partial<Record<string, string>> = Object
    .fromEntries(given);
  // A new digest that is given only a time of day repeats daily.
  const isDaily = isNew && kind === "digest" && when && !every && !isRepeating(when);
  const common = {
    content,
    runAt: when,
    expiresAt: until,
    timeZone: zone,
    repeat: repeat ? repeat === "yes" : undefined,
    ...isDaily && { every: "day" },
    ...every && (/^(never|once)$/i.test(every) ? { intervalMinutes: isNew ? undefined : null } : { every }),
  };
  if (!isNew && (images || Object.keys(where).length > 0)) {
    throw new UserError("Its channel and what it watches cannot be changed. Remove it, and add another.");
  }
  if (isNew && kind === "reminder" && !(content && when)) throw new UserError("A reminder needs `content` and `when`.");
  const { channel, words, author, guild = channel ? undefined : guildId } = where;
  if (isNew && kind === "alert" && !(channel || words || author)) {
    throw new UserError("Say what to watch: `channel`, `words` or `author`.");
  }
  const watch = { guildId: guild, query: words, authorIds: author && [author], channelIds: channel && [channel] };
  const condition = { type: "discord", ...watch, describeImages: images === "yes" || undefined };
  const more =
    { reminder: { channelId: channel }, digest: watch, alert: { content: content ?? "New messages", condition } }[kind];
  return Object.fromEntries(Object.entries({ ...common, ...isNew && more }).filter(([, value]) => value !== undefined));
}

/** Rewrites an error about the JSON payload to use the names of the slash command's options. */
export function inOptionNames(message: string): string {
  const names = { runAt: "when", expiresAt: "until", timeZone: "zone", intervalMinutes: "every, in minutes," };
  return Object.entries(names).reduce((text, [field, option]) => text.replaceAll(field, option), message);
}
