import type { APIUser } from "discord-api-types/v10";
import { LRUCache } from "lru-cache";
import { hasIntent } from "../../../gateway/intents.ts";
import { changeRole, findRole } from "../../../gateway/members/roles.ts";
import { asDiscordError } from "../../../gateway/protocol/errors.ts";
import { compose } from "../../../gateway/send/compose.ts";
import { assertCanSend } from "../../../gateway/send/send.ts";
import { displayName } from "../../../gateway/text/names.ts";
import type { ModerationContext } from "./context.ts";
import type { ModerationLog } from "./moderation_log.ts";
import { settingsChannel } from "./settings_channel.ts";
import { nameText } from "./wording.ts";

/** What the Gateway's three member events have in common. */
interface MemberEvent {
  guild_id: string;
  user: APIUser;
  pending?: boolean;
  joined_at?: string | null;
}

/** Welcomes, goodbyes and the role on joining. */
export class Arrivals {
  /** Whether the Server Members intent can be asked for. Asking for one that is off ends the connection for good. */
  hasIntent = false;
  #intentAdvice = 'Turn on "Server Members Intent" on the Bot page of the Discord Developer Portal, and restart Nova.';
  /** When each person left. Discord gives no time for that, and a leave within minutes of another is a repeated event. */
  readonly #leftAt = new LRUCache<string, number>({ max: 1000, ttl: 5 * 60_000 });

  constructor(private readonly context: ModerationContext, private readonly moderationLog: ModerationLog) {}

  async checkIntent(): Promise<void> {
    try {
      this.hasIntent = await hasIntent(this.context.discord.bot.cached, "Server Members");
    } catch (error) {
      this.#intentAdvice = `${asDiscordError(error).message} Restart Nova.`;
    }
  }

  warnIfIntentIsOff(guildId: string): void {
    const { welcome, goodbye, joinRole } = this.context.servers.settingsOf(guildId) ?? {};
    if (this.hasIntent || !(welcome || goodbye || joinRole)) return;
    this.moderationLog.reportProblem(guildId, "Nova cannot see who joins or leaves", this.#intentAdvice);
  }

  /** The role and the welcome wait for the server's membership screening, which a role would let someone skip. */
  onJoin(event: MemberEvent): void {
    const { guild_id: guildId, user, pending } = event;
    if (!this.#isPersonInCommunity(event)) return;
    if (!pending) return this.#admit(event);
    this.context.store.database.prepare("INSERT OR IGNORE INTO pending_members VALUES (?, ?)").run(guildId, user.id);
  }

  onUpdate(event: MemberEvent): void {
    if (this.#isPersonInCommunity(event) && !event.pending && this.#endWait(event)) this.#admit(event);
  }

  /** Someone who was never welcomed gets no goodbye. */
  onLeave(event: MemberEvent): void {
    if (this.#isPersonInCommunity(event) && !this.#endWait(event)) this.#announce("goodbye", event);
  }

  #isPersonInCommunity({ guild_id: guildId, user }: MemberEvent): boolean {
    return !user.bot && this.context.servers.settingsOf(guildId) !== undefined;
  }

  /** Ends a person's wait for screening, and says whether they were waiting, which Discord's event does not tell. */
  #endWait({ guild_id: guildId, user }: MemberEvent): boolean {
    const remove = this.context.store.database.prepare(
      "DELETE FROM pending_members WHERE guild_id = ? AND user_id = ?",
    );
    return remove.run(guildId, user.id).changes > 0;
  }

  #admit(event: MemberEvent): void {
    this.#giveRole(event).catch((error) =>
      this.moderationLog.reportProblem(event.guild_id, "The join role was not given", error)
    );
    this.#announce("welcome", event);
  }

  async #giveRole({ guild_id: guildId, user }: MemberEvent): Promise<void> {
    const { discord: { bot: { background: bot } }, servers } = this.context;
    const roleId = servers.settingsOf(guildId)?.joinRole;
    if (!roleId) return;
    const role = findRole((await bot.server(guildId)).roles, roleId);
    await changeRole(bot, { guildId, userId: user.id, role, give: true, reason: "The role on joining" });
  }

  #announce(kind: "welcome" | "goodbye", event: MemberEvent): void {
    this.#post(kind, event).catch((error) =>
      this.moderationLog.reportProblem(event.guild_id, `A ${kind} was not sent`, error)
    );
  }

  async #post(kind: "welcome" | "goodbye", { guild_id: guildId, user, joined_at }: MemberEvent): Promise<void> {
    const { discord: { bot: { background: bot } }, servers, messenger } = this.context;
    const { welcomeChannel, [kind]: template } = servers.settingsOf(guildId) ?? {};
    if (!template) return;
    const guild = await bot.cached.server(guildId);
    const channelId = welcomeChannel ?? guild.system_channel_id;
    if (!channelId) return this.moderationLog.reportProblem(guildId, `A ${kind} was not sent`, "Set welcomeChannel.");
    const name = nameText(displayName(user));
    const values: Record<string, string> = {
      // A mention of someone who has left shows as a number.
      user: kind === "welcome" ? `<@${user.id}>` : name,
      name,
      server: nameText(guild.name),
    };
    const text = template.replace(/\{(user|name|server)\}/g, (_, key: string) => values[key] ?? "");
    const channel = await settingsChannel(bot, guildId, channelId);
    await assertCanSend(bot, channel, compose({ content: text }));
    // Discord may repeat an event, and this ID keeps the message from being posted twice.
    const id = `${kind} ${guildId} ${user.id} ${
      kind === "welcome" ? joined_at : this.#timeOfLeaving(guildId, user.id)
    }`;
    await messenger.post(id, channelId, { text, previews: true, isBackground: true });
  }

  #timeOfLeaving(guildId: string, userId: string): number {
    const key = `${guildId} ${userId}`;
    const time = this.#leftAt.get(key) ?? this.context.clock.now();
    this.#leftAt.set(key, time);
    return time;
  }
}
