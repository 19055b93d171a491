import { MessageFlags, Routes } from "discord-api-types/v10";
import type { Bot } from "../../../gateway/bot.ts";
import { asDiscordError, isRetryable } from "../../../gateway/protocol/errors.ts";
import { linkTo } from "../../../gateway/protocol/links.ts";
import { isId } from "../../../gateway/protocol/snowflake.ts";
import { editMessage } from "../../../gateway/send/change.ts";
import { compose } from "../../../gateway/send/compose.ts";
import type { Audience } from "../../api/audience.ts";
import type { MessageKind, Notice } from "../../api/messenger.ts";
import type { Environment } from "../environment.ts";
import { type Buttons, deliveryButtons } from "./buttons.ts";
import type { Outbox } from "./outbox.ts";

/** Which of a request's messages a notice is. A long notice takes the slots after its own too. */
export interface Slot {
  requestId: string;
  kind: MessageKind;
  slot: number;
}

/** The slots of a request's asides. Its progress message has slot 0. */
export const ASIDE_SLOTS = { uncertain: 1, skipped: 2, turnNotices: 20, waiting: 30, voice: 40 } as const;

/** Posts what Nova says in its own words, through the outbox. */
export class Notices {
  constructor(
    private readonly environment: Environment,
    private readonly outbox: Outbox,
    private readonly buttons: Buttons,
  ) {}

  /** Posts nothing that this slot has had already. */
  async post({ requestId, kind, slot }: Slot, channelId: string, notice: Notice): Promise<void> {
    const { outbox, environment: { owner } } = this;
    const { text, buttons, file, attachments = [], pings, mentions, replaces, previews, isBackground } = notice;
    const bot = isBackground ? this.environment.bot.background : this.environment.bot;
    const channel = { id: channelId, type: 0 };
    const files = [
      ...file ? [{ name: file.name, data: new TextEncoder().encode(file.text) }] : [],
      ...attachments.map(({ base64, ...named }) => ({ ...named, data: Uint8Array.fromBase64(base64) })),
    ];
    const parts = compose({
      content: text,
      replyTo: notice.replyTo,
      files: files.length > 0 ? files : undefined,
      pings: { mentions: pings ? [owner.id] : mentions },
    });
    if (outbox.hasSent(requestId, kind, slot + parts.length - 1)) return;
    for (const [index, { body, files }] of parts.entries()) {
      const components = index === parts.length - 1 ? this.buttons.issue(channelId, buttons) : undefined;
      const part = { files, body: { ...body, components, flags: previews ? undefined : MessageFlags.SuppressEmbeds } };
      if (index === 0 && replaces) {
        const isReplaced = !outbox.hasSent(requestId, kind, slot) &&
          await editMessage(bot, channel, replaces, { body: { ...part.body, components: components ?? [] } })
            .catch((error) => isRetryable(asDiscordError(error)) && Promise.reject(error));
        if (isReplaced) continue;
        await removeMessage(bot, channelId, replaces);
      }
      await outbox.send(bot, { requestId, kind, slot: slot + index, channel, part });
    }
  }

  /** Gives a posted notice another text, and takes its buttons off. It throws only if a later try could work. */
  async rewrite(requestId: string, text: string): Promise<void> {
    const { outbox, environment: { bot, signal } } = this;
    const parts = compose({ content: text });
    for (const [index, messageId] of outbox.messagesOf(requestId, "notice").entries()) {
      const channel = { id: outbox.channelOf(messageId) ?? "", type: 0 };
      const body = { ...parts[0].body, content: parts[index]?.body.content ?? "…", components: [] };
      await editMessage(bot, channel, messageId, { body }).catch((error) => {
        if (signal.aborted || isRetryable(asDiscordError(error))) throw error;
      });
    }
  }

  /** Deletes a status message, even one whose post was in doubt. It throws only if a later try could work. */
  async removeStatus(requestId: string): Promise<void> {
    const { outbox, environment: { bot, signal } } = this;
    await outbox.settle(bot, requestId);
    for (const messageId of outbox.messagesOf(requestId, "aside")) {
      const route = Routes.channelMessage(outbox.channelOf(messageId) ?? "", messageId);
      await bot.write({ method: "DELETE", route, action: `delete message ${messageId}` }).catch((error) => {
        if (signal.aborted || isRetryable(asDiscordError(error))) throw error;
      });
    }
  }

  /** Tells the owner, in the DM, something about a request that was made elsewhere. */
  async tellOwner(slot: Slot, { guildId, channelId }: Audience, notice: Notice): Promise<void> {
    const link = guildId && linkTo(guildId, channelId, isId(slot.requestId) ? slot.requestId : undefined);
    const text = link ? `About ${link}: ${notice.text}` : notice.text;
    await this.post(slot, await this.environment.owner.directChannelId(), { ...notice, text });
  }

  /**
   * Posts the notice that takes the place of a request's answer: in its channel or, if the owner cannot be told there,
   * in the DM. It throws only if a later try could work.
   */
  async close(requestId: string, actorId: string, audience: Audience, notice: Notice): Promise<void> {
    const { owner, log, signal } = this.environment;
    const isOwners = actorId === owner.id;
    try {
      await this.post({ requestId, kind: "notice", slot: 0 }, audience.channelId, notice).catch((error) => {
        if (isRetryable(asDiscordError(error)) || !audience.guildId || !isOwners) throw error;
        return this.tellOwner({ requestId, kind: "notice", slot: 1 }, audience, notice);
      });
    } catch (error) {
      if (signal.aborted || isRetryable(error)) throw error;
      log.warn("notice refused", { requestId, code: asDiscordError(error).details.code });
    }
  }
}

/** Asks the owner whether a message was posted. `what` names that message. */
export function uncertainNotice(deliveryId: string, what: string): Notice {
  const text = `I cannot tell whether ${what} was posted, so I have not sent it again. Look, then press a button ` +
    `or type \`nova resolve-delivery ${deliveryId} delivered\`, or the same with \`lost\`.`;
  return { text, buttons: deliveryButtons(deliveryId) };
}

/** Deletes a status message of Nova's that can no longer be kept true. A failure is ignored: nothing is left to try. */
export async function removeMessage(bot: Bot, channelId: string, messageId: string): Promise<void> {
  const route = Routes.channelMessage(channelId, messageId);
  await bot.write({ method: "DELETE", route, action: `delete message ${messageId}` }).catch(() => {});
}
