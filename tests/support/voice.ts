// A scene for calls. The call's process is a stand-in on the real pipes, with no encryption, packets or real time.
import { serveOverPipes } from "../../call/pipes.ts";
import { MUSIC_BYTES_PER_MS, UTTERANCE_SAMPLE_RATE } from "../../call/messages.ts";
import { CALL_PROCESS } from "../../host/sandbox/policy.ts";
import { setCommunity } from "./community.ts";
import { tone } from "./model/speech.ts";
import { setStage, started, texts } from "./nova.ts";

/** Stands for one process of a call. */
class StandIn {
  /** Every message that it was sent. */
  received = [];
  /** Every piece that it was asked to play. One that has ended has an `outcome`. */
  pieces = [];
  /** Every piece of music that it was sent. Each plays until `finishMusic` or a stop. */
  music = [];
  ignored = [];
  isReady = false;
  hasEnded = false;
  #has = new Set();

  constructor(scene, pipes, stop) {
    this.scene = scene;
    const killed = new AbortController();
    /** Ends it as a crash would. */
    this.kill = () => killed.abort();
    const signal = AbortSignal.any([stop, killed.signal]);
    const stdin = pipes.stdin.pipeThrough(new TransformStream(), { signal });
    const serve = (send) => {
      /** Sends any message of call/messages.ts to the listener. */
      this.send = (message) => (send(message), scene.discord.waiters.changed());
      return (message) => (this.#receive(message), scene.discord.waiters.changed());
    };
    this.ended = serveOverPipes(serve, { ...pipes, stdin }).catch(() => {})
      .then(() => ({ failure: "was ended by SIGKILL", errorOutput: "" }));
  }

  #receive(message) {
    this.received.push(message);
    const { type } = message;
    if (type === "join") {
      [this.join, this.ignored] = [message, message.ignored];
      const d = { guild_id: message.guildId, channel_id: message.channelId, self_mute: false, self_deaf: false };
      this.send({ type: "gateway", payload: { op: 4, d } });
    } else if (type === "voiceState" || type === "voiceServer") {
      if (this.#has.add(type).size === 2 && !this.isReady && this.scene.connects) this.becomeReady();
    } else if (type === "ignore") this.ignored = message.userIds;
    else if (type === "play") {
      const { id, pcm, sampleRate } = message;
      this.pieces.push({ id, pcm, durationMs: pcm.length / 2 / sampleRate * 1000 });
      if (this.#queued.length === 1) this.send({ type: "playing", id });
      if (!this.scene.holdsPlayback) this.finishPiece();
    } else if (type === "stop") {
      this.#queued.forEach((piece, index) => this.#end(piece, "stopped", index === 0 ? piece.durationMs / 2 : 0));
    } else if (type === "playMusic") {
      const { id, pcm } = message;
      this.music.push({ id, pcm, durationMs: pcm.length / MUSIC_BYTES_PER_MS });
      if (this.queuedMusic.length === 1) this.send({ type: "playing", id });
    } else if (type === "stopMusic") this.queuedMusic.forEach((piece) => this.#end(piece, "stopped", 0));
    else if (type === "leave") [this.hasEnded, this.isReady] = [true, false];
  }

  becomeReady() {
    this.isReady = true;
    this.send({ type: "state", state: "ready" });
  }

  /** While the scene `holdsPlayback`, lets the piece that is playing end. A stopped piece counts as half played. */
  finishPiece() {
    const [piece, next] = this.#queued;
    this.#end(piece, "finished", piece.durationMs);
    if (next) this.send({ type: "playing", id: next.id });
  }

  /** Lets the piece of music that is playing end. */
  finishMusic() {
    const [piece, next] = this.queuedMusic;
    this.#end(piece, "finished", piece.durationMs);
    if (next) this.send({ type: "playing", id: next.id });
  }

  get queuedMusic() {
    return this.music.filter(({ outcome }) => !outcome);
  }

  get #queued() {
    return this.pieces.filter(({ outcome }) => !outcome);
  }

  #end(piece, outcome, playedMs) {
    piece.outcome = outcome;
    this.send({ type: "played", id: piece.id, outcome, playedMs, durationMs: piece.durationMs });
  }
}

/**
 * Acme with the voice channel `lounge`, and the scripted model as transcriber and speech service. With `community`,
 * which may be a function of the scene, Acme is a community server whose `voice` is `invited`, as `setCommunity` makes
 * it. `speech: false` leaves Nova without a voice. With `realProcess`, the call's process is the real one too.
 */
export async function setVoice({ community, speech = true, settings, ...options } = {}) {
  const withVoice = (parts) => ({
    calls: true,
    voice: { backend: "api", endpoint: `${parts.model.url}/audio/transcriptions`, model: "scripted" },
    ...speech &&
      { speech: { backend: "api", endpoint: `${parts.model.url}/audio/speech`, model: "scripted", voice: "ash" } },
    ...typeof settings === "function" ? settings(parts) : settings,
  });
  const scene = await (community ? setCommunity : setStage)({ ...options, settings: withVoice });
  const { discord, server, model, bot, owner, general } = scene;
  const lounge = server.addChannel("lounge", { type: "voice" });
  const processes = [];
  const utterances = [];
  // An utterance's last sample is its number.
  model.transcribe = ({ file: { bytes } }) => utterances[bytes.at(-2) + 256 * bytes.at(-1)] ?? "";
  Object.defineProperties(scene, {
    /** The latest stand-in. */
    child: { get: () => processes.at(-1) },
    /** The channel that Discord has Nova in. */
    novaIsIn: { get: () => server.voice.of(bot)?.channel },
    /** The texts that the speech service was asked to speak. */
    spoken: { get: () => model.speeches.map(({ text }) => text) },
    /** What Nova has posted in the text chat of `lounge`. */
    posted: { get: () => texts(lounge) },
  });
  Object.assign(scene, {
    lounge,
    processes,
    /** Set it to false, and a new stand-in is not ready until its `becomeReady`. */
    connects: true,
    /** Set it to true, and each piece plays until `child.finishPiece()` or a stop. */
    holdsPlayback: false,
    standIns: { [CALL_PROCESS]: (pipes, stop) => processes[processes.push(new StandIn(scene, pipes, stop)) - 1].ended },

    enter: (person, channel = lounge) => server.voice.join(person, channel),
    hangUp: (person) => server.voice.leave(person),

    /** The text of the reply to a slash command, such as "voice status". */
    use: async (person, name, values, channel = general) =>
      (await channel.command(person, bot, name, values, { bypassPermissions: true }).reply).content,

    /** Puts these people in `lounge`, by default the owner, and has the first use `/voicejoin`. Gives the reply. */
    async invite(...people) {
      const [asker = owner] = people;
      for (const person of new Set([asker, ...people])) scene.enter(person);
      const reply = await scene.use(asker, "voicejoin");
      await scene.idle();
      return reply;
    },

    /** Someone begins to speak. The function that this gives ends their utterance, with these words. */
    beginSpeech(person) {
      const { child } = scene;
      const send = (message) => child.ignored.includes(person.id) || child.send({ ...message, userId: person.id });
      const startedAt = Date.now();
      send({ type: "speaking" });
      return (words) => {
        const pcm = tone(Math.max(600, 30 * `${words}`.length), UTTERANCE_SAMPLE_RATE);
        new DataView(pcm.buffer).setUint16(pcm.length - 2, utterances.push(words) - 1, true);
        send({ type: "utterance", pcm, startedAt, endedAt: Date.now() });
      };
    },

    /** Someone says this. It returns when that is transcribed, unless they are ignored, and Nova is idle again. */
    async say(person, words) {
      const before = model.transcriptions.length;
      scene.beginSpeech(person)(words);
      if (!scene.child.ignored.includes(person.id)) {
        await model.waiters.until(() => model.transcriptions.length > before, `"${words}" to be transcribed`);
      }
      await scene.clock.quiet();
      await scene.idle();
    },

    /** Returns when Nova is in that channel and can hear there. */
    joined: (channel = lounge) =>
      discord.until(
        () => scene.novaIsIn === channel && scene.child?.isReady && scene.child.join.channelId === channel.id,
        `Nova to join ${channel.name}`,
      ).then(() => scene.idle()),
    left: () => discord.until(() => !scene.novaIsIn, "Nova to leave the call").then(() => scene.idle()),
  });
  scene.configure?.({ voice: "invited", ...typeof community === "function" ? community(scene) : community });
  const { start } = scene;
  scene.start = async (...flags) => {
    const run = await start(...flags);
    await discord.until(() => bot.commands.some(({ name }) => name === "voicejoin"), "the slash commands");
    return run;
  };
  return scene;
}

export const openVoice = async (options) => started(await setVoice(options));
