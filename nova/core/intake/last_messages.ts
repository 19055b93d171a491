import type { GatewayGuildCreateDispatchData } from "discord-api-types/v10";
import { type Channel, holdsMessages, isThread, lastActivity } from "../../../gateway/protocol/channel.ts";
import { missingFrom, neededToRead, permissionsOf } from "../../../gateway/protocol/permissions.ts";
import type { Shard } from "../../../gateway/protocol/shard.ts";
import { timeOf } from "../../../gateway/protocol/snowflake.ts";
import { HOUR_MS } from "../../../gateway/time/time.ts";
import { steadyNow } from "../../../host/steady_clock.ts";
import type { Audience } from "../../api/audience.ts";
import type { IncomingMessage } from "../../api/messages.ts";
import type { Environment } from "../environment.ts";

/** A new session describes each server within moments, unless Discord has an outage there. */
const DESCRIPTION_WAIT_MS = 10_000;
/** Discord can list a deleted server as unavailable for ever, so none is expected for longer than this. */
const MAX_ABSENCE_MS = HOUR_MS;

/** When each channel and active thread last had a message, as the Gateway tells it. Asking costs no request. */
export class LastMessages {
  /** By server and then by channel. The time is 0 where there is no history that the bot may read, as in a forum. */
  readonly #times = new Map<string, Map<string, number>>();
  /** The servers that the Gateway has yet to describe. */
  readonly #expected = new Map<string, { since: number; arrival: PromiseWithResolvers<void> }>();

  constructor(private readonly environment: Pick<Environment, "self" | "clock">) {}

  get guildIds(): string[] {
    return [...this.#times.keys()];
  }

  isExpectingServer(shard: Shard): boolean {
    return this.#expected.entries().some(([guildId, { since }]) =>
      shard.has(guildId) && steadyNow() - since < MAX_ABSENCE_MS
    );
  }

  startSession(shard: Shard, guildIds: string[]): void {
    for (const guildId of [...this.guildIds, ...this.#expected.keys()]) if (shard.has(guildId)) this.forget(guildId);
    this.expect(guildIds);
  }

  /** The servers share one timer, since setting a timer takes longer the more there are. */
  expect(guildIds: string[]): void {
    const arrivals = guildIds.map((guildId) => {
      this.forget(guildId);
      const arrival = Promise.withResolvers<void>();
      this.#expected.set(guildId, { since: steadyNow(), arrival });
      return arrival;
    });
    const timer = this.environment.clock.after(DESCRIPTION_WAIT_MS, () => arrivals.forEach((one) => one.resolve()));
    Promise.all(arrivals.map(({ promise }) => promise)).then(() => timer.cancel());
  }

  forget(guildId: string): void {
    this.#expected.get(guildId)?.arrival.resolve();
    this.#expected.delete(guildId);
    this.#times.delete(guildId);
  }

  learnServer(guild: GatewayGuildCreateDispatchData): void {
    const member = guild.members.find(({ user }) => user.id === this.environment.self.id);
    const channels = new Map<string, Channel>(guild.channels.map((channel) => [channel.id, channel]));
    // Access is computed, since Discord bans an address for too many refusals.
    const isReadable = (place: Channel): boolean => {
      const governing = isThread(place) ? channels.get(place.parent_id ?? "") : place;
      return holdsMessages(place) &&
        (!member || missingFrom(permissionsOf(member, guild, governing), neededToRead(place)).length === 0);
    };
    const places = [...channels.values(), ...guild.threads];
    this.forget(guild.id);
    this.#times.set(guild.id, new Map(places.map((one) => [one.id, isReadable(one) ? lastActivity(one) : 0])));
  }

  learnMessage({ id, guild_id: guildId = "", channel_id: channelId }: IncomingMessage): void {
    const times = this.#times.get(guildId);
    times?.set(channelId, Math.max(timeOf(id), times.get(channelId) ?? 0));
  }

  /** Resolves when the Gateway has described that server, or has had time to. */
  async whenKnown(guildId = ""): Promise<void> {
    await this.#expected.get(guildId)?.arrival.promise;
  }

  activeSince(guildId: string, since: number): string[] {
    return [...this.#times.get(guildId) ?? []].filter(([, at]) => at >= since).map(([channelId]) => channelId);
  }

  /** False if that is unknown, as it is for a DM or an archived thread. */
  isQuietSince({ guildId = "", channelId }: Audience, since: number): boolean {
    return (this.#times.get(guildId)?.get(channelId) ?? Infinity) < since;
  }
}
