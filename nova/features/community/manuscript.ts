import { timeOf } from "../../../gateway/protocol/snowflake.ts";
import { wallClock } from "../../../gateway/time/time.ts";
import { UserError } from "../../../host/user_error.ts";
import { withPaste } from "../../core/chat/background.ts";
import type { Request } from "../../api/turns.ts";
import { type Nova, ownersZone } from "../../core/environment.ts";
import type { ServerCommand } from "../../api/server_command.ts";

/** It has to fit in one upload. */
const MAX_BYTES = 8_000_000;

/** What the owner has said to Nova, word for word, while they have it on. */
export class Manuscript {
  constructor(private readonly nova: Nova) {}

  get isOn(): boolean {
    return this.nova.database.prepare("SELECT 1 FROM manuscripts WHERE owner_id = ?").get(this.nova.ownerId) !==
      undefined;
  }

  /** A message that is taken again, or edited, is kept once, as it last was. */
  async keep({ asker, again, messages }: Request): Promise<void> {
    const { database, ownerId, bot, plan: { configuration } } = this.nova;
    // With a note, the words may be Nova's own.
    if (asker || again?.note || !this.isOn || this.#bytes() > MAX_BYTES) return;
    const whole = await Promise.all(messages.map((message) => withPaste(message, configuration.apiUrl, bot.signal)));
    for (const { id, content } of whole.filter(({ author, content }) => author.id === ownerId && content)) {
      database.prepare("INSERT OR REPLACE INTO manuscript_entries VALUES (?, ?, ?)").run(id, ownerId, content);
    }
  }

  commands(): ServerCommand[] {
    const { database, ownerId } = this.nova;
    const running = (sql: string, text: string) => () => {
      database.prepare(sql).run(ownerId);
      return { text };
    };
    return [
      {
        name: "manuscript on",
        description: "Keep what you write to Nova, word for word",
        run: running(
          "INSERT OR IGNORE INTO manuscripts VALUES (?)",
          "From now on I keep what you write to me, here and in our DM.",
        ),
      },
      {
        name: "manuscript off",
        description: "Keep no more of it",
        run: running(
          "DELETE FROM manuscripts WHERE owner_id = ?",
          "I keep no more. What I have stays until you clear it.",
        ),
      },
      {
        name: "manuscript download",
        description: "Send it to your DM as a file",
        run: ({ courier, id }) => {
          const full = this.#bytes() > MAX_BYTES ? " It is full, so I keep no more until you clear it." : "";
          courier.write(`${id} manuscript`, {
            text: `Your manuscript.${full}`,
            file: { name: "manuscript.txt", text: this.#text() },
          });
          return { text: "It is on its way to your DM." };
        },
      },
      {
        name: "manuscript clear",
        description: "Erase it",
        options: [{ name: "confirm", description: "It cannot be undone", type: "Boolean" }],
        run: ({ given }) =>
          given.confirm === "true"
            ? running("DELETE FROM manuscript_entries WHERE owner_id = ?", "Cleared.")()
            : { text: "That cannot be undone. Download it first, then use `confirm: True`." },
      },
    ];
  }

  #bytes(): number {
    const sql = "SELECT total(octet_length(words) + 24) AS bytes FROM manuscript_entries WHERE owner_id = ?";
    return Number(this.nova.database.prepare(sql).get(this.nova.ownerId)?.bytes);
  }

  #text(): string {
    const { database, ownerId } = this.nova;
    const rows = database.prepare(
      "SELECT * FROM manuscript_entries WHERE owner_id = ? ORDER BY CAST(message_id AS INTEGER)",
    ).all(ownerId);
    if (rows.length === 0) {
      throw new UserError(`It is empty${this.isOn ? "" : ", and off. `/manuscript on` starts it"}.`);
    }
    return rows.map(({ message_id, words }) => {
      const { date, time } = wallClock(timeOf(`${message_id}`), ownersZone(this.nova));
      return `[${date} ${time}]\n${words}\n`;
    }).join("\n");
  }
}
