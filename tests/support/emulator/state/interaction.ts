import { randomBytes } from "node:crypto";
import { InteractionType, MessageType } from "discord-api-types/v10";
import { Message } from "./message.ts";
import { withDeadline } from "../waiters.ts";
import { snowflake } from "./snowflake.ts";

const TOKEN_LIFETIME_MS = 15 * 60_000;

/** A command, a request for suggestions, a button press or a submitted modal, and what the bot has made of it. */
export class Interaction {
  id = snowflake();
  at = Date.now();
  token = btoa(`interaction:${this.id}:${randomBytes(48).toString("hex")}`).replaceAll("=", "");
  /** The messages that it has made, as they are now. Editing the pressed message makes none. */
  replies = [];
  /** The first callback, `{ type, ms }`, once there has been one. */
  callback;
  /** What `@original` names: the first reply or, after an update, the pressed message. */
  original;
  /** The modal that the bot has answered with, if any. */
  modal;
  #acknowledged = Promise.withResolvers();
  #reply = Promise.withResolvers();
  #choices = Promise.withResolvers();
  #deadline;

  /**
   * `fields` are `type`, `user`, `bot`, `channel` and `data`, with the pressed `message` or a command's `name` and
   * the users, roles and channels `picked` in its options.
   */
  constructor(fields, deadlineMs) {
    Object.assign(this, fields, { deadlineMs });
    // Without this a test would wait for ever for an answer that Discord no longer accepts.
    const error = new Error(`The interaction was not acknowledged within ${deadlineMs} ms`);
    const outcomes = [this.#acknowledged, this.#reply, this.#choices];
    for (const { promise } of outcomes) promise.catch(() => {});
    this.#deadline = setTimeout(() => {
      this.missed = true;
      for (const { reject } of outcomes) reject(error);
    }, deadlineMs);
  }

  get acknowledged() {
    return this.#acknowledged.promise;
  }

  /** The first reply that is not a placeholder. */
  get reply() {
    return withDeadline(this.#reply.promise, `the reply to ${this.name ?? "a button"}`);
  }

  get choices() {
    return this.#choices.promise;
  }

  get isLate() {
    return this.missed || Date.now() - this.at > this.deadlineMs;
  }

  get isExpired() {
    return Date.now() - this.at > TOKEN_LIFETIME_MS;
  }

  acknowledge(type) {
    this.stopClock();
    this.callback = { type, ms: Date.now() - this.at };
    this.original = this.replies[0] ?? this.message;
    this.#acknowledged.resolve(this.callback);
  }

  /** Waits for the modal, and submits it with a text for each of its fields. Gives the interaction that this makes. */
  async submit(...texts) {
    await this.acknowledged;
    if (!this.modal) throw new Error("Cannot submit: the bot has shown no modal");
    const components = this.modal.components.map(({ type, label, component: field }, index) => {
      const value = texts[index] ?? "";
      const fits = value ? value.length >= field.min_length && value.length <= field.max_length : !field.required;
      if (!fits) throw new Error(`Cannot submit: "${label}" does not take ${JSON.stringify(value)}`);
      const component = { type: field.type, id: 2 * index + 2, custom_id: field.custom_id, value };
      return { type, id: 2 * index + 1, component };
    });
    const { user, bot, channel, message } = this;
    const data = { custom_id: this.modal.custom_id, components };
    return channel.world.interact({
      type: InteractionType.ModalSubmit,
      user,
      bot,
      channel,
      message,
      data,
      trigger: this,
    });
  }

  suggest(choices) {
    this.#choices.resolve(choices);
  }

  post(content, extras) {
    const { bot, channel, message: replyTo } = this;
    const commandType = this.target ? MessageType.ContextMenuCommand : MessageType.ChatInputCommand;
    const type = this.type === InteractionType.ApplicationCommand
      ? commandType
      : replyTo
      ? MessageType.Reply
      : MessageType.Default;
    const all = { ...extras, type, replyTo, pingReply: false, interaction: this };
    const message = all.ephemeral ? new Message(channel, bot, content, all) : channel.post(bot, content, all);
    if (all.ephemeral) channel.world.events.emit("MESSAGE_CREATE", message);
    this.replies.push(message);
    if (!message.loading) this.#reply.resolve(message);
    return message;
  }

  editOriginal(content, extras) {
    const message = this.original ?? this.message;
    message.edit(content, extras);
    if (this.replies.includes(message)) this.#reply.resolve(message);
    return message;
  }

  stopClock() {
    clearTimeout(this.#deadline);
  }
}
