import { type APIGuildMember, RESTJSONErrorCodes as Code } from "discord-api-types/v10";
import PQueue from "p-queue";
import { membershipOf } from "../../../../gateway/access.ts";
import { listMembers } from "../../../../gateway/members/list.ts";
import { changeRole } from "../../../../gateway/members/roles.ts";
import { ignoreCode, isRetryable } from "../../../../gateway/protocol/errors.ts";
import { DAY_MS } from "../../../../gateway/time/time.ts";
import { UserError } from "../../../../host/user_error.ts";
import { countOf } from "../../../api/wording.ts";
import type { ModerationContext } from "../settings/context.ts";
import type { ModerationLog } from "../records/moderation_log.ts";

/** Someone who has been in the server this long is no newcomer, however long Nova was away. */
const MAX_OUTAGE_MS = 30 * DAY_MS;
const RETRY_MS = 60_000;

/**
 * Gives each newcomer the join role once, also after an outage. `owed_join_roles` holds those who have yet to get it,
 * and `seen_joins` the time up to which every join is accounted for, so that a role that staff took away stays away.
 */
export class JoinRoles {
  /** By server. */
  readonly #queues: Map<string, PQueue>;
  /** The servers whose member list has yet to be read, since the Gateway may have missed a join. */
  readonly #behind = new Set<string>();
  readonly #retrying = new Set<string>();

  constructor(private readonly context: ModerationContext, private readonly moderationLog: ModerationLog) {
    this.#queues = new Map(context.servers.ids.map((guildId) => [guildId, new PQueue({ concurrency: 1 })]));
  }

  /** Starts or stops counting joins. Those who joined before there was a join role never get it. */
  followSettings(guildId: string): void {
    const { servers, clock, store: { database } } = this.context;
    if (servers.settingsOf(guildId)?.joinRole) {
      database.prepare("INSERT OR IGNORE INTO seen_joins VALUES (?, ?)").run(guildId, clock.now());
    } else {
      database.prepare("DELETE FROM seen_joins WHERE guild_id = ?").run(guildId);
      database.prepare("DELETE FROM owed_join_roles WHERE guild_id = ?").run(guildId);
    }
  }

  /** Looks for those who joined, or passed screening, while no Gateway session was there to tell. */
  catchUp(guildId: string): void {
    if (this.#seenUntil(guildId) !== undefined) this.#behind.add(guildId);
    this.followSettings(guildId);
    this.giveOwed(guildId);
  }

  noteJoin(guildId: string, joinedAt: string | null | undefined): void {
    // A later join says nothing about the earlier ones that an outage hid.
    if (joinedAt && !this.#behind.has(guildId)) this.#markSeen(guildId, Date.parse(joinedAt));
  }

  give(guildId: string, userId: string): void {
    if (!this.context.servers.settingsOf(guildId)?.joinRole) return;
    this.#owe(guildId, userId);
    this.giveOwed(guildId);
  }

  forget(guildId: string, userId: string): void {
    this.context.store.database.prepare("DELETE FROM owed_join_roles WHERE guild_id = ? AND user_id = ?")
      .run(guildId, userId);
  }

  /** Works in the background, and makes no request if nothing is owed. Call it when an obstacle may have gone. */
  giveOwed(guildId: string): void {
    const queue = this.#queues.get(guildId);
    // A run that is still waiting will see whatever is owed by then.
    if (!queue || queue.size > 0) return;
    queue.add(() => this.#run(guildId)).catch((error) => this.#fail(guildId, "The join role was not given", error));
  }

  #fail(guildId: string, what: string, error: unknown): undefined {
    this.moderationLog.reportProblem(guildId, what, error);
    if (!isRetryable(error) || this.#retrying.has(guildId)) return;
    this.#retrying.add(guildId);
    this.context.clock.after(RETRY_MS, () => {
      this.#retrying.delete(guildId);
      this.giveOwed(guildId);
    });
  }

  async #run(guildId: string): Promise<void> {
    const { discord: { bot: { background: bot } }, servers } = this.context;
    const roleId = servers.settingsOf(guildId)?.joinRole;
    if (!roleId) return void this.#behind.delete(guildId);
    const missed = !this.#behind.has(guildId) ? undefined : await this.#findMissed(guildId, roleId)
      .catch((error) => this.#fail(guildId, "Nova could not look for those who joined while it was away", error));
    const owed = this.#userIdsIn("owed_join_roles", guildId);
    if (owed.length === 0) return;

    const role = (await membershipOf(bot, guildId)).guild.roles.find(({ id }) => id === roleId);
    if (!role) throw new UserError("That role was deleted. Choose another as joinRole.");
    let late = 0;
    for (const userId of owed) {
      if (servers.settingsOf(guildId)?.joinRole !== roleId) break;
      await changeRole(bot.cached, { guildId, userId, role, give: true, reason: "The role on joining" })
        .then(() => late += missed?.has(userId) ? 1 : 0, ignoreCode(Code.UnknownMember));
      this.forget(guildId, userId);
    }
    if (late === 0) return;
    const text = `Gave <@&${roleId}> to ${countOf(late, "member")} who joined while Nova was away.`;
    await this.moderationLog.notify(guildId, crypto.randomUUID(), text);
  }

  /** Reads the member list, which Discord cannot filter by time, and notes who is owed the role. */
  async #findMissed(guildId: string, roleId: string): Promise<Set<string>> {
    const { discord: { bot: { background: bot } }, clock, store } = this.context;
    const since = Math.max(this.#seenUntil(guildId) ?? clock.now(), clock.now() - MAX_OUTAGE_MS);
    const screened = new Set(this.#userIdsIn("pending_members", guildId));
    const joinedAt = ({ joined_at }: APIGuildMember): number => Date.parse(joined_at ?? "") || 0;
    const found: APIGuildMember[] = [];
    let after: string | undefined;
    do {
      const { members, nextAfter } = await listMembers(bot, { guildId, limit: Infinity, after }, () => {});
      found.push(...members.filter((one) => !one.user.bot && (joinedAt(one) > since || screened.has(one.user.id))));
      after = nextAfter;
    } while (after);

    const missed = new Set<string>();
    store.transaction(() => {
      for (const member of found) {
        const { user: { id }, pending, roles } = member;
        this.#markSeen(guildId, joinedAt(member));
        if (pending && screened.has(id)) continue;
        store.database.prepare(
          pending
            ? "INSERT OR IGNORE INTO pending_members VALUES (?, ?)"
            : "DELETE FROM pending_members WHERE guild_id = ? AND user_id = ?",
        ).run(guildId, id);
        if (pending || roles.includes(roleId)) continue;
        this.#owe(guildId, id);
        missed.add(id);
      }
    });
    this.#behind.delete(guildId);
    return missed;
  }

  #owe(guildId: string, userId: string): void {
    this.context.store.database.prepare("INSERT OR IGNORE INTO owed_join_roles VALUES (?, ?)").run(guildId, userId);
  }

  #userIdsIn(table: "owed_join_roles" | "pending_members", guildId: string): string[] {
    return this.context.store.database.prepare(`SELECT user_id FROM ${table} WHERE guild_id = ? ORDER BY rowid`)
      .all(guildId).map(({ user_id }) => `${user_id}`);
  }

  #seenUntil(guildId: string): number | undefined {
    const row = this.context.store.database.prepare("SELECT until FROM seen_joins WHERE guild_id = ?").get(guildId);
    return row && Number(row.until);
  }

  #markSeen(guildId: string, time: number): void {
    this.context.store.database.prepare("UPDATE seen_joins SET until = max(until, ?) WHERE guild_id = ?")
      .run(time, guildId);
  }
}
