import { HOUR_MS } from "../../../../gateway/time/time.ts";
import { UserError } from "../../../../host/user_error.ts";
import type { FeatureContext } from "../../../api/context.ts";
import type { Feature } from "../../../api/feature.ts";
import type { AskerOf, LibraryPlayback } from "./action.ts";
import { LibraryActions } from "./actions.ts";
import { commandOf } from "./commands.ts";
import { libraryActions } from "./definitions.ts";
import type { SongStore } from "./store.ts";
import { type RightsOf, songsTool } from "./tool.ts";

/** The commands and the tool of the song libraries. Without `playback`, a song is only ever posted. */
export function openLibrary(
  context: Pick<FeatureContext, "messenger" | "services" | "discord" | "clock">,
  songs: SongStore,
  rightsOf: RightsOf,
  playback?: LibraryPlayback,
): Required<Pick<Feature, "commands" | "tools">> {
  const askerOf: AskerOf = ({ id, actor, guildId, channelId }) => {
    if (!channelId) throw new UserError("That works only in Discord.");
    return { requestId: id, actor, guildId, channelId, ...rightsOf(actor) };
  };
  const actions = [
    ...libraryActions(new LibraryActions(context, songs, playback), askerOf),
    ...playback?.actions ?? [],
  ];
  songs.deleteExpired();
  context.clock.every(HOUR_MS, () => songs.deleteExpired());
  return {
    commands: actions.map((action) => commandOf(action, askerOf)),
    tools: [songsTool(context.messenger, actions, rightsOf, () => playback?.isInCall === true)],
  };
}
