import type { Discord } from "../../../../gateway/discord.ts";
import { type Channel, isCategory, isForum, lastActivity } from "../../../../gateway/protocol/channel.ts";
import { asDiscordError, DiscordError, isRetryable, withoutToolHints } from "../../../../gateway/protocol/errors.ts";
import { permissionNames } from "../../../../gateway/protocol/permissions.ts";
import { uniqueById } from "../../../../gateway/protocol/snowflake.ts";
import type { ServerView } from "../../../../gateway/server_view.ts";
import { listSome } from "../../../api/wording.ts";
import type { Watch } from "../definition/schedule.ts";

const PLACES_NAMED = 5;

export interface WatchPlaces {
  /** The channels, forums and single threads to read. */
  places: Channel[];
  /** Sentences for the owner about the places that cannot be read. */
  warnings: string[];
}

/** The places that a watch covers now, with each category expanded. Throws if none of them can be read. */
export async function placesOf(discord: Discord, view: ServerView, watch: Watch, since: number): Promise<WatchPlaces> {
  const { guildId, channelIds } = watch;
  // The server's lists lack archived threads, and channels that are deleted or hidden.
  const named = await Promise.all(
    channelIds.map((channelId) =>
      view.find(channelId) ??
        discord.route({ guildId, channelId }, (bot) => bot.channel(channelId)).catch(asDiscordError)
    ),
  );
  const lost = named.filter((one) => one instanceof DiscordError);
  const temporary = lost.find(isRetryable);
  if (temporary) throw temporary;

  const isWholeServer = channelIds.length === 0;
  const covered = uniqueById([
    ...named.filter((one): one is Channel => !(one instanceof DiscordError)),
    ...view.channels.filter(({ parent_id }) => isWholeServer || channelIds.includes(parent_id ?? "")),
  ]).filter((one) => !isCategory(one));
  const obstacleTo = (place: Channel): string | undefined => {
    const readers = view.readers(place);
    if (readers.length === 0) return `the bot lacks ${permissionNames(view.missingPermissions(place))}`;
    if (!readers.some((bot) => view.readsContent(bot))) return "the bot lacks the Message Content intent";
    return isWholeServer && place.nsfw ? "an age-restricted channel is read only if it is named" : undefined;
  };
  const byObstacle = Map.groupBy(covered, obstacleTo);
  const places = byObstacle.get(undefined) ?? [];
  byObstacle.delete(undefined);

  // A forum's last message is its newest post, which says nothing of replies.
  const isWorthNaming = (place: Channel): boolean =>
    places.length === 0 || channelIds.includes(place.id) || isForum(place) ||
    [place, ...view.threads.filter(({ parent_id }) => parent_id === place.id)].some((one) =>
      lastActivity(one) >= since
    );
  const warnings = [
    ...lost.map(({ message }) => withoutToolHints(message)),
    ...[...byObstacle].flatMap(([obstacle, some]) => {
      const ids = some.filter(isWorthNaming).map(({ id }) => id);
      return ids.length > 0 ? [`Left out ${listPlaces(ids)}: ${obstacle}.`] : [];
    }),
  ];
  if (places.length === 0 && warnings.length > 0) throw new DiscordError("forbidden", warnings.join(" "));
  return { places, warnings };
}

/** Names the first few channels or threads, and counts the rest. */
export function listPlaces(ids: string[]): string {
  return listSome(ids.map((id) => `<#${id}>`), PLACES_NAMED);
}
