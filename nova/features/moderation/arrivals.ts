import { createHash } from "node:crypto";
import type { APIUser } from "discord-api-types/v10";
import { hasIntent } from "../../../gateway/intents.ts";
import { changeRole, findRole } from "../../../gateway/members/roles.ts";
import { asDiscordError } from "../../../gateway/protocol/errors.ts";
import { MESSAGE_LIMITS } from "../../../gateway/protocol/limits.ts";
import { displayName } from "../../../gateway/text/names.ts";
import type { Nova } from "../../core/environment.ts";
import type { Journal } from "./journal.ts";
import { post, settingsChannel } from "./post.ts";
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
  areHeard = false;
  #whyNot = 'Turn on "Server Members Intent" on the Bot page of the Discord Developer Portal, and restart Nova.';

  constructor(private readonly nova: Nova, private readonly journal: Journal) {}

  async prepare(): Promise<void> {
    const { community, bot } = this.nova;
    if (community.guildIds.length === 0) return;
    try {
      this.areHeard = await hasIntent(bot.cached, "Server Members");
    } catch (error) {
      this.#whyNot = `${asDiscordError(error).message} Restart Nova.`;
    }
  }

  warnIfDeaf(guildId: string): void {
    const { welcome, goodbye, joinRole } = this.nova.community.of(guildId) ?? {};
    if (this.areHeard || !(welcome || goodbye || joinRole)) return;
    this.journal.complain(guildId, "Nova cannot see who joins or leaves", this.#whyNot);
  }

  /** A role would let someone skip the server's membership screening, so both it and the welcome wait for that. */
  joined(event: MemberEvent): void {
    const { guild_id: guildId, user, pending } = event;
    if (!this.#concerns(event)) return;
    if (!pending) return this.#admit(event);
    this.nova.database.prepare("INSERT OR IGNORE INTO pending_members VALUES (?, ?)").run(guildId, user.id);
  }

  changed(event: MemberEvent): void {
    if (this.#concerns(event) && !event.pending && this.#endWait(event)) this.#admit(event);
  }

  /** Someone who was never welcomed gets no goodbye. */
  left(event: MemberEvent): void {
    if (this.#concerns(event) && !this.#endWait(event)) this.#announce("goodbye", event);
  }

  #concerns({ guild_id: guildId, user }: MemberEvent): boolean {
    return !user.bot && this.nova.community.of(guildId) !== undefined;
  }

  /** Whether they were waiting. An update does not say what has changed. */
  #endWait({ guild_id: guildId, user }: MemberEvent): boolean {
    const remove = this.nova.database.prepare("DELETE FROM pending_members WHERE guild_id = ? AND user_id = ?");
    return remove.run(guildId, user.id).changes > 0;
  }

  #admit(event: MemberEvent): void {
    this.#giveRole(event).catch((error) => this.journal.complain(event.guild_id, "The join role was not given", error));
    this.#announce("welcome", event);
  }

  async #giveRole({ guild_id: guildId, user }: MemberEvent): Promise<void> {
    const { bot: { background: bot }, community } = this.nova;
    const roleId = community.of(guildId)?.joinRole;
    if (!roleId) return;
    const role = findRole((await bot.server(guildId)).roles, roleId);
    await changeRole(bot, { guildId, userId: user.id, role, give: true, reason: "The role on joining" });
  }

  #announce(kind: "welcome" | "goodbye", event: MemberEvent): void {
    this.#post(kind, event).catch((error) => this.journal.complain(event.guild_id, `A ${kind} was not sent`, error));
  }

  async #post(kind: "welcome" | "goodbye", { guild_id: guildId, user, joined_at }: MemberEvent): Promise<void> {
    const { bot: { background: bot }, community } = this.nova;
    const { welcomeChannel, [kind]: template } = community.of(guildId) ?? {};
    if (!template) return;
    const guild = await bot.cached.server(guildId);
    const channelId = welcomeChannel ?? guild.system_channel_id;
    if (!channelId) return this.journal.complain(guildId, `A ${kind} was not sent`, "Set welcomeChannel.");
    const name = nameText(displayName(user));
    const values: Record<string, string> = {
      // A mention of someone who has left shows as a number.
      user: kind === "welcome" ? `<@${user.id}>` : name,
      name,
      server: nameText(guild.name),
    };
    const text = template.replace(/\{(user|name|server)\}/g, (_, key: string) => values[key] ?? "");
    // Discord may repeat an event, and then drops the second message for its nonce.
    const nonce = createHash("sha256").update(`${kind} ${guildId} ${user.id} ${joined_at}`).digest("base64url")
      .slice(0, MESSAGE_LIMITS.nonce);
    await post(bot, await settingsChannel(bot, guildId, channelId), text, { nonce, previews: true });
  }
}
