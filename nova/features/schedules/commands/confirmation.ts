import { UserError } from "../../../../host/user_error.ts";
import type { Command, Reply } from "../../../api/command.ts";
import type { FeatureContext } from "../../../api/context.ts";
import { shortId } from "../../../api/operation.ts";
import { visibleText } from "../../../api/visible_text.ts";
import { joinLines } from "../../../api/wording.ts";
import { describeEffect, describeSchedule } from "../definition/describe.ts";
import { commandOf, type Reminder, type ScheduledPrompt } from "../definition/schedule.ts";
import type { Schedules } from "../running/schedules.ts";

const UNDO = /^(undo|cancel|never ?mind)( it| that)?[.!]*$/i;
const CONFIRMATION = /^(?:Changed\. )?I will [^]*\n-# \w+ `([\da-f]{8})`$/;
/** How long a typed "undo" can mean the schedule that was just added. */
const UNDO_WITHIN_MS = 10 * 60_000;

/** Tells the owner of a schedule that was added without a proposal, and lets them take it back. */
export class Confirmations {
  #latest?: { id: string; at: number };

  constructor(private readonly schedules: Schedules, private readonly context: FeatureContext) {
    // After any other request or command of the owner's, "undo" may be about that one.
    context.on("turnStart", ({ actor }) => {
      if (actor.kind === "owner") this.#latest = undefined;
    });
    context.on("commandStart", (_name, { actor, byTool }) => {
      if (actor.kind === "owner" && !byTool) this.#latest = undefined;
    });
  }

  of(schedule: Reminder | ScheduledPrompt): Reply {
    const { id, kind, content, nextRunAt, replaced } = schedule;
    this.#latest = { id, at: this.context.clock.now() };
    const isQuiet = kind === "prompt" && nextRunAt && this.context.preferences.quietUntil(nextRunAt);
    const lines = [
      `${replaced ? "Changed. " : ""}I will ${describeEffect(schedule, this.context.host.timeZone)}`,
      visibleText(content).replace(/^/gm, "> "),
      replaced && "content" in replaced && replaced.content !== content &&
      `It replaces the ${describeSchedule(replaced)}.`,
      isQuiet && "That is in your quiet hours, so it will wait until they end.",
      `-# ${commandOf(kind)} \`${shortId(schedule)}\``,
    ];
    return {
      text: joinLines(...lines),
      buttons: [{ label: "Undo", command: "unschedule", value: id }],
      data: this.schedules.dataOf(schedule),
    };
  }

  readonly undoCommand: Command = {
    name: "unschedule",
    description: "Take back a reminder or a scheduled prompt",
    surfaces: [],
    usage: "nova schedules",
    anywhere: true,
    hasLastingButtons: true,
    recognise: ({ text, about }) => {
      if (!UNDO.test(text)) return undefined;
      const { discord, clock } = this.context;
      if (about) return about.author.id === discord.self.id ? CONFIRMATION.exec(about.content)?.[1] : undefined;
      const { id, at = 0 } = this.#latest ?? {};
      return clock.now() - at < UNDO_WITHIN_MS ? id : undefined;
    },
    run: (call) => {
      const { schedules, context: { store } } = this;
      const schedule = schedules.all().find(({ id }) => call.value && id.startsWith(call.value));
      if (!schedule) throw new UserError("That has been removed already.");
      const restored = store.transaction(() => {
        schedules.remove(schedule.id);
        return schedule.replaced && schedules.restore(schedule.replaced);
      });
      // The reply may be in a server, where the earlier reminder's text must not be shown.
      const isNamed = restored && !call.isPublic;
      return {
        text: isNamed ? `Undone. It is again the ${describeSchedule(restored)}.` : "Undone.",
        replacesPressed: true,
      };
    },
  };
}
