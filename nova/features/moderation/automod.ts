import PQueue from "p-queue";
import { membershipOf } from "../../../gateway/access.ts";
import { applyFilters, readRules } from "../../../gateway/moderation/automod.ts";
import { isText } from "../../../gateway/protocol/channel.ts";
import { asDiscordError } from "../../../gateway/protocol/errors.ts";
import { isPassing } from "../../core/messaging/notices.ts";
import type { Nova } from "../../core/environment.ts";
import type { Journal } from "./journal.ts";
import { isStaffRole } from "./reach.ts";

const TROUBLE = "AutoMod is not as the settings say";

/** Keeps Discord's own AutoMod rules in step with each server's settings. They work while Nova is away, too. */
export class AutoMod {
  readonly #inTurn = new PQueue({ concurrency: 1 });
  /** The settings that each server's rules were last found to match. */
  readonly #matched = new Map<string, string>();

  constructor(private readonly nova: Nova, private readonly journal: Journal) {}

  /** Someone may have changed the rules by hand since. */
  review(guildId: string): void {
    this.#matched.delete(guildId);
    this.follow(guildId);
  }

  follow(guildId: string): void {
    this.#inTurn.add(() => this.#apply(guildId)).catch((error) => this.journal.complain(guildId, TROUBLE, error));
  }

  async #apply(guildId: string): Promise<void> {
    const { bot: { background: bot }, community, database } = this.nova;
    // A server that `community` no longer names wants none, and so loses those that it has.
    const { bannedWords = [], blockInvites = false, mentionLimit = 0, logChannel, moderatorRoles, adminRoles } =
      community.of(guildId) ?? {};
    const wantsAny = bannedWords.length > 0 || blockInvites || mentionLimit > 0;
    if (!wantsAny && !database.prepare("SELECT 1 FROM automod_servers WHERE guild_id = ?").get(guildId)) return;
    const state = JSON.stringify([bannedWords, blockInvites, mentionLimit, logChannel, moderatorRoles, adminRoles]);
    if (this.#matched.get(guildId) === state) return;
    this.#matched.delete(guildId);

    const own = await membershipOf(bot, guildId);
    const rules = await readRules(bot, own);
    database.prepare("INSERT OR IGNORE INTO automod_servers VALUES (?)").run(guildId);
    const problems = await applyFilters(bot, own, rules, {
      bannedWords,
      blockInvites,
      mentionLimit,
      exemptRoles: own.guild.roles.filter((role) => isStaffRole(community, guildId, role)).map(({ id }) => id),
      alertChannelId: logChannel && await this.#takesAlerts(guildId, logChannel) ? logChannel : undefined,
    });
    for (const problem of problems) this.journal.complain(guildId, TROUBLE, problem);
    if (problems.length > 0) return;
    this.#matched.set(guildId, state);
    if (!wantsAny) database.prepare("DELETE FROM automod_servers WHERE guild_id = ?").run(guildId);
  }

  /** Discord refuses a whole rule over an unfit channel, and blocking matters more than the alert. */
  #takesAlerts(guildId: string, channelId: string): Promise<boolean> {
    return this.nova.bot.background.channel(channelId).then(
      (channel) => channel.guild_id === guildId && isText(channel),
      (error) => isPassing(asDiscordError(error)) ? Promise.reject(error) : false,
    );
  }
}
