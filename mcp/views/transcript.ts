import type { APIMessage } from "discord-api-types/v10";
import { linkTo } from "../../gateway/links.ts";
import { timeOf } from "../../gateway/snowflake.ts";
import { repliedTo } from "../../gateway/text/message_text.ts";
import { displayName, type Names } from "../../gateway/text/names.ts";
import { wallClock } from "../../gateway/time.ts";
import { shorten } from "../results/size.ts";
import type { Result } from "../tool.ts";

// deno-lint-ignore no-control-regex -- everything that some reader takes for the end of a line
const LINE_BREAK = /\r\n|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]/g;

/** Only the transcript itself may start a line, so no text can pass for another author's message or a heading. */
export function indent(text: string): string {
  return text.replace(LINE_BREAK, "\n  ");
}

export interface LineOptions {
  /** For messages from several channels, which then get headings. */
  channelName?: (channelId: string) => string | undefined;
  /** A remark of ours, before the message's text. */
  note?: (message: APIMessage) => string;
  maxLength?: number;
}

/** Messages as compact lines: `<id> <time> <author>[ re <id>]: <text>`, under a heading for each day. */
export class Transcript {
  readonly #labels = new Map<string, string>();
  readonly #taken = new Set<string>();
  /** Fitting a result to its size writes the same messages many times. */
  readonly #lines = new Map<APIMessage, { date: string; head: string; text: string }>();

  constructor(private readonly names: Names) {}

  write(messages: APIMessage[], { channelName, note, maxLength = Infinity }: LineOptions = {}): string {
    let lastHeading = "";
    return messages.flatMap((message) => {
      const { date, head, text } = this.parts(message);
      const name = channelName?.(message.channel_id)?.replace(LINE_BREAK, " ");
      const heading = `# ${date}${channelName ? ` in ${message.channel_id}` : ""}${name ? ` #${name}` : ""}`;
      const line = `${head}${note ? ` (${note(message)})` : ""}: ${indent(shorten(text, maxLength))}`;
      return heading === lastHeading ? [line] : [lastHeading = heading, line];
    }).join("\n");
  }

  /** What the lines leave out, said once. */
  legend(messages: APIMessage[], guildId: string | undefined, channelId = "{channelId}"): Result {
    const authors = messages.map((message) => {
      const label = this.label(message);
      const name = displayName(message.author);
      return [label, message.author.id + (name.toLowerCase() === label ? "" : ` ${name}`)] as const;
    });
    return {
      lineFormat: "id time author [re id]: text",
      timeZone: this.names.timeZone,
      link: guildId ? linkTo(guildId, channelId, "{id}") : null,
      authors: Object.fromEntries(authors),
    };
  }

  parts(message: APIMessage): { date: string; head: string; text: string } {
    return this.#lines.getOrInsertComputed(message, () => {
      const { date, time } = wallClock(timeOf(message.id), this.names.timeZone);
      const parent = repliedTo(message);
      const reply = parent ? ` re ${parent}${message.referenced_message === null ? " (deleted)" : ""}` : "";
      return { date, head: `${message.id} ${time} ${this.label(message)}${reply}`, text: this.names.read(message) };
    });
  }

  /** One word that no other author here has. A webhook picks any name for each post, a member's included. */
  label({ author, webhook_id, application_id }: APIMessage): string {
    return this.#labels.getOrInsertComputed(`${author.id} ${author.username}`, () => {
      // A bot's answers to commands travel by its application's own webhook.
      const kind = webhook_id && webhook_id !== application_id ? "[webhook]" : author.bot ? "[bot]" : "";
      const base = author.username.replace(/[^\p{L}\p{M}\p{N}_.-]+/gu, "_") + kind;
      let label = base;
      for (let count = 2; this.#taken.has(label); count++) label = `${base}~${count}`;
      this.#taken.add(label);
      return label;
    });
  }
}
