import type { GatewayDispatchPayload } from "discord-api-types/v10";
import type { Shard } from "../../../../gateway/protocol/shard.ts";
import type { VoiceContext } from "../settings/context.ts";
import { VoiceStates } from "./voice_states.ts";

const LEAVE_MS = 3000;

/** The Gateway as calls use it: who is where, waiting for that to change, and leaving a channel. */
export class VoiceGateway {
  readonly states: VoiceStates;
  readonly #waiting = new Set<() => void>();

  constructor(private readonly context: VoiceContext) {
    this.states = new VoiceStates(context.discord.self.id);
    context.on("connect", () => this.#wake());
    context.on("disconnect", () => this.#wake());
  }

  onGatewayEvent(event: GatewayDispatchPayload, shard: Shard): void {
    this.states.onGatewayEvent(event, shard);
    this.#wake();
  }

  /** Whether a join or a leave in that server can be sent now. */
  reaches(guildId: string): boolean {
    return this.context.discord.isConnected(guildId) && this.states.knows(guildId);
  }

  /** The channel that Discord has the bot in. */
  ownChannel(guildId: string): string | undefined {
    return this.states.of(guildId, this.context.discord.self.id)?.channel_id ?? undefined;
  }

  /** Resolves when `isMet`, which is asked after each Gateway event, or else at `signal` or after `ms`. */
  until(isMet: () => boolean, signal: AbortSignal, ms?: number): Promise<void> {
    return new Promise((resolve) => {
      const finish = (): void => {
        this.#waiting.delete(check);
        signal.removeEventListener("abort", finish);
        deadline?.cancel();
        resolve();
      };
      const check = (): void => isMet() || signal.aborted ? finish() : undefined;
      const deadline = ms === undefined ? undefined : this.context.clock.after(ms, finish);
      this.#waiting.add(check);
      signal.addEventListener("abort", finish);
      check();
    });
  }

  /** Takes the bot out of its channel in a server. False if Discord has not confirmed that. */
  async leaveChannel(guildId: string): Promise<boolean> {
    const isOut = (): boolean => this.ownChannel(guildId) === undefined;
    const isSent = await this.context.discord.setVoiceChannel(guildId, null).then(() => true, () => false);
    if (isSent) await this.until(isOut, this.context.signal, LEAVE_MS);
    return isOut();
  }

  #wake(): void {
    for (const check of this.#waiting) check();
  }
}
