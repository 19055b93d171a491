import {
  type APIInteraction,
  ComponentType,
  InteractionResponseType as Callback,
  MessageFlags,
  Routes,
  TextInputStyle,
} from "discord-api-types/v10";
import type { Bot } from "../bot.ts";
import type { MessageParts } from "./compose.ts";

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

/** Answers one interaction, so that only the person who made it sees the answer. */
export class InteractionResponder {
  constructor(private readonly bot: Bot, private readonly interaction: APIInteraction) {}

  /** Acknowledges the interaction. Discord allows three seconds for this, and then fifteen minutes for `reply`. */
  defer(): Promise<void> {
    return this.#callBack(Callback.DeferredChannelMessageWithSource, { flags: Ephemeral });
  }

  refuse(content: string): Promise<void> {
    return this.#callBack(Callback.ChannelMessageWithSource, {
      content,
      flags: Ephemeral,
      allowed_mentions: { parse: [] },
    });
  }

  /** What the person enters arrives as another interaction. If they cancel, nothing arrives. */
  showModal({ id, title, label, placeholder, required = false, maxLength }: TextModal): Promise<void> {
    const field = { type: ComponentType.TextInput, custom_id: "text", style: TextInputStyle.Paragraph };
    const component = { ...field, placeholder, required, max_length: maxLength };
    const components = [{ type: ComponentType.Label, label, component }];
    return this.#callBack(Callback.Modal, { custom_id: id, title, components });
  }

  suggest(all: { name: string; value: string }[]): Promise<void> {
    const choices = all.filter(({ value }) => value.length <= 100).slice(0, 25)
      .map(({ name, value }) => ({ name: name.slice(0, 100).toWellFormed(), value }));
    return this.#callBack(Callback.ApplicationCommandAutocompleteResult, { choices });
  }

  async reply([first, ...others]: MessageParts): Promise<void> {
    const { application_id, token } = this.interaction;
    const [route, action] = [Routes.webhook(application_id, token), "answer a command"];
    await this.bot.write({
      method: "PATCH",
      route: Routes.webhookMessage(application_id, token),
      body: { ...first.body, flags: SuppressEmbeds },
      files: first.files,
      action,
    });
    for (const { body, files } of others) {
      await this.bot.write({
        method: "POST",
        route,
        body: { ...body, flags: Ephemeral | SuppressEmbeds },
        files,
        action,
      });
    }
  }

  #callBack(type: Callback, data: object): Promise<void> {
    const { id, token } = this.interaction;
    return this.bot.write({
      method: "POST",
      route: Routes.interactionCallback(id, token),
      body: { type, data },
      action: "acknowledge a command",
    });
  }
}
