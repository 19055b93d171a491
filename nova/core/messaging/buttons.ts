import type { DatabaseSync } from "node:sqlite";
import { type APIMessageTopLevelComponent, ButtonStyle, ComponentType } from "discord-api-types/v10";
import { inRows } from "../../../gateway/send/compose.ts";
import { DAY_MS } from "../../../gateway/time/time.ts";
import type { Button } from "../../api/messenger.ts";

const VALID_MS = 30 * 60_000;
/** How long a lasting button works. Until then, pressing any other that has expired says what to type instead. */
const KEPT_MS = 30 * DAY_MS;

/** The buttons with which the owner says whether an uncertain message was posted. */
export const deliveryButtons = (id: string): Button[] =>
  ["delivered", "lost"].map((outcome) => ({
    label: `${id} was ${outcome}`,
    command: "resolve-delivery",
    value: `${id} ${outcome}`,
  }));

/**
 * Issues single-use buttons. Discord neither expires a button nor limits who presses it, so each carries only a token
 * that is looked up here.
 */
export class Buttons {
  constructor(private readonly database: DatabaseSync) {}

  issue(channelId: string, buttons: Button[] = []): APIMessageTopLevelComponent[] | undefined {
    if (buttons.length === 0) return undefined;
    const issued = buttons.map(({ label, command, value = "" }) => ({
      label,
      command,
      value,
      id: `nova:${crypto.randomUUID()}`,
    }));
    this.database.prepare(
      "INSERT INTO buttons SELECT value ->> 'id', ?, value ->> 'command', value ->> 'value', 0, ? FROM json_each(?)",
    ).run(channelId, Date.now(), JSON.stringify(issued));
    return inRows(
      issued.map(({ id, label }) => ({
        type: ComponentType.Button,
        style: ButtonStyle.Secondary,
        custom_id: id,
        label: label.slice(0, 80),
      })),
    );
  }

  /** The name of the command that a button runs. */
  commandOf(id: string): string | undefined {
    return this.database.prepare("SELECT command FROM buttons WHERE id = ?").get(id)?.command?.toString();
  }

  /** Returns undefined if this channel has no such button. */
  find(
    id: string,
    channelId: string,
    isLasting: (command: string) => boolean,
  ): { command: string; value: string; state: "fresh" | "used" | "expired" } | undefined {
    const row = this.database.prepare("SELECT * FROM buttons WHERE id = ? AND channel_id = ?").get(id, channelId);
    if (!row) return undefined;
    const validMs = isLasting(`${row.command}`) ? KEPT_MS : VALID_MS;
    const state = row.used ? "used" : Date.now() - Number(row.issued_at) > validMs ? "expired" : "fresh";
    return { command: `${row.command}`, value: `${row.value}`, state };
  }

  markUsed(id: string): void {
    this.database.prepare("UPDATE buttons SET used = 1 WHERE id = ?").run(id);
  }

  /** Makes a button usable again, after a press that was refused. */
  release(id: string): void {
    this.database.prepare("UPDATE buttons SET used = 0 WHERE id = ?").run(id);
  }

  prune(): void {
    this.database.prepare("DELETE FROM buttons WHERE issued_at < ?").run(Date.now() - KEPT_MS);
  }
}
