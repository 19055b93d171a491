import { type FromCall, MUSIC_BYTES_PER_MS, type ToCall } from "../../../../call/messages.ts";
import { startCallProcess } from "../../../../call/pipes.ts";
import type { VoiceContext } from "../settings/context.ts";
import type { Audio, Playback } from "./call.ts";

/** Discord does not answer a join that it refuses, so a join fails by taking this long. */
const CONNECT_MS = 20_000;
/** The library rebuilds its encryption session by itself first. */
const FAILING_TO_DECRYPT_MS = 8000;
/** Discord closes a Gateway connection that sends 120 payloads in a minute, and text would go down with it. */
const MAX_PAYLOADS_PER_MINUTE = 6;

export type JoinRequest = Extract<ToCall, { type: "join" }>;
export type Speech = Extract<FromCall, { type: "speaking" | "utterance" }>;

export interface PacketCounts {
  heard: number;
  lost: number;
  undecrypted: number;
}

export interface ConnectionLoss {
  /** As the rest of a sentence: "the connection failed". */
  why: string;
  closeCode?: number;
}

export interface ConnectionOptions {
  context: VoiceContext;
  join: JoinRequest;
  onReady(): void;
  onSpeech(speech: Speech): void;
}

interface Piece {
  onStart?(): void;
  startedAt?: number;
  durationMs: number;
  end(playback: Playback): void;
}

/** One process's attempt to hold a call. It ends at the first failure, and the call starts another. */
export class Connection {
  counts: PacketCounts = { heard: 0, lost: 0, undecrypted: 0 };
  isReady = false;
  /** Whether Discord has put the bot in the channel. Before that, a state that says otherwise is an old one. */
  isInChannel = false;
  readonly #lost = Promise.withResolvers<ConnectionLoss>();
  readonly #stop = new AbortController();
  readonly #pieces = new Map<number, Piece>();
  readonly #send: (message: ToCall) => void;
  #lastPieceId = 0;
  #payloadTimes: number[] = [];
  #connectDeadline?: Disposable;
  #decryptDeadline?: Disposable;

  constructor(private readonly options: ConnectionOptions) {
    const { runCommand } = options.context.host;
    const { send, ended } = startCallProcess(runCommand, (message) => this.#receive(message), this.#stop.signal);
    this.#send = send;
    ended.then((how) => {
      // The process's last words go only to the log, since it parses what strangers send.
      if (!this.#stop.signal.aborted) options.context.log.warn("a call's process ended", { how });
      this.close({ why: "the call's process ended" });
    });
    this.#awaitReady();
    this.send(options.join);
  }

  get lost(): Promise<ConnectionLoss> {
    return this.#lost.promise;
  }

  send(message: ToCall): void {
    if (!this.#stop.signal.aborted) this.#send(message);
  }

  play({ pcm, sampleRate }: Audio, onStart?: () => void): Promise<Playback> {
    const id = ++this.#lastPieceId;
    return this.#queue({ type: "play", id, pcm, sampleRate }, pcm.length / 2 / sampleRate * 1000, onStart);
  }

  playMusic(pcm: Uint8Array, onStart: () => void): Promise<Playback> {
    return this.#queue({ type: "playMusic", id: ++this.#lastPieceId, pcm }, pcm.length / MUSIC_BYTES_PER_MS, onStart);
  }

  /** Ends the process. Only the first reason counts. */
  close(loss: ConnectionLoss): void {
    this.send({ type: "leave" });
    this.#stop.abort();
    this.isReady = false;
    this.#connectDeadline?.[Symbol.dispose]();
    this.#decryptDeadline?.[Symbol.dispose]();
    const now = this.options.context.clock.now();
    for (const { startedAt = now, durationMs, end } of this.#pieces.values()) {
      end({ playedMs: Math.min(now - startedAt, durationMs), isComplete: false });
    }
    this.#pieces.clear();
    this.#lost.resolve(loss);
  }

  #queue(message: Extract<ToCall, { id: number }>, durationMs: number, onStart?: () => void): Promise<Playback> {
    return new Promise((end) => {
      this.#pieces.set(message.id, { onStart, end, durationMs });
      this.send(message);
    });
  }

  #receive(message: FromCall): void {
    if (this.#stop.signal.aborted) return;
    switch (message.type) {
      case "gateway":
        return this.#askDiscord(message.payload.d);
      case "state":
        return this.#changeState(message);
      case "speaking":
      case "utterance":
        return this.options.onSpeech(message);
      case "playing": {
        const piece = this.#pieces.get(message.id);
        if (!piece || piece.startedAt) return;
        piece.startedAt = this.options.context.clock.now();
        return piece.onStart?.();
      }
      case "played": {
        const piece = this.#pieces.get(message.id);
        const isComplete = message.outcome === "finished";
        this.#pieces.delete(message.id);
        return piece?.end({ playedMs: Math.min(message.playedMs, piece.durationMs), isComplete });
      }
      case "counts":
        this.counts = { heard: message.heard, lost: message.lost, undecrypted: message.undecrypted };
        return this.#watchDecryption(message.isFailingToDecrypt === true);
    }
  }

  /** The process may only ask to join its own channel. Leaving is the listener's to decide. */
  #askDiscord({ guild_id, channel_id }: { guild_id: string; channel_id: string | null }): void {
    const { context: { clock, discord }, join: { guildId, channelId } } = this.options;
    if (channel_id === null) return;
    if (guild_id !== guildId || channel_id !== channelId) {
      return this.close({ why: "the call's process asked for another channel" });
    }
    this.#payloadTimes = [...this.#payloadTimes.filter((time) => time > clock.now() - 60_000), clock.now()];
    if (this.#payloadTimes.length > MAX_PAYLOADS_PER_MINUTE) return this.close({ why: "the connection kept dropping" });
    discord.setVoiceChannel(guildId, channelId).catch(() => this.close({ why: "Discord's Gateway was down" }));
  }

  #changeState({ state, reason, closeCode }: Extract<FromCall, { type: "state" }>): void {
    if (state === "disconnected") {
      this.options.context.log.warn("a call's connection failed", { why: reason });
      const why = closeCode ? `the voice server closed the connection with code ${closeCode}` : "the connection failed";
      return this.close({ why, closeCode });
    }
    const wasReady = this.isReady;
    this.isReady = state === "ready";
    if (wasReady && !this.isReady) this.#awaitReady();
    if (wasReady || !this.isReady) return;
    this.#connectDeadline?.[Symbol.dispose]();
    this.options.onReady();
  }

  #awaitReady(): void {
    this.#connectDeadline = this.options.context.clock.after(CONNECT_MS, () =>
      this.close({
        why: this.isInChannel
          ? "Discord's voice server did not answer, which can mean that a firewall blocks UDP"
          : "Discord did not let me in",
      }));
  }

  #watchDecryption(isFailing: boolean): void {
    if (!isFailing) {
      this.#decryptDeadline?.[Symbol.dispose]();
      this.#decryptDeadline = undefined;
      return;
    }
    this.#decryptDeadline ??= this.options.context.clock.after(
      FAILING_TO_DECRYPT_MS,
      () => this.close({ why: "what people said could not be decrypted" }),
    );
  }
}
