import { MessageFlags, Routes } from "discord-api-types/v10";
import type { Bot } from "../../../gateway/bot.ts";
import { asDiscordError, DiscordError } from "../../../gateway/protocol/errors.ts";
import { linkTo } from "../../../gateway/protocol/links.ts";
import { editMessage } from "../../../gateway/send/change.ts";
import { compose } from "../../../gateway/send/compose.ts";
import type { Request } from "../../api/turns.ts";
import type { Rule } from "../store/rules.ts";
import type { Nova } from "../environment.ts";
import { type Button, deliveryButtons } from "./buttons.ts";
import type { Kind } from "./outbox.ts";

type Where = Pick<Request, "id" | "channelId" | "guildId">;

/** Something that the host says for itself. A long one takes the slots after its own too. */
export interface Remark {
  text: string;
  buttons?: Button[];
  file?: { name: string; text: string };
  /** Whether it pings the owner, which its text must mention. */
  pings?: boolean;
  /** A message of Nova's that its first part takes the place of, if that is still there. */
  replaces?: string;
  kind: Kind;
  slot: number;
}

/** The slots of a request's asides. Its progress message has the first. */
export const ASIDES = { uncertain: 1, skipped: 2, turnNotices: 20, waiting: 30 } as const;

export function doubtRemark(deliveryId: string, what: string): Remark {
  const text = `I cannot tell whether ${what} was posted, so I have not sent it again. Look, then press a button ` +
    `or type \`nova resolve-delivery ${deliveryId} delivered\`, or the same with \`lost\`.`;
  return { kind: "aside", slot: ASIDES.uncertain, text, buttons: deliveryButtons(deliveryId) };
}

/** Whether the same thing may work later, so that the request should stay open. */
export function isPassing(error: unknown): boolean {
  return error instanceof DiscordError &&
    ["outcome_unknown", "unreachable", "rate_limited", "unauthorized"].includes(error.kind);
}

/** Ends a request with a word from the host, once: in its channel or, if the owner cannot be told there, in the DM. */
export async function closeWithNotice(
  nova: Nova,
  request: Where,
  text: string,
  { outcome = "failed", buttons, cause = text }: { outcome?: Rule; buttons?: Button[]; cause?: string } = {},
): Promise<void> {
  const isOwners = !nova.inbox.askerOf(request.id);
  try {
    await say(nova, request.id, request.channelId, {
      kind: "notice",
      slot: 0,
      text,
      buttons: isOwners ? buttons : undefined,
    }).catch((error) => {
      if (isPassing(asDiscordError(error)) || !request.guildId || !isOwners) throw error;
      return tellOwner(nova, request, { kind: "notice", slot: 1, text });
    });
  } catch (error) {
    if (nova.bot.signal.aborted || isPassing(error)) return;
    nova.log.warn("notice refused", { requestId: request.id, code: asDiscordError(error).details.code });
  }
  nova.inbox.finish(request.id, outcome, cause);
}

/** Deletes a status message of Nova's that can no longer be kept true. A failure is ignored: nothing is left to try. */
export async function removeMessage(bot: Bot, channelId: string, messageId: string): Promise<void> {
  const route = Routes.channelMessage(channelId, messageId);
  await bot.write({ method: "DELETE", route, action: `delete message ${messageId}` }).catch(() => {});
}

export async function tellOwner(nova: Nova, { id, guildId, channelId }: Where, remark: Remark): Promise<void> {
  const about = guildId ? `About ${linkTo(guildId, channelId, id)}: ` : "";
  await say(nova, id, await nova.directChannelId(), { ...remark, text: about + remark.text });
}

export async function say(
  { outbox, bot, buttons: issuer, ownerId }: Nova,
  requestId: string,
  channelId: string,
  { text, buttons, file, pings, replaces, kind, slot }: Remark,
): Promise<void> {
  const channel = { id: channelId, type: 0 };
  const files = file && [{ name: file.name, data: new TextEncoder().encode(file.text) }];
  const parts = compose({ content: text, files, pings: { mentions: pings && [ownerId] } });
  if (outbox.hasSent(requestId, kind, slot + parts.length - 1)) return;
  for (const [index, { body, files }] of parts.entries()) {
    const components = index === parts.length - 1 ? issuer.issue(channelId, buttons) : undefined;
    const part = { files, body: { ...body, components, flags: MessageFlags.SuppressEmbeds } };
    const isReplaced = index === 0 && replaces && !outbox.hasSent(requestId, kind, slot) &&
      await editMessage(bot, channel, replaces, { body: { ...part.body, components: components ?? [] } })
        .catch((error) => isPassing(asDiscordError(error)) && Promise.reject(error));
    if (isReplaced) continue;
    if (index === 0 && replaces) await removeMessage(bot, channelId, replaces);
    await outbox.send(bot, { requestId, kind, slot: slot + index, channel, part });
  }
}
