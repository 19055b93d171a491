import { UserError } from "../../../../host/user_error.ts";
import type { CommandCall, Suggestion } from "../../../api/command.ts";
import { LIBRARY_CHOICES, type LibraryPlayback } from "../library/action.ts";
import { readChoice } from "../library/lookup.ts";
import type { SongStore } from "../library/store.ts";
import type { GenerateContext } from "../settings/plan.ts";
import { PlaybackActions } from "./actions.ts";
import { CallQueues } from "./call_queues.ts";

/** What playing in calls adds to the song libraries. */
export function openPlayback(context: GenerateContext, songs: SongStore): LibraryPlayback {
  const queues = new CallQueues(context, songs);
  const actions = new PlaybackActions(context, songs, queues);
  const playlists = (call: CommandCall): Suggestion[] => [
    ...LIBRARY_CHOICES,
    ...queues.sharersWith(call).map(({ id, name }) => ({ name: `${name}'s songs`, value: id })),
  ];
  return {
    get isInCall() {
      return queues.players.length > 0;
    },
    sharedWith: (asker, typed) => actions.sharedWith(asker, typed),
    play: (song, request) => actions.play(song, request),
    actions: [
      {
        name: "playlist",
        description: "Play a whole library in your call",
        usage: "songs playlist [mine|server|<person>]",
        options: [{
          name: "library",
          description: "Yours, the server's, or that of someone in the call who shares. Default: yours",
          suggest: playlists,
        }],
        parse: (value) => ({ library: value }),
        isMeant: ({ asker, library }) => Boolean(readChoice(library) ?? actions.sharedWith(asker, library)),
        run: (request) => actions.playlist(request),
      },
      {
        name: "queue",
        description: "Show what is playing, and what comes next",
        run: (request) => actions.queue(request),
      },
      {
        name: "skip",
        description: "Go on to the next song",
        usage: "songs skip [song]",
        options: [{ name: "song", description: "A queued song to take out instead" }],
        plainWords: /^(?:skip (?:this|the) (?:song|track)|next song)$/i,
        hasLastingButtons: true,
        isMeant: (request) => actions.isQueued(request),
        run: (request) => actions.skip(request),
      },
      {
        name: "stop",
        description: "Stop the music, and empty the queue",
        plainWords: /^(?:stop (?:the )?music|stop the song|turn off the music|turn the music off)$/i,
        hasLastingButtons: true,
        isMeant: (request) => actions.isQueued(request),
        run: (request) => actions.stop(request),
      },
      {
        name: "share",
        description: "Let people in a call with you play your songs",
        usage: "songs share [on|off]",
        options: [{ name: "on", description: "Leave it out to see whether you share", type: "Boolean" }],
        parse: (value) => ({ on: readSwitch(value) }),
        run: (request) => actions.share(request),
      },
    ],
  };
}

function readSwitch(typed: string): boolean {
  const [, on, off] = /^(?:on: ?)?(?:(on|true|yes)|(off|false|no))[.!]?$/i.exec(typed) ?? [];
  if (!on && !off) throw new UserError("Say `songs share on` or `songs share off`.");
  return on !== undefined;
}
