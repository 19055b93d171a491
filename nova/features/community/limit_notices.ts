import { DAY_MS } from "../../../gateway/time/time.ts";
import type { Member } from "../../api/actor.ts";
import { plainText } from "../../api/plain_text.ts";
import { MODERATION } from "../../api/services/moderation.ts";
import { waitEndTag } from "../../api/timestamp_tag.ts";
import type { CommunityContext } from "./context.ts";

/** Stands in the table for a server's admins. */
const ADMINS = "";

/** Who has been told of which limit. It is stored, so that a restart tells nobody again. */
export class LimitNotices {
  constructor(private readonly context: CommunityContext) {}

  /** Whether a member has yet to be told of a limit. From now until it ends, they count as told. */
  isNewTo({ guildId, id }: Pick<Member, "guildId" | "id">, limit: string, until: number): boolean {
    const { store: { database }, clock } = this.context;
    database.prepare("DELETE FROM limit_notices WHERE until <= ?").run(clock.now());
    const insert = database.prepare("INSERT OR IGNORE INTO limit_notices VALUES (?, ?, ?, ?)");
    return insert.run(guildId, id, limit, Math.ceil(until)).changes > 0;
  }

  /** Says that a server's day is spent, at most once a day: a busy server spends it anew with each request that expires. */
  tellAdmins(guildId: string, requestsPerDay: number, until: number): void {
    const { clock, log } = this.context;
    if (!this.isNewTo({ guildId, id: ADMINS }, `server ${requestsPerDay}`, clock.now() + DAY_MS)) return;
    log.info("a server has used its requests for the day", { guildId });
    this.#announce(guildId, requestsPerDay, until)
      .catch(() => log.warn("a server's admins were not told that its requests are used", { guildId }));
  }

  async #announce(guildId: string, requestsPerDay: number, until: number): Promise<void> {
    const { discord: { bot }, messenger, owner, services } = this.context;
    const server = await bot.cached.server(guildId).catch(() => undefined);
    const id = `day spent ${guildId} ${requestsPerDay} ${Math.ceil(until)}`;
    const news = `The members of ${plainText(server?.name ?? guildId)} have used the day's requests, ` +
      `which are limited to ${requestsPerDay}. I answer them again from ${waitEndTag(until, "f")}.`;
    const fix = "`/community set setting:requestsPerDay`";
    messenger.notifications.add(`${id} owner`, { text: `${news} To allow more, use ${fix} there.` });

    const text = `${news} <@${owner.id}> can allow more, with ${fix}.`;
    if (await services.get(MODERATION)?.notifyStaff(guildId, id, text)) return;
    // With no log channel, the server's owner is the one admin whom Discord names.
    if (!server || server.owner_id === owner.id) return;
    const direct = await bot.openDirectChannel(server.owner_id, "tell a server's owner of its limit");
    await messenger.post(`${id} direct`, direct.id, { text });
  }
}
