import { MessageFlags } from "discord-api-types/v10";
import { DiscordError, keepFailure } from "../../gateway/errors.ts";
import { linkTo } from "../../gateway/links.ts";
import { compose } from "../../gateway/send/compose.ts";
import type { Request } from "../conversation/request.ts";
import type { Nova } from "../nova.ts";
import type { Kind } from "./outbox.ts";

type Where = Pick<Request, "id" | "channelId" | "guildId">;

/** Whether the same thing may work later, so that the request should stay open. */
export function isPassing(error: unknown): boolean {
  return error instanceof DiscordError &&
    ["outcome_unknown", "unreachable", "rate_limited", "unauthorized"].includes(error.kind);
}

/** Ends a request with a word from the host, once: in its channel or, if Nova cannot write there, in the DM. */
export async function closeWithNotice(nova: Nova, request: Where, text: string): Promise<void> {
  try {
    await say(nova, request, request.channelId, "notice", 0, text).catch((error) => {
      if (isPassing(keepFailure(error)) || !request.guildId) throw error;
      return tellOwner(nova, request, "notice", 1, text);
    });
  } catch (error) {
    if (nova.bot.signal.aborted || isPassing(error)) return;
    nova.log.warn("notice refused", { requestId: request.id, code: keepFailure(error).details.code });
  }
  nova.inbox.finish(request.id);
}

export async function tellOwner(nova: Nova, request: Where, kind: Kind, slot: number, text: string): Promise<void> {
  const about = request.guildId ? `About ${linkTo(request.guildId, request.channelId, request.id)}: ` : "";
  await say(nova, request, await nova.directChannelId(), kind, slot, about + text);
}

async function say(
  { outbox, bot }: Nova,
  { id }: Where,
  channelId: string,
  kind: Kind,
  slot: number,
  text: string,
): Promise<void> {
  const [{ body }] = compose({ content: text });
  const part = { body: { ...body, flags: MessageFlags.SuppressEmbeds } };
  await outbox.send(bot, { requestId: id, kind, slot, channel: { id: channelId, type: 0 }, part });
}
