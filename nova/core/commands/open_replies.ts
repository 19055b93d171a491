import type { Command, CommandInput, Reply } from "../../api/command.ts";

/** As long as a button lasts. */
const OPEN_MS = 30 * 60_000;

export interface OpenReply extends Required<Pick<Reply, "readAnswer">> {
  command: Command;
  /** The ID of the message or interaction that it replied to. */
  id: string;
  at: number;
}

/** By channel, the reply that the owner's next message may answer in words. Any later message or command ends it. */
export class OpenReplies {
  readonly #byChannel = new Map<string, OpenReply>();

  note(command: Command, { id, channelId, actor, byTool }: CommandInput, { readAnswer }: Reply): void {
    if (!channelId || byTool || actor.kind !== "owner") return;
    if (readAnswer) this.#byChannel.set(channelId, { command, id, readAnswer, at: Date.now() });
    else this.#byChannel.delete(channelId);
  }

  take(channelId: string): OpenReply | undefined {
    const reply = this.#byChannel.get(channelId);
    this.#byChannel.delete(channelId);
    return reply && Date.now() - reply.at < OPEN_MS ? reply : undefined;
  }
}
