import { membershipOf } from "../../../../gateway/access.ts";
import { hasIntent } from "../../../../gateway/intents.ts";
import { targetProblem } from "../../../api/named_targets.ts";
import type { SettingCheck } from "../../../api/setting_checks.ts";
import { asCodeList } from "../../../api/wording.ts";
import type { Arrivals } from "./arrivals.ts";
import type { ModerationContext } from "../settings/context.ts";
import { fillGreeting, type GreetingKind, placeholderProblem, unknownPlaceholders } from "./greetings.ts";
import type { ModerationServerSettings } from "../settings/server_settings.ts";

const isGreeting = (key: string): key is GreetingKind => key === "welcome" || key === "goodbye";

/** What welcomes, goodbyes and the join role need, beyond a channel and a role that the bot can use. */
export function arrivalChecks(
  { discord: { bot } }: ModerationContext,
  arrivals: Arrivals,
): SettingCheck<ModerationServerSettings>[] {
  async function intentProblem(): Promise<string | undefined> {
    if (!await hasIntent(bot.withShortTimeout, "Server Members")) {
      return 'Nova cannot see who joins or leaves. Its owner has to turn on "Server Members Intent" on the Bot page ' +
        "of the Discord Developer Portal, and restart Nova.";
    }
    if (arrivals.hasIntent) return undefined;
    return "Nova cannot see who joins or leaves, since it started without the Server Members intent. " +
      "That is on now, so its owner only has to restart Nova.";
  }

  async function systemChannelProblem(guildId: string): Promise<string | undefined> {
    const quick = bot.withShortTimeout;
    const [{ guild: { system_channel_id: id } }] = await Promise.all([
      membershipOf(quick, guildId),
      quick.channels(guildId),
    ]);
    if (!id) return "This server has no system messages channel to post it in. Choose a channel (`welcomeChannel`).";
    const problem = await targetProblem(quick, guildId, [id], { names: "channel", isActedOn: true });
    return problem && `With no \`welcomeChannel\`, it goes to the system messages channel. ${problem}`;
  }

  return [
    { keys: ["joinRole"], problem: ({ settings }) => settings.joinRole && intentProblem() },
    {
      keys: ["welcome", "goodbye", "welcomeChannel"],
      async problem({ guildId, key, settings }) {
        const template = isGreeting(key) ? settings[key] : undefined;
        if (!template) return undefined;
        const problems = await Promise.all([
          placeholderProblem(template),
          intentProblem(),
          settings.welcomeChannel ? undefined : systemChannelProblem(guildId),
        ]);
        return problems.filter(Boolean).join(" ") || undefined;
      },
      async preview({ guildId, key, settings }, viewerId) {
        if (!isGreeting(key)) return undefined;
        const template = settings[key];
        if (!template) return "";
        const [guild, viewer] = await Promise.all([bot.cached.server(guildId), bot.cached.user(viewerId)]);
        const [text, unknown] = [fillGreeting(key, template, viewer, guild.name), unknownPlaceholders(template)];
        return unknown.length > 0 ? `${text}\n\n⚠️ Unknown: ${asCodeList(unknown)}` : text;
      },
    },
  ];
}
