// A call in which songs can be played.
import { DatabaseSync } from "node:sqlite";
import { memberLibrary, serverLibrary } from "../../nova/features/generate/library/song.ts";
import { SongStore } from "../../nova/features/generate/library/store.ts";
import { started } from "./nova.ts";
import { setVoice } from "./voice.ts";

/** Half a second of music, which is one piece on the way to the call's process. */
export const PIECE_BYTES = 96_000;
/** Passes a "song" on as it is. */
const FFMPEG = "#!/bin/sh\nexec /bin/cat\n";

/**
 * `setVoice`, in a community server where the role `djs` may play music. Alice has it. Unless `realFfmpeg`, a song's
 * file is its own PCM.
 */
export async function openPlayback({ realFfmpeg, settings, community, ...options } = {}) {
  const scene = await setVoice({
    ...options,
    env: { OPENROUTER_API_KEY: "unused", ...options.env },
    settings: {
      generate: { music: {}, baseUrl: "http://127.0.0.1:1", ...!realFfmpeg && { ffmpeg: "~/ffmpeg" } },
      ...settings,
    },
    community(scene) {
      scene.djs = scene.server.addRole("DJs");
      scene.server.join(scene.alice, { roles: [scene.djs] });
      return { musicRoles: [scene.djs.id], ...community };
    },
  });
  Deno.writeTextFileSync(`${scene.home.path}/ffmpeg`, FFMPEG, { mode: 0o755 });
  const names = [];
  const nameOf = (piece) => piece && names[piece.pcm[0]];
  Object.defineProperties(scene, {
    /** The name of the song that the call's stand-in is playing. */
    playing: { get: () => nameOf(scene.child?.queuedMusic[0]) },
  });
  return started(Object.assign(scene, {
    /** Saves a song to a person's library or the server's. The first byte of each piece names it, and the second counts. */
    addSong(keeper, name, { pieces = 2, audio } = {}) {
      const number = names.push(name) - 1;
      const pcm = new Uint8Array(pieces * PIECE_BYTES);
      for (let index = 0; index < pieces; index++) pcm.set([number, index], index * PIECE_BYTES);
      using database = new DatabaseSync(`${scene.folder}/nova.sqlite`, { timeout: 5000 });
      const songs = new SongStore({ database, transaction: (work) => work() }, scene.folder, Date);
      const makerId = keeper === scene.server ? scene.owner.id : keeper?.id ?? scene.alice.id;
      const id = crypto.randomUUID();
      const song = songs.add({ id, name, audio: audio ?? pcm, extension: "mp3", makerId, channelId: scene.lounge.id });
      if (keeper) songs.moveTo(song, (keeper === scene.server ? serverLibrary : memberLibrary)(keeper.id), name);
      return song;
    },
    /** Returns when that song is playing, or with no name when none is. */
    hears: (name) => scene.discord.until(() => scene.playing === name, `${name ?? "no song"} to be playing`),
    /** Lets this many pieces be played. */
    async playOn(pieces = 2) {
      for (let count = 0; count < pieces; count++) {
        await scene.discord.until(() => scene.child.queuedMusic.length > 0, "a piece of music");
        scene.child.finishMusic();
      }
    },
  }));
}
