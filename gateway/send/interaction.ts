import {
  type APIInteraction,
  type APIMessageTopLevelComponent,
  ComponentType,
  InteractionResponseType as Callback,
  MessageFlags,
  Routes,
  TextInputStyle,
} from "discord-api-types/v10";
import type { Bot } from "../bot.ts";
import type { MessagePart, MessageParts } from "./compose.ts";

const { Ephemeral, SuppressEmbeds } = MessageFlags;

/** A modal with one text field. */
export interface TextModal {
  /** Comes back with the answer. */
  id: string;
  title: string;
  label: string;
  placeholder?: string;
  required?: boolean;
  maxLength?: number;
}

/** One text field of a modal. */
export interface ModalField {
  name: string;
  label: string;
  /** What it holds when the modal opens. */
  value?: string;
  placeholder?: string;
  required?: boolean;
  maxLength?: number;
  isOneLine?: boolean;
}

/** Answers one interaction. Only the person who made it sees a new message. */
export class InteractionResponder {
  constructor(private readonly bot: Bot, private readonly interaction: APIInteraction) {}

  /** Acknowledges the interaction. Discord allows three seconds for this, and then fifteen minutes for `edit`. */
  defer(): Promise<void> {
    return this.#callBack(Callback.DeferredChannelMessageWithSource, { flags: Ephemeral });
  }

  /** Acknowledges a button and shows nothing. After it, `edit` changes the button's message. */
  deferUpdate(): Promise<void> {
    return this.#callBack(Callback.DeferredMessageUpdate);
  }

  /** Acknowledges a button, and in the same step replaces the buttons of its message. */
  replaceButtons(components: APIMessageTopLevelComponent[]): Promise<void> {
    return this.#callBack(Callback.UpdateMessage, { components, allowed_mentions: { parse: [] } });
  }

  refuse(content: string): Promise<void> {
    return this.#callBack(Callback.ChannelMessageWithSource, {
      content,
      flags: Ephemeral,
      allowed_mentions: { parse: [] },
    });
  }

  /** What the person enters arrives as another interaction. If they cancel, nothing arrives. */
  showModal({ id, title, ...field }: TextModal): Promise<void> {
    return this.showFields(id, title, [{ ...field, name: "text" }]);
  }

  /** Shows a modal with up to five fields. `id` comes back with the answers. */
  showFields(id: string, title: string, fields: ModalField[]): Promise<void> {
    const components = fields.map(({ name, label, value, placeholder, required = false, maxLength, isOneLine }) => ({
      type: ComponentType.Label,
      label,
      component: {
        type: ComponentType.TextInput,
        custom_id: name,
        style: isOneLine ? TextInputStyle.Short : TextInputStyle.Paragraph,
        value: value || undefined,
        placeholder,
        required,
        max_length: maxLength,
      },
    }));
    return this.#callBack(Callback.Modal, { custom_id: id, title, components });
  }

  suggest(all: { name: string; value: string }[]): Promise<void> {
    const choices = all.filter(({ value }) => value.length <= 100).slice(0, 25)
      .map(({ name, value }) => ({ name: name.slice(0, 100).toWellFormed(), value }));
    return this.#callBack(Callback.ApplicationCommandAutocompleteResult, { choices });
  }

  /** Fills in the reply that was deferred or, after `deferUpdate`, replaces the button's message. */
  async edit([{ body, files }, ...others]: MessageParts): Promise<void> {
    await this.#editReply({ ...body, components: body.components ?? [], flags: SuppressEmbeds }, files);
    await this.followUp(others);
  }

  /** After `deferUpdate`, changes only the components of the message whose button was pressed. */
  editComponents(components: APIMessageTopLevelComponent[]): Promise<void> {
    return this.#editReply({ components });
  }

  async #editReply(body: object, files?: MessagePart["files"]): Promise<void> {
    const route = Routes.webhookMessage(this.interaction.application_id, this.interaction.token);
    await this.bot.write({ method: "PATCH", route, body, files, action: "answer a command" });
  }

  async followUp(parts: MessagePart[]): Promise<void> {
    const { application_id, token } = this.interaction;
    for (const { body, files } of parts) {
      await this.bot.write({
        method: "POST",
        route: Routes.webhook(application_id, token),
        body: { ...body, flags: Ephemeral | SuppressEmbeds },
        files,
        action: "answer a command",
      });
    }
  }

  #callBack(type: Callback, data?: object): Promise<void> {
    const { id, token } = this.interaction;
    return this.bot.write({
      method: "POST",
      route: Routes.interactionCallback(id, token),
      body: { type, data },
      action: "acknowledge a command",
    });
  }
}
