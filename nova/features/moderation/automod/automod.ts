import PQueue from "p-queue";
import { type BotMembership, membershipOf } from "../../../../gateway/access.ts";
import {
  applyFilters,
  type AutoModFilters,
  readRules,
  unappliedFilters,
} from "../../../../gateway/moderation/automod.ts";
import { isText } from "../../../../gateway/protocol/channel.ts";
import { asDiscordError, ignoreFailure, isRetryable, withoutToolHints } from "../../../../gateway/protocol/errors.ts";
import type { SettingCheck, TextByKey } from "../../../api/setting_checks.ts";
import type { ModerationContext } from "../settings/context.ts";
import type { ModerationServerSettings } from "../settings/server_settings.ts";
import type { ModerationLog } from "../records/moderation_log.ts";
import { isStaffRole } from "../actions/targets.ts";

type Settings = Partial<ModerationServerSettings>;

const KEYS = ["bannedWords", "blockInvites", "mentionLimit"];
const RETRY_MS = 60_000;
const REPAIR = "Save this setting again to put that right.";
const TROUBLE = "AutoMod is not as the settings say";

/** Keeps Discord's own AutoMod rules in step with each server's settings. They work while Nova is away, too. */
export class AutoMod {
  readonly #queue = new PQueue({ concurrency: 1 });
  /** The settings that each server's rules were last found to match. */
  readonly #matched = new Map<string, string>();
  /** By server, the look at its rules that is under way, which its three settings share. */
  readonly #inspections = new Map<string, Promise<TextByKey>>();
  /** The servers with a `sync` in the queue, which will see any change that comes before its turn. */
  readonly #waiting = new Set<string>();
  readonly #retrying = new Set<string>();

  /** A change is saved only once Discord has the rule. */
  readonly check: SettingCheck<ModerationServerSettings> = {
    keys: KEYS,
    problem: async ({ guildId, key, settings, isInForce }) =>
      isInForce && this.#concerns(guildId, settings, key) ? (await this.#inspect(guildId))[key] : undefined,
    apply: (guildId, settings) =>
      this.#queue.add(() => {
        this.#matched.delete(guildId);
        return this.#apply(guildId, settings);
      }),
  };

  constructor(private readonly context: ModerationContext, private readonly moderationLog: ModerationLog) {}

  /** Like `sync`, but reads the rules even if the settings are unchanged, since someone may have edited them by hand. */
  recheck(guildId: string, priority = 0): void {
    this.#matched.delete(guildId);
    this.sync(guildId, priority);
  }

  /** Brings a server's rules in line with its settings, in the background. A lower `priority` waits for a higher. */
  sync(guildId: string, priority = 0): void {
    if (this.#waiting.has(guildId)) return;
    this.#waiting.add(guildId);
    const report = (why: unknown): void => this.moderationLog.reportProblem(guildId, TROUBLE, why);
    // A server that has left nova.json wants no rules, and so loses those that it has.
    this.#queue.add(() => {
      this.#waiting.delete(guildId);
      return this.#apply(guildId, this.context.servers.settingsOf(guildId) ?? {});
    }, { priority }).then((problems) => Object.values(problems).forEach(report), report);
  }

  /** Whether a setting wants a rule, or may still have one. */
  #concerns(guildId: string, settings: Settings, key: string): boolean {
    const value: unknown = Reflect.get(settings, key);
    const hadRules = this.context.store.database.prepare("SELECT 1 FROM automod_servers WHERE guild_id = ?");
    return Boolean(Array.isArray(value) ? value.length : value) || hadRules.get(guildId) !== undefined;
  }

  #inspect(guildId: string): Promise<TextByKey> {
    const inspection = this.#inspections.get(guildId) ?? this.#queue.add(async () => {
      const bot = this.context.discord.bot.withShortTimeout;
      const own = await membershipOf(bot, guildId);
      const filters = await this.#filtersOf(own, this.context.servers.settingsOf(guildId) ?? {});
      return unappliedFilters(own, await readRules(bot, own), filters, REPAIR);
    }).finally(() => this.#inspections.delete(guildId));
    this.#inspections.set(guildId, inspection);
    return inspection;
  }

  /** Makes the rules match these settings, and says which of them Discord does not carry out. */
  async #apply(guildId: string, settings: Settings): Promise<TextByKey> {
    const { discord: { bot: { background: bot } }, store: { database } } = this.context;
    const { bannedWords = [], blockInvites, mentionLimit, logChannel } = settings;
    // Who is exempt follows the staff roles in force, whatever else is about to be saved.
    const { moderatorRoles, adminRoles } = this.context.servers.settingsOf(guildId) ?? {};
    const concerned = KEYS.filter((key) => this.#concerns(guildId, settings, key));
    const state = JSON.stringify([bannedWords, blockInvites, mentionLimit, logChannel, moderatorRoles, adminRoles]);
    if (concerned.length === 0 || this.#matched.get(guildId) === state) return {};
    this.#matched.delete(guildId);

    try {
      const own = await membershipOf(bot, guildId);
      const [rules, filters] = [await readRules(bot, own), await this.#filtersOf(own, settings)];
      database.prepare("INSERT OR IGNORE INTO automod_servers VALUES (?)").run(guildId);
      const failures = Object.entries(await applyFilters(bot, own, rules, filters));
      // A write whose answer was lost may have been made all the same.
      const after = failures.length > 0 ? await readRules(bot, own).catch(ignoreFailure) : undefined;
      const problems = failures.filter(([key]) => !after || key in unappliedFilters(own, after, filters, REPAIR));
      if (problems.length > 0) {
        if (!after) this.#retryLater(guildId);
        return Object.fromEntries(problems);
      }
    } catch (error) {
      if (isRetryable(error)) this.#retryLater(guildId);
      const why = withoutToolHints(asDiscordError(error).message);
      return Object.fromEntries(concerned.map((key) => [key, why]));
    }
    this.#matched.set(guildId, state);
    const wantsAny = bannedWords.length > 0 || blockInvites || mentionLimit;
    if (!wantsAny) database.prepare("DELETE FROM automod_servers WHERE guild_id = ?").run(guildId);
    return {};
  }

  #retryLater(guildId: string): void {
    if (this.#retrying.has(guildId)) return;
    this.#retrying.add(guildId);
    this.context.clock.after(RETRY_MS, () => {
      this.#retrying.delete(guildId);
      this.sync(guildId);
    });
  }

  async #filtersOf({ guild }: BotMembership, settings: Settings): Promise<AutoModFilters> {
    const { bannedWords = [], blockInvites = false, mentionLimit = 0, logChannel } = settings;
    return {
      bannedWords,
      blockInvites,
      mentionLimit,
      exemptRoles: guild.roles.filter((role) => isStaffRole(this.context, guild.id, role)).map(({ id }) => id),
      alertChannelId: logChannel && await this.#takesAlerts(guild.id, logChannel) ? logChannel : undefined,
    };
  }

  /** Whether a channel can take AutoMod's alerts. Discord refuses a whole rule over one that cannot. */
  #takesAlerts(guildId: string, channelId: string): Promise<boolean> {
    return this.context.discord.bot.background.channel(channelId).then(
      (channel) => channel.guild_id === guildId && isText(channel),
      (error) => isRetryable(asDiscordError(error)) ? Promise.reject(error) : false,
    );
  }
}
