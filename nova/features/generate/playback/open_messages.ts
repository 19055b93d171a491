// Records each "Now playing" message until it has been closed, so that no restart or crash leaves one behind.
import type { StatusOptions } from "../../../api/messenger.ts";
import type { GenerateContext } from "../settings/plan.ts";

export type MessageContext = Pick<GenerateContext, "store" | "messenger" | "signal">;
export type OpenMessage = Pick<StatusOptions, "requestId" | "channelId">;

export const EDIT_EVERY_MS = 2000;

export function recordMessage({ store }: MessageContext, { requestId, channelId }: OpenMessage): void {
  store.database.prepare("INSERT INTO now_playing VALUES (?, ?)").run(requestId, channelId);
}

/** Gives the message this text and no buttons, if it was ever posted. */
export async function closeMessage(context: MessageContext, message: OpenMessage, text: string): Promise<void> {
  const status = context.messenger.status({ ...message, everyMs: EDIT_EVERY_MS, isTooLate: () => true });
  status.show(text);
  await status.settled();
  if (context.signal.aborted) return;
  context.store.database.prepare("DELETE FROM now_playing WHERE request_id = ?").run(message.requestId);
}

export function closeLeftMessages(context: MessageContext): void {
  for (const row of context.store.database.prepare("SELECT * FROM now_playing").all()) {
    const message = { requestId: `${row.request_id}`, channelId: `${row.channel_id}` };
    // If the row cannot be deleted, the next start closes the message again.
    closeMessage(context, message, "🎵 The music ended when I restarted.").catch(() => {});
  }
}
